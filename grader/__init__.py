"""Everything that sets, shows and marks work."""
