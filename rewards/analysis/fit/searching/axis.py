"""One threshold or param as a line to search along: where it may go, what to try, and a tidy value near the best."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np

from rewards.analysis.fit.searching.trials import Knobs, KnobTrials
from rewards.analysis.fit.space import limits_of
from rewards.core.formula.arrays import Floats
from rewards.core.formula.ops import OPS
from rewards.core.formula.tiers import TOLERANCE, first_match, staircase
from rewards.core.spec.program import row_knob

MOST_TRIED = 24
_COMPARISONS = ("row", *(op.name for op in OPS.values() if op.ordering))
_CAPS = tuple(op.name for op in OPS.values() if op.caps)
_OPEN_END = 10  # a range with one end is searched to this many times the value on the other side
_HALVINGS = 14


class KnobAxis:
    """The knob `name`, between `low` and `high`, while the others stay at `knobs`.

    It keeps its range and its sign. A tier's threshold stays between its neighbours, and inside the recorded inputs
    there, so that both of its rows are still reached. `compared` are the recorded values that it is compared with.
    """

    def __init__(self, trials: KnobTrials, name: str, knobs: Knobs, compared: Floats, capped: Floats) -> None:
        spec = trials.scores.spec
        self.name, self.start, self.value = name, trials.start[name], knobs[name]
        self._compared, self._capped = compared, capped
        self.low, self.high = limits_of(spec, name)
        self._ops: list[str] = []
        self._thresholds: dict[str, float] = {}
        if name in spec.model.params:
            reach = max(_OPEN_END * abs(self.start), *np.abs([*compared[[0, -1][: len(compared)]], 0])) or 1.0
            self.low = self.low if math.isfinite(self.low) else min(-reach, self.high - reach)
            self.high = self.high if math.isfinite(self.high) else max(reach, self.low + reach)
        else:
            table = name.partition(".")[0]
            rows = spec.model.tiers[table].rows
            self._ops = [row.op for row in rows]
            self._thresholds = {it: knobs[it] for it in (row_knob(table, row.id, "threshold") for row in rows)}
            inputs = self._inputs_of_its_rows()
            self.low = max(self.low, float(inputs.min(initial=math.inf)))
            self.high = min(self.high, float(inputs.max(initial=-math.inf)))

    @classmethod
    def maker(cls, trials: KnobTrials) -> Callable[[str, Knobs], KnobAxis]:
        """What makes an axis from a knob's name and all knobs' values. It reads the recorded values only once."""
        recorded: dict[str, tuple[Floats, Floats]] = {}

        def make(name: str, knobs: Knobs) -> KnobAxis:
            if name not in recorded:
                recorded[name] = trials.compared_with(name, _COMPARISONS), trials.compared_with(name, _CAPS)
            return cls(trials, name, knobs, *recorded[name])

        return make

    def allows(self, value: float) -> bool:
        """Whether the knob may have this value."""
        if not self._ops:
            return self.low <= value <= self.high
        return self.low < value < self.high and self._rows_in_order(value) == self._rows_in_order(self.value)

    def distance(self, value: float) -> float:
        """The change from the start, relative to that or else to the range. It counts less as it grows."""
        return math.log1p(abs(value - self.start) / (abs(self.start) or self.high - self.low))

    def coarse(self, most: int = MOST_TRIED) -> list[float]:
        """About `most` values to try first, in order: in gaps between recorded values, and for a param all over."""
        if self.low >= self.high:
            return []
        inside = self._compared[(self._compared > self.low) & (self._compared < self.high)]
        edges = np.r_[self.low, inside, self.high]
        values = [*_spread((edges[:-1] + edges[1:]) / 2, most)] if len(inside) or self._ops else []
        values += [*_spread(self._capped[(self._capped >= self.low) & (self._capped <= self.high)], most // 4)]
        if not self._ops and (not len(inside) or len(self._capped)):
            values += [
                *np.linspace(self.low, self.high, 1 + most // 3),
                *(self.start * 2.0 ** np.array([-5, -3, -2, -1, 1, 2])),
            ]
        return sorted({float(value) for value in values if self.allows(value)})

    def tidied(self, value: float, pays_alike: Callable[[float], bool], is_good: Callable[[float], bool]) -> float:
        """A round number for `value`: in the middle of the gap that `pays_alike`, or else one that `is_good`."""
        low, high = (self._edge(value, end, pays_alike) for end in (self.low, self.high))
        if low < high:
            middle, room = (low + high) / 2, (high - low) / 5
            near = (it for it in _roundings(middle) if abs(it - middle) <= room and pays_alike(it))
        else:
            near = (it for it in _roundings(value) if is_good(it))
        return next((it for it in near if self.allows(it) and not self._is_recorded(it)), value)

    def _edge(self, value: float, end: float, pays_alike: Callable[[float], bool]) -> float:
        """How far the knob can go from `value` towards `end` before any episode is paid otherwise."""
        nearest = min((abs(it - value) for it in self._around(value) if (it - value) * (end - value) > 0), default=None)
        if nearest is not None and nearest < abs(end - value):
            end = value + math.copysign(nearest, end - value)
        # The gap ends at the next recorded value, unless the knob is also used in some other way.
        if pays_alike(value + (end - value) * 0.999):
            return end
        inside, outside = 0.0, 1.0
        if pays_alike(value + (end - value) * 2.0**-_HALVINGS):
            for _ in range(_HALVINGS):
                share = (inside + outside) / 2
                inside, outside = (share, outside) if pays_alike(value + (end - value) * share) else (inside, share)
        return value + (end - value) * inside

    def _around(self, value: float) -> list[float]:
        place = int(np.searchsorted(self._compared, value))
        return list(self._compared[max(place - 1, 0) : place + 2].tolist())

    def _is_recorded(self, value: float) -> bool:
        return any(abs(it - value) <= 2 * TOLERANCE for it in self._around(value))

    def _rows_in_order(self, value: float) -> list[int]:
        thresholds = {**self._thresholds, self.name: value}
        return [stair.row for stair in staircase(self._ops, list(thresholds.values()))]

    def _inputs_of_its_rows(self) -> Floats:
        """The recorded inputs that land in the stairs on either side of the threshold."""
        thresholds = list(self._thresholds.values())
        below = max((it for it in thresholds if it < self.value), default=-math.inf)
        above = min((it for it in thresholds if it > self.value), default=math.inf)
        inputs = self._compared
        keep = (inputs > below + TOLERANCE) & (inputs < above - TOLERANCE)
        for end in filter(math.isfinite, (below, above)):
            if first_match(end, self._ops, thresholds) == first_match((end + self.value) / 2, self._ops, thresholds):
                keep |= np.abs(inputs - end) <= TOLERANCE
        return np.asarray(inputs[keep])


def _spread(values: Floats, most: int) -> Floats:
    """At most `most` of some sorted values, evenly by their places, with the first and the last."""
    return values[np.unique(np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(np.intp))]


def _roundings(value: float) -> Iterator[float]:
    """The numbers on either side of `value` with one digit, the nearer first, then those with two, and so on."""
    if not value:
        yield 0.0
        return
    for digits in range(1, 13):
        step = 10.0 ** (math.floor(math.log10(abs(value))) + 1 - digits)
        sides = {float(f"{whole(value / step) * step:.13g}") for whole in (math.floor, math.ceil)}
        yield from sorted(sides, key=lambda it: (abs(it - value), it))
