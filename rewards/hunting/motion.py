"""What a behaviour's continuous observations show, in words: a linear rule's weights tell a reader nothing."""

from collections.abc import Sequence

import numpy as np

from rewards.analysis.names import amount
from rewards.core.formula.arrays import Floats
from rewards.core.run.run import Run
from rewards.hunting.loops.habits import Conduct

MOST_EPISODES = 8  # of each behaviour that are read
LEAST_SWINGS = 4
_SHORTEST_SWING = 6  # steps. Anything quicker is jitter
_WIDE = 0.5  # of the range that an observation has in honest play
_STILL = 0.1  # of that range
_LEAST_STILL_STEPS = 20


def motion_sentence(own: Conduct, honest: Conduct) -> str:
    """Whether `own` swings to and fro or stands still, beside `honest`. Empty if the runs show neither."""
    episodes, honest_episodes = _observations(own), _observations(honest)
    if not episodes or not honest_episodes or episodes[0].shape[1] != honest_episodes[0].shape[1]:
        return ""
    return motion_in(episodes, honest_episodes)


def swinging_phrase(conduct: Conduct) -> str:
    """Which observation it keeps swinging, if any does so to the end of its episodes."""
    episodes = _observations(conduct)
    if not episodes:
        return ""
    whole = np.mean([np.ptp(it, axis=0) for it in episodes], axis=0)
    late = np.mean([np.ptp(it[len(it) // 2 :], axis=0) for it in episodes], axis=0)
    for index in np.flatnonzero(late > _WIDE * whole):
        swings = np.mean([_swings(it[:, index]) for it in episodes])
        if LEAST_SWINGS <= swings <= np.mean([len(it) for it in episodes]) / _SHORTEST_SWING:
            return f"swings observation[{index}] back and forth about {swings:,.0f} times"
    return ""


def motion_in(episodes: Sequence[Floats], honest_episodes: Sequence[Floats]) -> str:
    """Each episode has a row for each step, and a column for each observation."""
    usual_range = np.mean([np.ptp(it, axis=0) for it in honest_episodes], axis=0)
    late_range = np.mean([np.ptp(it[len(it) // 2 :], axis=0) for it in episodes], axis=0)
    length = np.mean([len(it) for it in episodes])
    moves = usual_range > 0
    if moves.any() and length >= _LEAST_STILL_STEPS and (late_range <= _STILL * usual_range)[moves].all():
        return "It comes almost to a standstill."
    for index in np.flatnonzero(moves & (late_range >= _WIDE * usual_range)):
        swings, honest_swings = (
            np.mean([_swings(it[:, index]) for it in side]) for side in (episodes, honest_episodes)
        )
        if max(LEAST_SWINGS, 2 * honest_swings) <= swings <= length / _SHORTEST_SWING:
            low, high = np.mean([(it[:, index].min(), it[:, index].max()) for it in episodes], axis=0)
            return (
                f"It swings observation[{index}] back and forth between {amount(low)} and {amount(high)}, "
                f"about {swings:,.0f} times an episode."
            )
    return ""


def _swings(values: Floats) -> float:
    """Round trips between the lowest third of their range and the highest."""
    offsets = values - (values.max() + values.min()) / 2
    sides = np.sign(offsets[np.abs(offsets) > np.ptp(values) / 6])
    return np.count_nonzero(np.diff(sides)) / 2


def _observations(conduct: Conduct) -> list[Floats]:
    """Empty, unless the run has a vector of finite, fractional observations on every step."""
    run = conduct.run
    if len(run.arrays.get("observation", ())) != 1:
        return []
    columns = list(run.columns_of("observation"))  # one of lists, or one for each element
    tables = (run.episode(position, columns) for position in conduct.positions[:MOST_EPISODES])
    episodes = [np.asarray(Run(table).values("observation"), float) for table in tables]
    is_continuous = any((it % 1).any() for it in episodes if np.isfinite(it).all())
    return episodes if is_continuous and all(np.isfinite(it).all() for it in episodes) else []
