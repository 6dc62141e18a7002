"""The checks of the audit: each takes a `Subject` and yields a `Flaw` for each fault. `engine.RULES` lists them.

A rule takes a `Subject` and yields a `Flaw` for each fault. Its function's name, with dashes, is its id. To add one:

1. Use `subject.scores` for episodes and `subject.pattern(term)` for steps. Put any other pass over the steps in
  `subject.remember`, since the rule runs again for each fix that is tried.
2. Give the flaw its `evidence` and `remedies` as functions. The engine tries the remedies in order, and
  `views/evidence` picks the picture.
3. Plant its fault in `benchmarks/audit/faults.py`, and add a hit and a near miss to `tests/audit/test_rules.py`.
"""
