"""The kind `concept`."""
