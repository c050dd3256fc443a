"""What a results folder remembers from one run to the next."""
