"""`custom`: an instructor's own question, of which only the formulas are written."""
