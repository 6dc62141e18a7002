"""Evolution strategies over small linear policies, for observations that are continuous."""
