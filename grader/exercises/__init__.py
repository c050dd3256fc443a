"""One module for each kind of exercise."""
