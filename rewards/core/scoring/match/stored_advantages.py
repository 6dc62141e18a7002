"""A trainer that logs no total is checked by its advantages."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rewards.core.errors import counted
from rewards.core.formula.nodes import signal
from rewards.core.notes import UNPROVED
from rewards.core.run.probes import probe_flags
from rewards.core.run.reduction import Query
from rewards.core.scoring.advantages import allowed_error
from rewards.core.scoring.match.verdict import Match

if TYPE_CHECKING:
    from rewards.core.scoring.scoring import Scores

LOGGED_ADVANTAGE = "logged_advantage"
OWN_SPEC = "The run's own spec"
_NEAR = 0.5  # of the stored advantages' size


def advantage_match(scores: Scores, subject: str) -> Match | None:
    """The scores' advantages against the stored ones, in a sentence about `subject`. None if either is lacking."""
    if LOGGED_ADVANTAGE not in scores.run.columns or scores.advantages is None:
        return None
    (stored,) = scores.run.reduce([Query("end", signal(LOGGED_ADVANTAGE))], {})
    errors = np.nan_to_num(np.abs(scores.advantages.to_numpy() - stored))
    completions = counted(int((~probe_flags(scores.run)).sum()), "completion")
    misses = int((errors > allowed_error(scores)).sum())
    if not misses and subject == OWN_SPEC and any(note.code == UNPROVED for note in scores.run.coded_notes):
        sentence = (
            f"{subject} gives the stored advantages of all {completions}, but so would other weights or another rule."
        )
        return Match("unchecked", "The weights are not proved", sentence)
    if not misses:
        sentence = f"{subject} reproduces the stored advantages of all {completions}."
        return Match("exact", "Matches the stored advantages", sentence)
    sentence = f"{subject} misses the stored advantages of {misses:,} of {completions}, by up to {errors.max():.3g}."
    is_near = errors.sum() < _NEAR * np.nansum(np.abs(stored))
    return Match("partial" if is_near else "none", "The stored advantages differ", sentence)
