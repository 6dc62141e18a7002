"""The machine that runs the app: how its server was started, and what it keeps in the data folder."""
