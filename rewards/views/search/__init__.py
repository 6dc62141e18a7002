"""What the filter bar shows of a search."""
