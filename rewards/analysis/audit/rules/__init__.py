"""The checks of the audit: each takes a `Subject` and yields a `Flaw` for each fault. `engine.RULES` lists them.

A rule's id is its function's name, with dashes. The first line of its docstring is its entry in the manual, so run
`make docs` after changing that. To add a rule:

1. Use `subject.scores` for episodes and `subject.pattern(term)` for steps. Put any other pass over the steps in
  `subject.remember`, since the rule runs again for each fix that is tried.
2. Give the flaw its `evidence` and `remedies` as functions. The engine tries the remedies in order, and
  `views/evidence` picks the picture.
3. Plant its fault in `benchmarks/audit/faults.py`, and add a hit and a near miss to `tests/audit/test_rules.py`.
"""
