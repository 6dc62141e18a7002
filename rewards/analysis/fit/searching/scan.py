"""A search along one threshold or param: a coarse look over its range, and then a close one around the best."""

from __future__ import annotations

from functools import partial

import numpy as np

from rewards.analysis.fit.searching import promise
from rewards.analysis.fit.searching.axis import KnobAxis
from rewards.analysis.fit.searching.trials import Knobs, KnobTrials, Line
from rewards.core.formula.arrays import Floats

BAD = 1e12  # the cost of a trial that is not allowed. DIRECT needs a number


class KnobScan:
    """The promise of one knob along its `axis`, first at about `tried` values, with the others as `moved`."""

    def __init__(
        self, trials: KnobTrials, axis: KnobAxis, line: Line, rate: promise.Promise, moved: Knobs, tried: int
    ) -> None:
        self.axis = axis
        self._narrowings = 8 + 4 * tried // 3
        self._trials, self._line, self._rate, self._moved = trials, line, rate, dict(moved)
        self._known: dict[float, float] = {}
        self._grid = sorted({*axis.coarse(tried), axis.value, axis.start})
        self._present = self._promise(axis.value)
        self._coarse_best = max(self._grid, key=self._promise)
        self.coarse_gain = self.gain(self._coarse_best)

    def gain(self, value: float) -> float:
        """How much more promising `value` is than the present one."""
        return self._promise(value) - self._present

    def narrowed(self, slack: float) -> float:
        """The best value between the neighbours of the best so far, made as round as `slack` in its promise allows."""
        from scipy.optimize import Bounds, direct

        axis, place = self.axis, self._grid.index(self._coarse_best)
        low = max(self._grid[place - 1] if place else axis.low, axis.low)
        high = min(self._grid[place + 1] if place + 1 < len(self._grid) else axis.high, axis.high)

        def cost(value: Floats) -> float:
            return -self._promise(float(value[0]))

        if low < high:
            direct(cost, Bounds(low, high), maxfun=self._narrowings, eps=1e-9)
        best = max(self._known, key=self._known.__getitem__)
        if best == axis.start or self._pays_alike(best, axis.start):
            return axis.start
        least = self._promise(best) - slack
        return axis.tidied(best, partial(self._pays_alike, best), lambda value: self._promise(value) >= least)

    def _promise(self, value: float) -> float:
        if value not in self._known:
            axis, moved = self.axis, {**self._moved, self.axis.name: value}
            matrix = self._line(value) if value == axis.value or axis.allows(value) else None
            if matrix is None or self._trials.is_pole({**self._trials.start, **moved}):
                self._known[value] = -BAD
            else:
                self._known[value] = self._rate(matrix, moved, axis.distance(value))
        return self._known[value]

    def _pays_alike(self, value: float, other: float) -> bool:
        if other != self.axis.value and not self.axis.allows(other):
            return False
        first, second = self._line(value), self._line(other)
        own, others = (
            self._trials.coefficients({**self._trials.start, **self._moved, self.axis.name: it})
            for it in (value, other)
        )
        return (
            first is not None and second is not None and np.array_equal(first, second) and np.array_equal(own, others)
        )
