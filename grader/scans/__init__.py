"""From a picture of a handwritten paper to what is written in its boxes."""
