"""The simulated class of `backprop-kit demo`."""
