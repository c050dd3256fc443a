"""Load a student's code, run it confined, probe it, and name the mistake."""
