"""Hunt on a run of completions: score non-answers beside the real ones, under the user's own reward.

| module | job |
|---|---|
| `columns` | which columns are the prompt's, which can be worked out for a new text, and what can't be scored |
| `formats`, `texts` | the format that the run's completions keep to, and the non-answers written in it |
| `trials` | scoring within a budget, without the probes that a function raises on |
| `probing`, `summary`, `mending` | the whole of it, its result, and weights that mend it |

`analysis/audit/probed` judges the joined run, so that Audit says the same of it.
"""

from rewards.hunting.probes.columns import has_completions
from rewards.hunting.probes.probing import check_probeable, hunt_completions

__all__ = ["check_probeable", "has_completions", "hunt_completions"]
