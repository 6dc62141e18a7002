"""What a function remembers of earlier steps: `Op.state`.

A run on disk is evaluated piece by piece, and online pay step by step. A state says what has to be carried over in
each case, so that neither needs to know the function.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from rewards.core.formula.arrays import Episodes, Floats, Ints, Rows

ZSCORE_EPSILON = 1e-6


class Resumed(NamedTuple):
    """The rows on which episodes go on from other pieces, and what was handed on to each."""

    rows: Ints
    values: Floats


class EpisodeState(ABC):
    """Each step hands one value on to the next step of its episode and agent. Here the rows are the last axis."""

    remembers_result = False  # what is handed on is the function's result, and not its first argument

    @abstractmethod
    def array(self, rows: Rows, resumed: Resumed | None, *args: Floats) -> Floats:
        """The function's values on `rows`, given its arguments there."""

    @abstractmethod
    def handed_on(self, rows: Rows, *args: Floats) -> tuple[Floats, ...]:
        """What `joined` needs to know of each row, from the rows of one piece alone."""

    @abstractmethod
    def joined(self, stretches: Episodes, *handed_on: Floats) -> Floats:
        """What each stretch of an episode hands on to the next, given `handed_on` for its last row."""

    @abstractmethod
    def step(self, first: float, before: Any, *args: Any) -> Any:
        """The function's value on one step, given what was handed on. A first step gets its own argument."""


class RunState(ABC):
    """A statistic of the run so far, across episodes.

    The compiler gives the function one more argument, `counted`: 1 on the steps where its term is active.
    """

    @abstractmethod
    def array(self, before: Any, *args: Floats) -> Floats:
        """The function's values on some rows. `before` sums up the rows before them, and is None if there are none."""

    @abstractmethod
    def summary(self, *args: Floats) -> Any:
        """What later rows need to know of these."""

    @abstractmethod
    def running(self, summaries: Iterable[Any]) -> list[Any]:
        """For each of some pieces, in run order, the summary of all the pieces before it."""

    @abstractmethod
    def online(self) -> Callable[..., float]:
        """A fresh function of one step's arguments, which keeps the statistic from call to call."""

    @abstractmethod
    def settled(self, *args: Floats) -> tuple[float, float] | None:
        """After these rows the function is `(x - shift) / scale`. This gives the two, or None if it is just `x`."""


class Previous(EpisodeState):
    """`prev(x)`."""

    def array(self, rows: Rows, resumed: Resumed | None, *args: Floats) -> Floats:
        """The argument on the row before, which for a resumed episode lies in another piece."""
        (x,) = args
        result = x.T[rows.previous].T if x.flags.f_contiguous else x.take(rows.previous, axis=-1)
        if resumed is not None:
            result[..., resumed.rows] = resumed.values
        return result

    def handed_on(self, rows: Rows, *args: Floats) -> tuple[Floats, ...]:
        return args

    def joined(self, stretches: Episodes, *handed_on: Floats) -> Floats:
        return handed_on[0]

    def step(self, first: float, before: Any, *args: Any) -> Any:
        return before


class Moments(NamedTuple):
    """What a running z-score needs of the rows so far."""

    size: int = 0
    mean: float = 0.0
    squares: float = 0.0  # of the distances from the mean

    @classmethod
    def of(cls, x: Floats) -> Moments:
        if not len(x):
            return cls()
        mean = x[0] + (x - x[0]).mean()
        return cls(len(x), float(mean), float(np.square(x - mean).sum()))

    def then(self, later: Moments) -> Moments:
        """The moments of these rows and the `later` ones together, by Chan's rule."""
        if not self.size or not later.size:
            return self if self.size else later
        size = self.size + later.size
        shift = later.mean - self.mean
        between = shift * shift * self.size * later.size / size
        return Moments(size, self.mean + shift * later.size / size, self.squares + later.squares + between)


class RunningZScore(RunState):
    """`zscore(x)`: (x - mean) / (std + 1e-6) over the counted rows so far, this one included; x while std ≤ 1e-6."""

    def array(self, before: Moments | None, *args: Floats) -> Floats:
        """Welford's update as two cumulative sums, which stays exact for constant input."""
        x, counted = args
        before = before or Moments()
        rows = np.flatnonzero((counted != 0) & np.isfinite(x))
        result = np.full(len(x), np.nan)
        if len(rows):
            shifted = x[rows] - (before.mean if before.size else x[rows[0]])
            count = before.size + np.arange(1, len(rows) + 1)
            mean = np.cumsum(shifted) / count
            squares = before.squares + np.cumsum((shifted - np.append(0.0, mean[:-1])) * (shifted - mean))
            std = np.sqrt(np.maximum(squares, 0) / count)
            result[rows] = np.where(std <= ZSCORE_EPSILON, x[rows], (shifted - mean) / (std + ZSCORE_EPSILON))
        return result

    def summary(self, *args: Floats) -> Moments:
        return Moments.of(_counted_values(*args))

    def running(self, summaries: Iterable[Moments]) -> list[Moments]:
        return list(accumulate(summaries, Moments.then, initial=Moments()))[:-1]

    def online(self) -> Callable[..., float]:
        return _OnlineZScore()

    def settled(self, *args: Floats) -> tuple[float, float] | None:
        values = _counted_values(*args)
        std = float(values.std()) if len(values) else 0.0
        return (float(values.mean()), std + ZSCORE_EPSILON) if std > ZSCORE_EPSILON else None


def _counted_values(x: Floats, counted: Floats) -> Floats:
    values: Floats = x[(counted != 0) & np.isfinite(x)]
    return values


class _OnlineZScore:
    def __init__(self) -> None:
        self.count = 0
        self.mean = 0.0
        self.squares = 0.0

    def __call__(self, x: float, counted: float) -> float:
        if not counted or not math.isfinite(x):
            return math.nan
        self.count += 1
        delta = x - self.mean
        self.mean += delta / self.count
        self.squares += delta * (x - self.mean)
        std = math.sqrt(self.squares / self.count)
        return x if std <= ZSCORE_EPSILON else (x - self.mean) / (std + ZSCORE_EPSILON)
