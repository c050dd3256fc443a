"""The markers' desk: local pages for all that needs a person."""
