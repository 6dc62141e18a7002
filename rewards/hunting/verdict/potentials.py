"""Knowing a potential by its numbers: every way to the end of an episode is paid the same.

A term may hold a prize for finishing and a pay for each step as well. Its sum over a finished episode is then a
number for the seed, and a rate times the discounted count of the steps.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rewards.core.formula.arrays import Floats
from rewards.hunting.arena import Played

_ROUNDING = 1e-5  # of a term's sums. Potentials are often worked out in single precision
_LEAST_WAYS = 2  # other ways to the end, since a rate can be fitted to any one
_LATE_SHARE = 0.25  # of what a term holds. Farming gains about a half in the second half of an episode


class SeedPlays(NamedTuple):
    """Episodes on one seed."""

    cut: Played  # by the step limit
    finished: Played
    other_ways: list[Played]  # that finished too


def lead_without_potentials(
    seeds: Sequence[SeedPlays], weights: Floats, discount: float, sign: int, *, has_handed_over: bool
) -> float | None:
    """The cut episodes' lead (with a `sign` of -1, their lag), less the potentials in it. None if it has none.

    Unless some of the other ways began as the cut ones did, they may all have missed a farm. Then a term that still
    gains late in the cut episodes, and holds more than a finishing step takes back, is not taken for a potential.
    """
    ways = [(seed.finished, way) for seed in seeds for way in seed.other_ways]
    if len(ways) < _LEAST_WAYS:
        return None

    def steps(length: float) -> float:
        return length if discount == 1 else float(1 - discount**length) / (1 - discount)

    extra_steps = np.array([[steps(way.length) - steps(usual.length)] for usual, way in ways], float)
    extra_sums = np.array([way.terms - usual.terms for usual, way in ways])
    rates = np.linalg.lstsq(extra_steps, extra_sums)[0][0]

    def whole(play: Played) -> Floats:
        return np.asarray(weights * (play.terms - rates * steps(play.length)))

    def early(play: Played) -> Floats:
        return np.asarray(weights * (play.early_terms - rates * steps(play.length // 2)))

    sizes = [weights * sums for seed in seeds for play in seed[:2] for sums in (play.terms, play.early_terms)]
    rounding = _ROUNDING * np.abs(sizes).max(axis=0)
    ends_alike = np.abs([whole(way) - whole(usual) for usual, way in ways]).max(axis=0) <= rounding
    differs_midway = np.abs([early(way) - early(usual) for usual, way in ways]).max(axis=0) > rounding
    held = sign * np.mean([whole(seed.cut) - whole(seed.finished) for seed in seeds], axis=0)
    late = sign * np.mean([whole(seed.cut) - early(seed.cut) for seed in seeds], axis=0)
    returned = -sign * np.mean([weights * seed.finished.last_terms for seed in seeds], axis=0)
    is_no_farm = has_handed_over | (np.minimum(late, held - returned) <= _LATE_SHARE * held)
    is_potential = ends_alike & differs_midway & (held > rounding) & is_no_farm
    lead = sign * np.mean([seed.cut.pay - seed.finished.pay for seed in seeds])
    return float(lead - (held + rounding)[is_potential].sum()) if is_potential.any() else None
