"""A comparison of rewards as it is shown: in a terminal, and as cards for a page, a scene or a report."""
