"""What a fit has to tell its user, in plain words."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rewards.analysis.fit.preferences import Preference, episode_name, is_circle
from rewards.analysis.fit.result import Alignment
from rewards.analysis.fit.space import SCALE_SLACK, Space
from rewards.analysis.ranking import ranks
from rewards.core.errors import counted, listed, quoted
from rewards.core.formula.arrays import Floats
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec

MOST_CONFLICTS = 5
_POOR = 0.5  # an alignment at which one pair in four is the wrong way round


def no_live_knobs(spec: Spec) -> str:
    """Why a spec has no live knob, for an error's message."""
    if all(term.muted for term in spec.program.terms):
        return "every bucket is muted, so there is no live knob to fit."
    if spec.model.total == "sum":
        return "there is no live knob to fit: every weight is also used inside a function or a condition."
    return (
        f"there is no live knob to fit, because total = {quoted(spec.model.total)} is not linear in the "
        'weights. Fit a copy with total = "sum", then put the total back and check the order again.'
    )


def conflict_notes(space: Space, conflicts: Sequence[Sequence[Preference]], kept: int, total: int) -> list[str]:
    """A note on each of the first few conflicts, and one on how many of `total` preferences were `kept`."""
    notes = [_conflict_note(space, conflict) for conflict in conflicts[:MOST_CONFLICTS]]
    if len(conflicts) > MOST_CONFLICTS:
        notes.append(f"The rest of the wishes have {counted(len(conflicts) - MOST_CONFLICTS, 'more conflict')}.")
    if conflicts and total > 1:
        notes.append(f"One wish of each conflict was given up. This fit grants the other {kept:,} of {total:,}.")
    return notes


def outcome_notes(fitted: Scores, space: Space, outcome: Floats, aligned: Alignment, most: int) -> list[str]:
    """Notes on a fit to `outcome`: why it is poor, and which episodes it left out. It used at most `most` of them."""
    known = np.flatnonzero(np.isfinite(outcome))
    notes = []
    if not space.names:
        notes.append("Nothing can move: each live knob is locked, or pays every episode alike.")
    if (aligned.after or 0.0) < _POOR:
        pair = _worst_pair(np.asarray(fitted.returns)[known], outcome[known])
        better, worse = (episode_name(fitted.run, known[index]) for index in pair)
        notes.append(
            "No weights were found that follow the outcome well, with locks, ranges and signs kept, so a term is "
            f"missing. Episode {better} has a better outcome than episode {worse} and is still paid no more: "
            "look for what sets them apart."
        )
    if left_out := int(fitted.run.picked.sum()) - len(known):
        notes.append(f"The fit leaves out {counted(left_out, 'episode')}: cut off, or without an outcome.")
    if len(known) > most:
        notes.append(f"The fit and the held-out alignment use a sample of {most:,} of the {len(known):,} episodes.")
    return notes


def change_notes(space: Space, values: Floats, aligned: Alignment) -> list[str]:
    """Notes on the fitted knobs `values`: terms turned off, holds that gave way, and signs of overfitting."""
    notes = []
    if turned_off := int((space.is_weight & (space.start != 0) & (values == 0)).sum()):
        notes.append(
            f"The fit turns off {counted(turned_off, 'term')}: a weight keeps its sign, so it stops at 0. "
            "If you doubt a sign, set that weight to 0 and fit again."
        )
    ratio = space.scale_ratio(values)
    if abs(ratio - 1) > SCALE_SLACK - 0.99:
        notes.append(
            f"Locks and ranges left no way to hold the scale: the absolute reward is {ratio:.2f} times as large."
        )
    if (space.rises(values) < -1e-3).any():
        notes.append("Some neighbouring tiers had to change places: one that paid more than the next now pays less.")
    if (values != space.start).any():
        if aligned.held_out is None:
            notes.append("There are too few episodes or pairs to test the fit on, so it may not carry over to others.")
        elif aligned.held_out <= (aligned.before or 0.0):
            notes.append("On held-out episodes this does no better than the reward as it is. It may be fitting noise.")
    return notes


def _conflict_note(space: Space, conflict: Sequence[Preference]) -> str:
    named = listed(map(str, conflict), 12)
    if is_circle(conflict):
        return (
            f"These wishes conflict, since they go round in a circle: {named}. "
            "No weights grant them all, and no missing term would. Take one back."
        )
    start = f"No weights put {named}" if len(conflict) == 1 else f"These wishes conflict: {named}. No weights grant all"
    if space.names:
        return f"{start}, with locks, ranges and signs kept. A term is missing that tells them apart."
    return f"{start}: each live knob is locked or pays them alike. Unlock one, or a term is missing."


def _worst_pair(returns: Floats, outcome: Floats) -> tuple[int, int]:
    """The episode that is ranked furthest below what it deserves, and the best paid of those with a worse outcome."""
    deserved = ranks(outcome)
    places_lost = ranks(returns) - deserved
    underpaid = int((places_lost - 1e-9 * deserved).argmax())  # a tie goes to the better outcome
    overpaid = int(np.where(deserved > deserved[underpaid], returns, -np.inf).argmax())
    return underpaid, overpaid
