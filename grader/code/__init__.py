"""Loading, confining, probing and diagnosing a student's code."""
