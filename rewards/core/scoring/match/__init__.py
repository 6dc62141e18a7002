"""How far a reward is from the logged one: in all, and term by term."""
