"""Read RLRLGym's replay files."""
