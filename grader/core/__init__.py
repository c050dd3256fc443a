"""The mathematics: formulas, the textbook's rules, conventions, numbers and the report."""
