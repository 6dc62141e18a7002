"""What a spec pays: for a whole run at once, or one step at a time."""
