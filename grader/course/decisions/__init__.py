"""What markers decided at the desk, kept so that nothing is ever overwritten."""
