"""What a fit may change: which knobs, within what limits, at what cost, and what it holds while they move."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rewards.analysis.live import Polynomials, live_knobs
from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.formula.arrays import Floats
from rewards.core.formula.tiers import staircase
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.program import otherwise_knob, row_knob
from rewards.core.spec.schema import Param, Term
from rewards.core.spec.spec import Spec

SCALE_SLACK = 1.04  # within this factor the scale counts as held


@dataclass(frozen=True)
class Hold:
    """What stays as it is besides locks, ranges and signs, which always do."""

    tiers: bool = True  # a tier that pays more than its neighbour does not come to pay less
    scale: float = 1.0  # the scale stays within this factor


class Space:
    """The live knobs that are unlocked and can tell the episodes in `matrix` apart."""

    def __init__(self, scores: Scores, matrix: Floats, lock: Collection[str] = ()) -> None:
        spec = scores.spec
        self.sizes = np.abs(matrix).mean(axis=0)
        unlocked = unlocked_knobs(scores, lock)
        sizes, spreads, means = _effects(Polynomials(scores, unlocked), matrix)
        limits = np.array([_limits(spec, *it) for it in zip(unlocked, means, strict=True)]).reshape(-1, 2)
        free = (spreads > 1e-12 * sizes) & (limits[:, 0] < limits[:, 1])
        self.names = [name for name, kept in zip(unlocked, free, strict=True) if kept]
        self.is_weight = np.array([name in spec.model.terms for name in self.names], dtype=bool)
        self.model = Polynomials(scores, self.names)
        self.start, self.low, self.high = self.model.start, limits[free, 0], limits[free, 1]
        self.effects, self.spreads = sizes[free], spreads[free]
        self.start_scale = self.scale(self.start)
        # A change costs its size in these units: the knob's own value, or at zero what makes it a typical term.
        paid = np.abs(self.start) * self.effects
        typical = float(np.median(paid[paid > 0])) if paid.any() else self.start_scale or 1.0
        self.units = np.where(self.start != 0, np.abs(self.start), typical / self.effects)
        self.spread = float((matrix @ scores.coefficients).std())  # of the returns
        if self.spread <= 1e-9 * self.start_scale:
            self.spread = float(np.linalg.norm(self.units * self.spreads)) or 1.0
        # Whether a part that no free knob reaches tells episodes apart, so that the scale itself affects the order.
        self.anchored = bool((matrix @ self.model.at(0 * self.start)).std() > 0.01 * self.spread)
        stairs, offsets = _stairs(spec, self.names)
        heights = np.abs(stairs) @ self.units
        self.stairs, self._stair_offsets = stairs / heights[:, None], offsets / heights

    def rises(self, values: Floats) -> Floats:
        """How much more each tier pays than the neighbour that it paid more than, relative to their sizes."""
        return np.asarray(self.stairs @ values + self._stair_offsets)

    def scale(self, values: Floats) -> float:
        """The absolute reward of a mean episode: the sizes of its parts, added up."""
        return float(self.sizes @ np.abs(self.model.at(values)))

    def scale_gradient(self, values: Floats) -> Floats:
        """A knob that has stopped at zero counts as just inside its range."""
        inside = np.where(values == 0, 1e-6 * self.units * np.sign(np.sign(self.low) + np.sign(self.high)), values)
        return self.model.gradient(values, self.sizes * np.sign(self.model.at(inside)))

    def holds(self, loosest: float, values: Floats | None = None) -> list[Hold]:
        """From the strictest to the loosest, in which the scale may change by the factor `loosest`.

        With `values`, only those that let go of something that may be in their way.
        """
        tiers, scale = bool(len(self.stairs)), True
        if values is not None:
            tiers = bool((self.rises(values) < 1e-3).any())
            scale = self.anchored
        return [Hold(kept, factor) for factor in [1.0, loosest][: 1 + scale] for kept in [True, False][: 1 + tiers]]


def unlocked_knobs(scores: Scores, lock: Collection[str] = ()) -> list[str]:
    spec = scores.spec
    for name in lock:
        if name not in spec.knobs:
            raise RewardError(f"{spec.source}: there is no knob {quoted(name)} to lock.{suggest(name, spec.knobs)}")
    locked = {name for name, it in _described(spec).items() if it.locked}.union(lock)
    return [name for name in live_knobs(scores) if name not in locked]


def _described(spec: Spec) -> dict[str, Term | Param]:
    return {**spec.model.terms, **spec.model.params}


def _effects(model: Polynomials, matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """What one unit of each knob adds to an episode's return: its mean size, its spread and its mean."""
    # A tier's value counts even while the weight in front of it is zero, since that may move too.
    effects = matrix @ model.slopes(np.where(model.start == 0, 1.0, model.start))
    return np.abs(effects).mean(axis=0), effects.std(axis=0), effects.mean(axis=0)


def _limits(spec: Spec, name: str, effect: float) -> tuple[float, float]:
    """The spec's range, widened to take in the present value, on that value's side of zero."""
    value, item = spec.knobs[name], spec.model.terms.get(name) or spec.model.params.get(name)
    low = -np.inf if item is None or item.min is None else min(item.min, value)
    high = np.inf if item is None or item.max is None else max(item.max, value)
    intent = {"bonus": effect, "penalty": -effect}.get(getattr(item, "kind", None) or "", 0.0)
    side = value or intent
    return max(low, 0.0) if side > 0 else low, min(high, 0.0) if side < 0 else high


def _stairs(spec: Spec, names: list[str]) -> tuple[Floats, Floats]:
    """Rows and offsets with `rows @ values + offsets >= 0` while neighbouring tiers keep their order."""
    place, knobs = {name: index for index, name in enumerate(names)}, spec.knobs
    rows, offsets = [], []
    for table in spec.model.tiers:
        tiers = spec.rows(table)
        values = [*(row_knob(table, row.id, "value") for row in tiers), otherwise_knob(table)]
        stairs = staircase([row.op for row in tiers], [row.threshold for row in tiers])
        for pair in pairwise(values[stair.row] for stair in stairs):
            lower, upper = sorted(pair, key=knobs.__getitem__)
            if knobs[lower] < knobs[upper] and (lower in place or upper in place):
                row = np.zeros(len(names) + 1)
                for name, sign in ((upper, 1.0), (lower, -1.0)):
                    row[place.get(name, -1)] += sign if name in place else sign * knobs[name]
                rows.append(row[:-1])
                offsets.append(row[-1])
    return np.array(rows).reshape(len(rows), len(names)), np.array(offsets, dtype=np.float64)
