"""One reader and one writer for each sort of file."""
