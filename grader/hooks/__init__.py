"""pytest, nbgrader, Gradescope, Moodle and Canvas."""
