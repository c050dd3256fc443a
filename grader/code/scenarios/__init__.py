"""Assignments whose probes.py uses the code as a caller would, and yields what is marked."""
