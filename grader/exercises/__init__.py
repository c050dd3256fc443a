"""The kinds of exercise, each in one module or one folder."""
