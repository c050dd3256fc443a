"""Writing what is handed out."""
