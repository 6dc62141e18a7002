"""Logs in, and rewards out: `loader.load` opens a run, `record` makes a log, and `export` writes a trainer's code."""
