"""An instructor's own words, on pages and on paper."""
