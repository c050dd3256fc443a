"""The kind `derive`."""
