"""Speed, as ratios measured side by side: `make bench`. docs/speed.md gives the method of each row."""
