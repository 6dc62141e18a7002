"""A reward as data: its schema, its TOML document, and the graph that it compiles to."""
