"""The kind `threshold-design`."""
