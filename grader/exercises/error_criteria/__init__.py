"""The kind `error-criteria`."""
