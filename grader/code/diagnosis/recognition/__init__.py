"""Recognise a network in any solution by its values.

The solution is run on its probes, and each arithmetic operation is watched. An array that equals
a(1 − a) is a sigmoid's slope, whatever it is called and however it is worked out. This happens at
the first wrong function, so right submissions cost nothing more.
"""
