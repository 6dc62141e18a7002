"""What a fit has to tell its user, in plain words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from rewards.analysis.fit.knobs import Movable
from rewards.analysis.fit.preferences import Preference, episode_name, is_circle
from rewards.analysis.fit.result import Alignment
from rewards.analysis.fit.space import SCALE_SLACK, Space
from rewards.analysis.names import number
from rewards.analysis.ranking import ranks
from rewards.core.errors import counted, listed
from rewards.core.formula.arrays import Floats
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec

MOST_CONFLICTS = 5
CUT_SHORT = "The search stopped at its limit of work, so a better answer may exist."
_WITHHELD = "The search took too long to repeat for each fold, so there is no held-out alignment."
TOO_LONG = "The episodes are too long to search the sliders that need the steps, so those stay."
_POOR = 0.5  # an alignment at which one pair in four is the wrong way round


def no_knobs(spec: Spec) -> str:
    """Why a spec has no knob that a fit can move, for an error's message."""
    if all(term.muted for term in spec.program.terms):
        return "every bucket is muted, so there is no slider to fit."
    return "there is no slider to fit: each reaches a function of yours or a model, or is a parameter without a range."


def conflict_notes(conflicts: Sequence[Sequence[Preference]], kept: int, total: int, *, can_move: bool) -> list[str]:
    """A note on each of the first few conflicts, and one on how many of `total` preferences were `kept`."""
    notes = [_conflict_note(conflict, can_move=can_move) for conflict in conflicts[:MOST_CONFLICTS]]
    if len(conflicts) > MOST_CONFLICTS:
        notes.append(f"The rest of the wishes have {counted(len(conflicts) - MOST_CONFLICTS, 'more conflict')}.")
    if conflicts and total > 1:
        notes.append(f"One wish of each conflict was given up. This fit grants the other {kept:,} of {total:,}.")
    return notes


def outcome_notes(fitted: Scores, outcome: Floats, aligned: Alignment, most: int, *, can_move: bool) -> list[str]:
    """Notes on a fit to `outcome`: why it is poor, and which episodes it left out. It used at most `most` of them."""
    known = np.flatnonzero(np.isfinite(outcome))
    notes = []
    if not can_move:
        notes.append("Nothing can move: each slider is locked, or pays every episode alike.")
    if is_poor(aligned):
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


def change_notes(space: Space, values: Floats) -> list[str]:
    """Notes on the fitted knobs `values`: terms turned off, and holds that gave way."""
    notes = []
    if turned_off := int((space.is_weight & (space.start != 0) & (values == 0)).sum()):
        notes.append(
            f"The fit turns off {counted(turned_off, 'term')}: a weight keeps its sign, so it stops at 0. "
            "If you doubt a sign, set that weight to 0 and fit again."
        )
    ratio = space.scale_ratio(values)
    if abs(ratio - 1) > SCALE_SLACK - 0.99:
        cause = "No way was found" if space.is_curved else "Locks and ranges left no way"
        if space.names and (values == space.start).all():
            cause = "No weight was moved"
        notes.append(f"{cause} to hold the scale: the absolute reward is {ratio:.2f} times as large.")
    if (space.rises(values) < -1e-3).any():
        notes.append("Some neighbouring tiers had to change places: one that paid more than the next now pays less.")
    return notes


def held_out_notes(aligned: Alignment, *, is_withheld: bool) -> list[str]:
    """For a fit that changes something: why it has no held-out alignment, or a sign of overfitting."""
    if is_withheld:
        return [_WITHHELD]
    if aligned.held_out is None:
        return ["There are too few episodes or pairs to test the fit on, so it may not carry over to others."]
    if aligned.held_out <= (aligned.before or 0.0):
        return ["On held-out episodes this does no better than the reward as it is. It may be fitting noise."]
    return []


def with_lock_advice(notes: Sequence[str], knobs: Movable) -> list[str]:
    """`notes`, in which the last one about a slow search also names the knobs that take its work."""
    slow = [note for note in notes if note in (CUT_SHORT, _WITHHELD)]
    advice = f"These sliders take the most work, so lock those that you trust: {listed(knobs.curved or knobs.shapes)}."
    return [f"{note} {advice}" if note in slow[-1:] else note for note in notes]


def is_poor(aligned: Alignment) -> bool:
    """Whether a fit follows its outcome so badly that something must be missing."""
    return (aligned.after or 0.0) < _POOR


def shortfall_notes(knobs: Movable, *, was_cut_short: bool) -> list[str]:
    """For a fit that falls short: what else was searched, and what could not be."""
    notes = []
    if knobs.curved:
        notes.append("The reward is not linear in its weights, so the search for them is local and may miss some.")
    if knobs.shapes and not was_cut_short:
        tried = (
            "1 threshold or parameter was"
            if len(knobs.shapes) == 1
            else f"{len(knobs.shapes)} thresholds and parameters were"
        )
        notes.append(f"{tried} searched too, though not in every combination.")
    if knobs.unranged:
        notes.append(
            "A parameter inside a formula moves only if it has a min or a max. "
            f"These have none: {listed(knobs.unranged)}."
        )
    if knobs.costly:
        notes.append(
            f"Sliders that reach your code or a model stay, as each trial would run it again: {listed(knobs.costly)}."
        )
    return notes


def search_notes(searched: int, ranked: int, *, was_cut_short: bool) -> list[str]:
    """Notes on a search beyond the live knobs that saw `searched` of the `ranked` episodes."""
    notes = []
    if searched < ranked:
        notes.append(
            f"Sliders that need the steps were searched on {searched:,} of the {ranked:,} episodes. The wishes and the "
            "alignment after are checked on all of them."
        )
    if was_cut_short:
        notes.append(CUT_SHORT)
    return notes


def noise_note(moved: Mapping[str, float]) -> str:
    """Why some thresholds and params stay, although they would do better at `moved`."""
    settings = listed(f"{name} = {number(value)}" for name, value in moved.items())
    return f"With {settings} these episodes could be ranked better, but held-out ones are not, so that is left out."


def _conflict_note(conflict: Sequence[Preference], *, can_move: bool) -> str:
    named = listed(map(str, conflict), 12)
    if is_circle(conflict):
        return (
            f"These wishes conflict, since they go round in a circle: {named}. "
            "No weights grant them all, and no missing term would. Take one back."
        )
    start = f"No weights put {named}" if len(conflict) == 1 else f"These wishes conflict: {named}. No weights grant all"
    if can_move:
        return f"{start}, with locks, ranges and signs kept. A term is missing that tells them apart."
    return f"{start}: each slider is locked or pays them alike. Unlock one, or a term is missing."


def _worst_pair(returns: Floats, outcome: Floats) -> tuple[int, int]:
    """The episode that is ranked furthest below what it deserves, and the best paid of those with a worse outcome."""
    deserved = ranks(outcome)
    places_lost = ranks(returns) - deserved
    underpaid = int((places_lost - 1e-9 * deserved).argmax())  # a tie goes to the better outcome
    overpaid = int(np.where(deserved > deserved[underpaid], returns, -np.inf).argmax())
    return underpaid, overpaid
