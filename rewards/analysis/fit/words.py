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
    if all(term.muted for term in spec.program.terms):
        return "every bucket is muted, so there is no live knob to fit."
    if spec.model.total == "sum":
        return "there is no live knob to fit: every weight is also used inside a function or a condition."
    return (
        f"there is no live knob to fit, because total = {quoted(spec.model.total)} is not linear in the "
        'weights. Fit a copy with total = "sum", then put the total back and check the order again.'
    )


def conflict_notes(space: Space, conflicts: Sequence[Sequence[Preference]], kept: int, total: int) -> list[str]:
    notes = []
    for wishes in conflicts[:MOST_CONFLICTS]:
        named = listed(map(str, wishes), 12)
        if is_circle(wishes):
            notes.append(
                f"These wishes conflict, since they go round in a circle: {named}. "
                "No weights grant them all, and no missing term would. Take one back."
            )
            continue
        start = (
            f"No weights put {named}" if len(wishes) == 1 else f"These wishes conflict: {named}. No weights grant all"
        )
        if space.names:
            notes.append(f"{start}, with locks, ranges and signs kept. A term is missing that tells them apart.")
        else:
            notes.append(f"{start}: each live knob is locked or pays them alike. Unlock one, or a term is missing.")
    if len(conflicts) > MOST_CONFLICTS:
        notes.append(f"The rest of the wishes have {counted(len(conflicts) - MOST_CONFLICTS, 'more conflict')}.")
    if conflicts and total > 1:
        notes.append(f"One wish of each conflict was given up. This fit grants the other {kept:,} of {total:,}.")
    return notes


def outcome_notes(fitted: Scores, space: Space, outcome: Floats, aligned: Alignment, most: int) -> list[str]:
    run, known, notes = fitted.run, np.flatnonzero(np.isfinite(outcome)), []
    if not space.names:
        notes.append("Nothing can move: each live knob is locked, or pays every episode alike.")
    if (aligned.after or 0.0) < _POOR:
        paid, wanted = fitted.returns.to_numpy()[known], ranks(outcome[known])
        slighted = int((ranks(paid) - wanted + 1e-9 * -wanted).argmax())
        flattered = int(np.where(wanted > wanted[slighted], paid, -np.inf).argmax())
        better, worse = (episode_name(run, known[it]) for it in (slighted, flattered))
        notes.append(
            "No weights were found that follow the outcome well, with locks, ranges and signs kept, so a term is "
            f"missing. Episode {better} has a better outcome than episode {worse} and is still paid no more: "
            "look for what sets them apart."
        )
    if left_out := len(outcome) - len(known):
        notes.append(f"The fit leaves out {counted(left_out, 'episode')}: cut off, or without an outcome.")
    if len(known) > most:
        notes.append(f"The fit and the held-out alignment use a sample of {most:,} of the {len(known):,} episodes.")
    return notes


def change_notes(space: Space, values: Floats, aligned: Alignment) -> list[str]:
    notes = []
    if off := int((space.is_weight & (space.start != 0) & (values == 0)).sum()):
        notes.append(
            f"The fit turns off {counted(off, 'term')}: a weight keeps its sign, so it stops at 0. "
            "If you doubt a sign, set that weight to 0 and fit again."
        )
    ratio = space.scale(values) / space.start_scale if space.start_scale else 1.0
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
