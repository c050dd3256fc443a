"""Exporting to nbgrader, and grading its courses."""
