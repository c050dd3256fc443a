"""From a student's files to their functions."""
