"""What the kinds that are worked on a given network share."""
