"""Where a term that used to move stops at one value, as when a stale number keeps being logged."""

from typing import NamedTuple

import numpy as np

from rewards.analysis.audit.steps import SampledSteps
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.scoring.activity import ROUNDING

MOST_FREEZES = 1000
COMMON = 0.1  # of the steps


class Freeze(NamedTuple):
    """From `place` on, a term stays at `value` for `steps` steps: to the end of its episode, or of the run."""

    place: int
    steps: int
    value: float
    extreme: bool  # it is the term's highest or lowest value


def freezes_of(values: Floats, changes: Ints, steps: SampledSteps) -> list[Freeze]:
    """The one freeze that lasts to the end of the run, or else those that last to the end of an episode.

    `values` has the term at every place, and `changes` are the places whose value differs from the one before.
    A term that stops at zero is not frozen.
    """
    if len(changes) < 2:
        return []
    extremes = values.min(), values.max()
    if _frozen_for_good(values, changes, steps):
        start = int(changes[-1])
        extreme = values[-1] in extremes
        earlier = np.count_nonzero(values[:start] == values[-1])
        # An extreme that comes and goes is a cap, and a common value is a setting that another policy may keep to.
        if earlier >= (1 if extreme else max(3, COMMON * start)):
            return []
        return [Freeze(start, len(values) - start, float(values[-1]), extreme)]
    return _freezes_in_episodes(values, changes, steps, extremes)


def _frozen_for_good(values: Floats, changes: Ints, steps: SampledSteps) -> bool:
    """Whether the term stands still after its last change for much longer than its past makes likely."""
    last_change = int(changes[-1])
    still = len(values) - last_change  # steps since then
    change_rate = len(changes) / last_change
    longest_before = int(np.diff(changes, prepend=0).max())
    before_last_episode = last_change < steps.starts[-2] or len(steps.episodes) == 1
    outlasts = before_last_episode and still >= max(5, 3 * longest_before)
    unlikely = outlasts and len(changes) >= 3 and change_rate >= 0.2 and (1 - change_rate) ** still < 1e-4
    # In a short log, it is enough that a term which never stood still does so for a good part of the log.
    abrupt = longest_before == 1 and still >= max(4, len(values) / 3)
    return bool((unlikely or abrupt) and abs(values[-1]) > ROUNDING)


def _freezes_in_episodes(
    values: Floats, changes: Ints, steps: SampledSteps, extremes: tuple[float, float]
) -> list[Freeze]:
    """Within an episode, only a term that moved on nearly every step is expected to go on moving."""
    # Each of these has one entry for each episode.
    starts, stops = steps.starts[:-1], steps.starts[1:]
    changes_so_far = np.searchsorted(changes, stops)
    moves = changes_so_far - np.searchsorted(changes, starts, side="right")
    last_change = np.maximum(changes[np.maximum(changes_so_far - 1, 0)], starts)
    moving = last_change - starts  # steps before the last change
    still = stops - last_change  # and from then on
    final = values[stops - 1]

    frozen = (moves >= 4) & (moves >= 0.8 * moving) & (still >= 6)
    if (moves == moving).all():  # it never stands still but at an episode's end, so less will do
        frozen |= (moves >= 2) & (still >= np.maximum(4, steps.lengths / 3))
    frozen &= (still >= 0.1 * steps.lengths) & (np.abs(final) > ROUNDING)
    if frozen.any():
        left_behind = values[changes[~steps.first[changes]] - 1]
        frozen &= _no_ordinary_value(final, still, left_behind, extremes)
    return [
        Freeze(int(last_change[episode]), int(still[episode]), float(final[episode]), final[episode] in extremes)
        for episode in np.flatnonzero(frozen)[:MOST_FREEZES]
    ]


def _no_ordinary_value(final: Floats, still: Ints, left_behind: Floats, extremes: tuple[float, float]) -> Flags:
    """For each episode: whether the value that it ends on, for `still` steps, is neither a cap nor chance.

    An extreme that comes and goes, or that many episodes end on, is a cap. Other values recur by chance, though
    not for long. `left_behind` are the values that the term moved on from within an episode.
    """
    comes_and_goes = np.isin(final, left_behind)
    _, which, counts = np.unique(final, return_inverse=True, return_counts=True)
    no_cap = ~comes_and_goes & (counts[which] == 1)
    no_chance = ~comes_and_goes | (still >= 15)
    return np.where(np.isin(final, extremes), no_cap, no_chance)
