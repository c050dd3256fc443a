"""The course's algorithms in NumPy and SymPy, written to be read beside the slides."""
