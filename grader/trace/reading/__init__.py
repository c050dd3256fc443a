"""Reading answers in whatever layout they were typed."""
