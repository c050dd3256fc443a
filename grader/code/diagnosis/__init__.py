"""Naming the mistakes behind a function's results."""
