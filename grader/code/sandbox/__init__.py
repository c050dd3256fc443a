"""Running a student's code, confined."""
