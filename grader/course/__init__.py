"""Assignments, rosters, issuing, collecting and grading a class."""
