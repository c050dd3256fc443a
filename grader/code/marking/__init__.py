"""From the results of a submission's calls to its marks, and the words for them."""
