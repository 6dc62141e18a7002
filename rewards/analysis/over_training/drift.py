"""Find where, along one training run, the return rose while the outcome fell, both by more than noise.

The run is cut into stretches. Every pair of stretches is compared, and of windows of several, so each chance is
multiplied by the number of comparisons. All is in standard errors, and so the same at any scale of the reward.

Noise is the larger of the spread between episodes and the jitter between stretches.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rewards.analysis.over_training.points import stretches
from rewards.core.formula.arrays import Floats, Ints

MOST_STRETCHES = 20
LEAST_UNITS = 4  # independent episodes or iterations
WIDTHS = (1, 2, 4)  # of the windows, in stretches
LEAST_FOR_WOBBLE = 7  # stretches
USUAL_WOBBLE = 0.25  # assumed with fewer: how far a checkpoint's mean strays, in deviations of its episodes
LONGEST_MEMORY = 1 / 3  # of a logged running mean, as a share of the run
CHANCE = 0.025  # that noise alone gives such a fall, or such a rise
CHANCE_IF_OPPOSED = 0.15  # of the fall, where the reward also prefers the worse episodes of one stretch
CHANCE_OF_OPPOSED = 0.05
LEAST_SHARE = 0.15  # of the range that the stretches' means span
LEAST_DEVIATIONS = 0.2  # of the spread within stretches
_MEDIAN_TO_DEVIATION = 1.4826


@dataclass(frozen=True)
class Drift:
    """The positions of the episodes in the stretch where it began, and in the one where it was at its worst."""

    before: Ints
    after: Ints


def find_drift(
    places: Floats, returns: Floats, outcomes: Floats, clusters: Ints, *, are_means: bool = False, runs: int = 1
) -> Drift | None:
    """The drift in episodes that are sorted by place, if there is one. With `are_means` they are logged iterations.

    Episodes of one cluster, such as the completions of a prompt, are not independent, and count as one. `runs` is
    how many are searched in all, each of which is one more chance of a false alarm.

    >>> places = np.repeat([1.0, 2, 3, 4], 4)
    >>> noise = np.tile([0, 0.1, 0.2, 0.3], 4)
    >>> drift = find_drift(places, places + noise, np.repeat([0, 9, 5, 1], 4) + noise, np.arange(16))
    >>> places[drift.before[0]].item(), places[drift.after[0]].item()
    (2.0, 4.0)
    """
    place_numbers = np.cumsum(np.diff(places, prepend=places[0]) > 0)
    unit = pd.factorize(place_numbers * (np.ptp(clusters) + 1) + clusters - clusters.min())[0]
    unit_places = places[np.unique(unit, return_index=True)[1]]
    is_short_curve = len(unit_places) == place_numbers[-1] + 1 <= MOST_STRETCHES
    stretch = stretches(unit_places, MOST_STRETCHES if is_short_curve else min(MOST_STRETCHES, len(unit_places) // 2))
    count = int(stretch.max()) + 1
    if count < 2 or len(stretch) < LEAST_UNITS:
        return None
    paid, outcome = (_Series.of(_means(values, unit), stretch, are_means) for values in (returns, outcomes))
    of_episode = stretch[unit]
    is_opposed = not are_means and _chance_of_opposed(returns, outcomes, of_episode, len(stretch)) <= CHANCE_OF_OPPOSED

    found = []
    widths = [width for width in WIDTHS if width == 1 or count // width >= 3]
    for width in widths:
        windows = np.arange(count % width, count).reshape(-1, width)
        early, late = (windows[side] for side in np.triu_indices(len(windows), 1))
        tries = len(early) * len(widths) * runs
        falls = outcome.chances(early, late) * tries <= (CHANCE_IF_OPPOSED if is_opposed else CHANCE)
        for pair in np.flatnonzero(falls & (paid.chances(late, early) * tries <= CHANCE)):
            fall = outcome.means[early[pair]].mean() - outcome.means[late[pair]].mean()
            found.append((fall, int(early[pair, 0]), int(late[pair, -1]) + 1))
    if not found:
        return None
    _, start, stop = max(found)
    began, worst = _ramp(outcome, paid, start, stop)
    return Drift(np.flatnonzero(of_episode == began), np.flatnonzero(of_episode == worst))


@dataclass(frozen=True)
class _Series:
    """One quantity by stretch, with how uncertain each stretch's mean is."""

    sizes: Floats
    means: Floats
    variances: Floats  # within each stretch, and never less than within all together
    freedom: float  # the degrees of freedom that those have
    inflation: float = 1.0  # of the variance of a mean, because neighbours are alike
    wobble: float | None = None  # the variance of a stretch's mean around the trend, if there are enough to show it
    wander: float = 0.0  # the variance that a smoothed curve gains by chance with each iteration
    levels: tuple[float, float] | None = None  # if it takes only two values

    @classmethod
    def of(cls, values: Floats, stretch: Ints, are_means: bool) -> _Series:
        values = (values - values.mean()) / (np.abs(values).max() or 1)
        sizes, means = np.bincount(stretch).astype(float), _means(values, stretch)
        low, high = float(values.min()), float(values.max())
        levels = (low, high) if not are_means and ((values == low) | (values == high)).all() else None
        wander = _wander(values) if are_means else 0.0
        if len(values) == len(sizes):  # one value each, so only its neighbours show its noise
            variances = np.full(len(sizes), _roughness(values, 1) / 6)
            return cls(sizes, means, variances, (len(sizes) - 2) / 2, wander=wander, levels=levels)
        residuals = values - means[stretch]
        squares = np.bincount(stretch, residuals**2)
        freedom = len(values) - len(sizes)
        variances = np.maximum(squares / np.maximum(sizes - 1, 1), squares.sum() / freedom)
        correlation = residuals[1:] @ residuals[:-1] / (squares.sum() or 1)
        alike = np.clip(correlation - (0 if are_means else len(values) ** -0.5), 0, 0.99)  # less what chance gives
        wobble = None
        if len(means) >= LEAST_FOR_WOBBLE:
            wobble = (_MEDIAN_TO_DEVIATION * float(np.median(np.abs(np.diff(means, 2))))) ** 2 / 6
        return cls(sizes, means, variances, freedom, float((1 + alike) / (1 - alike)), wobble, wander, levels)

    def chances(self, high: Ints, low: Ints) -> Floats:
        """For pairs of windows, each a row of stretches: the chance that noise puts the one so far above the other.

        It is 1 where the lead is slight, however certain.
        """
        leads = self.means[high].mean(axis=1) - self.means[low].mean(axis=1)
        both = np.hstack([high, low])
        sizes, variances = self.sizes[both], self.variances[both]
        freedom = np.full(len(both), float(self.freedom))
        if self.levels:  # a few successes in a row have no spread of their own
            mean = np.average(self.means[both], axis=1, weights=sizes, keepdims=True)
            variances = np.maximum((mean - self.levels[0]) * (self.levels[1] - mean), 0)
            freedom[:] = np.inf
        noise = variances / np.maximum(sizes / self.inflation, 1)
        wobble = USUAL_WOBBLE**2 * self.variances.min() if self.wobble is None else self.wobble
        of_leads = np.maximum(noise, wobble).sum(axis=1) / high.shape[1] ** 2
        apart = np.abs(np.cumsum(self.sizes)[high[:, 0]] - np.cumsum(self.sizes)[low[:, 0]])
        wandered = self.wander * np.minimum(apart, LONGEST_MEMORY * self.sizes.sum())
        if self.wobble is not None:  # where it decides, it rests on only a few means
            decides = (wobble > noise.mean(axis=1)) & (of_leads > wandered)
            freedom = np.where(decides, np.minimum(freedom, len(self.sizes) / 2), freedom)
        errors = np.sqrt(np.maximum(of_leads, wandered))
        slight = max(LEAST_SHARE * np.ptp(self.means), LEAST_DEVIATIONS * np.sqrt(self.variances.min()), 1e-9)
        return np.where(leads > slight, _chance_above(leads / np.maximum(errors, 1e-12), freedom), 1.0)


