"""Hunt, fit the weights against every exploit so far, and hunt again."""
