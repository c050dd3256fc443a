"""From the ink in the boxes of a page to the answers that it shows."""
