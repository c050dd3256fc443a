"""Quizzes for Moodle and Canvas."""
