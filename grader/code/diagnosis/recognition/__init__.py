"""Recognise a network in any solution by its values, and make known mistakes in it."""
