"""From the bytes of a scan or a photo to straightened pages, each with its owner."""
