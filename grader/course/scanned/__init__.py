"""Scans in a grading run: reading each page once, and giving it to its student."""
