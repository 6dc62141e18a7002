"""The filter box, and the bar that says what it matches."""
