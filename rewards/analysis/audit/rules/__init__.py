"""The checks of the audit: each takes a `Subject` and yields a `Flaw` for each fault. `engine.RULES` lists them."""