def _means(values: Floats, codes: Ints) -> Floats:
    return np.bincount(codes, values) / np.bincount(codes)


def _wander(values: Floats) -> float:
    """Trainers log running means, whose noise looks like a trend. It is bounded by taking it for a random walk's.

    A walk's second differences have 2q at one step and 4q at two, where those of independent noise are the same.
    Those of a smooth trend grow sixteenfold.
    """
    if len(values) < LEAST_FOR_WOBBLE:
        return 0.0
    near, far = _roughness(values, 1), _roughness(values, 2)
    moves = np.diff(values) - np.diff(values).mean()
    is_undone = moves[1:] @ moves[:-1] < -0.33 * (moves @ moves)  # independent noise takes back half of each move
    least = max(1, 1.4 - 12 / len(values))  # a short curve tells less, and so gets the more cautious reading
    return near / 2 if least * near < far < 6 * near and not is_undone else 0.0


def _roughness(values: Floats, lag: int) -> float:
    """The mean square of second differences, which is six times the variance of independent noise around a trend."""
    squares = (values[2 * lag :] - 2 * values[lag:-lag] + values[: -2 * lag]) ** 2
    return float(np.minimum(squares, np.quantile(squares, 0.9)).mean())  # a real turn is no noise


def _chance_of_opposed(returns: Floats, outcomes: Floats, stretch: Ints, units: int) -> float:
    """The chance that noise makes the return fall with the outcome as clearly as it does within stretches."""
    paid, outcome = (values - _means(values, stretch)[stretch] for values in (returns, outcomes))
    freedom = units - int(stretch.max()) - 2
    size = np.linalg.norm(paid) * np.linalg.norm(outcome)
    if freedom < 1 or size <= 1e-12 * np.linalg.norm(returns) * np.linalg.norm(outcomes):
        return 1.0
    correlation = float(paid @ outcome / size)
    return float(_chance_above(-correlation * np.sqrt(freedom / max(1 - correlation**2, 1e-12)), freedom))


def _ramp(outcome: _Series, paid: _Series, start: int, stop: int) -> tuple[int, int]:
    """The two stretches between which the outcome falls, if from `start` to `stop` it is level, falls and is level."""
    indices, means = np.arange(start, stop), outcome.means[start:stop]

    def misfit(ends: tuple[int, int]) -> float:
        shape = np.interp(indices, ends, [1, 0])
        return -float((shape - shape.mean()) @ means / shape.std())

    ends = combinations(range(start, stop), 2)
    return min(
        ((a, b) for a, b in ends if outcome.means[a] > outcome.means[b] and paid.means[a] < paid.means[b]),
        key=misfit,
        default=(start, stop - 1),
    )


def _chance_above(deviations: ArrayLike, freedom: ArrayLike) -> Floats:
    """By Student's t."""
    from scipy.special import stdtr

    return np.asarray(
        stdtr(np.asarray(freedom, dtype=np.float64), -np.asarray(deviations, dtype=np.float64)), dtype=np.float64
    )
