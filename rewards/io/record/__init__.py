"""Record episodes from a running loop, and pay a spec in a Gymnasium environment."""
