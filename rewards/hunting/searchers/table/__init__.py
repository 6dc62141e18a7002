"""The searcher for few distinct observations: explore, learn the table of transitions, and solve it exactly."""
