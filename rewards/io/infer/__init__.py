"""Work out a spec from a log."""
