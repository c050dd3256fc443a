"""The kind `gradient-descent`."""
