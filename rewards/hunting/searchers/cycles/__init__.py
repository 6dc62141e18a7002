"""The search for discrete actions and a large state: short cycles of actions, and the rules for when to repeat them."""
