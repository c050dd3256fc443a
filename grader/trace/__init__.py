"""Work by hand as a graph of steps: reading answers, marking them, screening a variant."""
