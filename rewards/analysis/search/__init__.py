"""Find episodes by a formula or by words, say how they differ from the rest, and make a penalty of the search.

Episodes are picked after scoring, so ids, z-scores and advantages stay those of the whole run.

- A group or a team counts whole if any member matches. Otherwise each agent's episode matches or not by itself.
- On training curves a row is an iteration, and `step` is its place on the training axis. The curves beside the rows,
  such as evaluation's, are not filtered.
- An `expect` line is checked among the policies that have a match, and not at all with fewer than two. An episode that
  a wish names counts in a fit, match or not.
- If nothing matches, a command exits with 2, except that `score` with a formula prints an empty result. A page shows
  the whole run.
- A report names its filter, even without `--texts`. Its sliders don't change which episodes match.
"""
