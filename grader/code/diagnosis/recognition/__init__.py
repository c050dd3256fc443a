"""Recognise a network in any solution by its values, and make known mistakes in it.

The solution is run on its probes, and each arithmetic operation is watched. An array that equals
a(1 − a) is a sigmoid's slope, whatever it is called and however it is worked out. Each known
mistake is then made in those quantities, in all layers or in some, and the probes are run again.
This happens at the first wrong function, so right submissions cost nothing more.
"""
