"""Formulas, rules, mistakes and the marking of a trace."""
