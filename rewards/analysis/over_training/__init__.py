"""A run along training: each episode's place on it, exact means at each point, and drift from the goal."""
