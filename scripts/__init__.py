"""Development helpers. They are not installed."""
