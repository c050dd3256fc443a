"""LinesFound the faulty line, by searching for a small edit that makes a function right."""
