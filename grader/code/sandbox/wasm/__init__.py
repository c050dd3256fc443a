"""A sandbox for every system: CPython and NumPy, compiled to WebAssembly."""
