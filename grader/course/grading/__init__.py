"""From each student's work to their outcome."""
