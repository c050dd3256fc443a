"""Pages, diagrams and papers."""
