"""Proving the formulas, and trying an assignment before students do."""
