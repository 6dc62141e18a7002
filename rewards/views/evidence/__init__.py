"""A small picture of each finding's evidence, for the Audit page and the report."""
