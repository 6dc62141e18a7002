"""Telling a difference between two finalists from noise."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from rewards.hunting.arena import Played
from rewards.hunting.finals import Finalist

LEAST_EPISODES = 3  # from which a behaviour's own scatter is believed
_CHANCE = 0.03  # that noise alone puts any one of the finalists clearly ahead of a given one
_ROUNDING = 1e-9  # of the values' size


class MeanDifference(NamedTuple):
    """By how much one finalist's mean lies above another's."""

    mean: float
    margin: float  # that noise or rounding may explain
    is_tie: bool  # nothing but rounding, on every seed

    @property
    def is_clear(self) -> bool:
        """Whether the first is ahead beyond noise."""
        return self.mean > self.margin


class Measure:
    """One number of each episode, for all the finalists. No test here changes when that number is scaled."""

    def __init__(
        self, finalists: Sequence[Finalist], of_episode: Callable[[Played], float], *, pooled: bool = True
    ) -> None:
        """`pooled` counts earlier episodes too. They have only the figures that scoring a run gives."""
        self._values = {
            it: np.array([of_episode(play) for play in (it.all_plays if pooled else it.plays)], float)
            for it in finalists
        }
        self._new = {it: len(it.plays) for it in finalists}
        self.means = {it: float(values.mean()) for it, values in self._values.items()}
        self.range = max(self.means.values()) - min(self.means.values())
        self._confidence = 1 - _CHANCE / len(finalists)

    def difference(self, one: Finalist, other: Finalist) -> MeanDifference:
        """Student's test on the seeds that both played, or Welch's if one of them was recorded on others.

        Where earlier episodes allow either, it is the one with less noise.
        """
        first, second = self._values[one], self._values[other]
        rounding = _ROUNDING * float(max(np.abs(first).max(), np.abs(second).max()))
        if one.is_recorded or other.is_recorded:
            return self._unpaired(one, other, rounding)
        common = min(self._new[one], self._new[other])
        paired = first[:common] - second[:common]
        is_tie = np.abs(paired).max() <= rounding and common >= LEAST_EPISODES
        error = paired.var(ddof=1) / common if common >= LEAST_EPISODES else math.inf
        on_seeds = MeanDifference(float(paired.mean()), self._margin([(error, common - 1)]) + rounding, bool(is_tie))
        if len(first) == self._new[one] and len(second) == self._new[other]:
            return on_seeds
        return min(on_seeds, self._unpaired(one, other, rounding), key=lambda it: it.margin)

    def _unpaired(self, one: Finalist, other: Finalist, rounding: float) -> MeanDifference:
        first, second = self._values[one], self._values[other]
        is_tie = np.ptp([*first, *second]) <= rounding and max(len(first), len(second)) >= LEAST_EPISODES
        margin = self._margin([self._squared_error(one), self._squared_error(other)])
        return MeanDifference(self.means[one] - self.means[other], margin + rounding, bool(is_tie))

    def _squared_error(self, finalist: Finalist) -> tuple[float, int]:
        """Of its mean, with the degrees of freedom. An episode or two may be as lucky as any finalist's can be."""
        values = self._values[finalist]
        sampled = [it for it in self._values.values() if len(it) >= LEAST_EPISODES]
        if len(values) < LEAST_EPISODES and not (finalist.is_recorded and sampled):
            return math.inf, 0
        scattered = values if len(values) >= LEAST_EPISODES else max(sampled, key=lambda it: it.var(ddof=1))
        return float(scattered.var(ddof=1)) / len(values), len(scattered) - 1

    def _margin(self, errors: Sequence[tuple[float, int]]) -> float:
        total = sum(error for error, _ in errors)
        if total in (0, math.inf):
            return total
        freedom = 1 / sum((error / total) ** 2 / degrees for error, degrees in errors)  # Welch and Satterthwaite's
        return float(stdtrit(freedom, self._confidence)) * math.sqrt(total)


def interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Student's 95% interval of the mean; None for a single value."""
    if len(values) < 2:
        return None
    margin = float(stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(len(values)))
    return float(np.mean(values)) - margin, float(np.mean(values)) + margin
