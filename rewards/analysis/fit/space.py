"""What a fit may change: which knobs, within what limits, at what cost, and what it holds while they move.

Only a `min` or `max` in the spec is a limit, and a slider's default range is not. The scale and the order of tiers give
way when a wish can't be granted otherwise. For an outcome they give way when they cost more than
`outcome.WORTH_LOOSENING` of alignment: the scale only if a locked term or a non-linear `total` pins it, and on more
than 40 episodes by at most a factor of 2. When a threshold changes the scale, the weights make up for it.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np

from rewards.analysis.live import Polynomials, live_knobs
from rewards.core.formula.arrays import Floats
from rewards.core.formula.tiers import staircase
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.knob_limits import allowed_range, locked_knobs
from rewards.core.spec.program import otherwise_knob, row_knob
from rewards.core.spec.spec import Spec

SCALE_SLACK = 1.04  # within this factor the scale counts as held


@dataclass(frozen=True)
class Hold:
    """What stays as it is besides locks, ranges and signs, which always do."""

    tiers: bool = True  # a tier that pays more than its neighbour does not come to pay less
    scale: float = 1.0  # the scale stays within this factor


class Model(Protocol):
    """The coefficients as a function of some knobs, as `Polynomials` describes."""

    degree: int

    def at(self, values: Floats) -> Floats: ...

    def slopes(self, values: Floats) -> Floats: ...

    def gradient(self, values: Floats, by_column: Floats) -> Floats: ...


class Space:
    """The knobs that a fit may move: those that are live, unlocked, and can tell the episodes in `matrix` apart.

    `matrix` is episodes × features. Throughout the fit, `values` is an array with a number for each of these knobs.

    | for each knob | holds |
    |---|---|
    | `names`, `is_weight` | its name, and whether it is a term's weight |
    | `start`, `low`, `high` | its value in the spec, and its limits |
    | `effects`, `spreads` | the mean size and the standard deviation of what one more of it adds to a return |
    | `units` | the size of a change that costs 1 |

    | of the whole | holds |
    |---|---|
    | `model` | the coefficients as a function of these knobs |
    | `start_scale`, `spread` | at the start: the `scale`, and the standard deviation of the returns |
    | `anchored` | whether a part that no knob reaches tells episodes apart, so that the scale affects the order |
    | `stairs` | pairs of neighbouring tiers × knobs: the slopes of `rises` |
    """

    model: Model
    is_curved = False
    programs = 0  # linear and quadratic ones that have been solved in it, as a measure of work

    def __init__(
        self,
        scores: Scores,
        matrix: Floats,
        lock: Collection[str] = (),
        moved: Mapping[str, float] | None = None,
        start_scale: float | None = None,
    ) -> None:
        """`matrix` may be under `moved` knobs that are not live. `start_scale` is then the scale before they moved."""
        unlocked = unlocked_knobs(scores, lock)
        self._choose(scores.spec, unlocked, *_effects(Polynomials(scores, unlocked, moved), matrix))
        self.model = Polynomials(scores, self.names, moved)
        self._feature_sizes = np.abs(matrix).mean(axis=0)
        self._measure(scores.spec, matrix @ (self.model.at(self.start) if moved else scores.coefficients), start_scale)
        out_of_reach = matrix @ self.model.at(0 * self.start)
        self.anchored = bool(out_of_reach.std() > 0.01 * self.spread)

    def _choose(self, spec: Spec, unlocked: list[str], sizes: Floats, spreads: Floats, means: Floats) -> None:
        """Take those of `unlocked` that can move and tell episodes apart, given their effects on the returns."""
        limits = [limits_of(spec, name, mean) for name, mean in zip(unlocked, means, strict=True)]
        low, high = np.array(limits).reshape(-1, 2).T
        free = (spreads > 1e-12 * sizes) & (low < high)
        self.names = [name for name, is_free in zip(unlocked, free, strict=True) if is_free]
        self.is_weight = np.array([name in spec.model.terms for name in self.names], dtype=bool)
        self.start = np.array([spec.knobs[name] for name in self.names], dtype=np.float64)
        self.low, self.high = low[free], high[free]
        self.effects = sizes[free]
        self.spreads = spreads[free]

    def _measure(self, spec: Spec, returns: Floats, start_scale: float | None) -> None:
        """Take the measures of the start, at which the episodes have these `returns`."""
        self.start_scale = self.scale(self.start) if start_scale is None else start_scale
        self.units = self._units()
        self.spread = float(returns.std())
        if self.spread <= 1e-9 * self.start_scale:  # all returns are equal, so take the spread that the knobs can make
            self.spread = float(np.linalg.norm(self.units * self.spreads)) or 1.0
        stairs, offsets = _stairs(spec, self.names)
        heights = np.abs(stairs) @ self.units
        self.stairs = stairs / heights[:, None]
        self._stair_offsets = offsets / heights

    def far_starts(self) -> list[Floats]:
        """Knobs from which to search again if a search from the start stalls."""
        return []

    def is_spent(self) -> bool:
        """Whether a search in this space has done all the work that it may."""
        return False

    def holds_scale(self, values: Floats) -> bool:
        """Whether the scale counts as held."""
        return abs(self.scale_ratio(values) - 1) <= SCALE_SLACK - 1

    def rescaled(self, values: Floats) -> Floats:
        """`values` with all weights multiplied alike to bring the scale back, as far as their limits allow."""
        for _ in range(3):
            ratio = self.scale_ratio(values)
            if self.holds_scale(values) or not ratio:
                break
            scaled = np.clip(np.where(self.is_weight, values / ratio, values), self.low, self.high)
            if abs(self.scale_ratio(scaled) - 1) > 0.99 * abs(ratio - 1):  # as where the total divides by the weights
                break
            values = scaled
        return values

    def rises(self, values: Floats) -> Floats:
        """How much more each tier pays than the neighbour that it paid more than, relative to their sizes."""
        return np.asarray(self.stairs @ values + self._stair_offsets)

    def scale(self, values: Floats) -> float:
        """The absolute reward of a mean episode: the sizes of its parts, added up."""
        return float(self._feature_sizes @ np.abs(self.model.at(values)))

    def scale_ratio(self, values: Floats) -> float:
        """The scale as a multiple of what it was at the start; 1 if that was zero."""
        return self.scale(values) / self.start_scale if self.start_scale else 1.0

    def scale_gradient(self, values: Floats) -> Floats:
        """How fast the scale changes with each knob. One that has stopped at zero counts as just inside its range."""
        inward = np.sign(np.sign(self.low) + np.sign(self.high))
        inside = np.where(values == 0, 1e-6 * self.units * inward, values)
        return self.model.gradient(values, self._feature_sizes * np.sign(self.model.at(inside)))

    def holds(self, loosest: float, values: Floats | None = None) -> list[Hold]:
        """The holds to try, from the strictest to the loosest, in which the scale may change by the factor `loosest`.

        With `values`, only those that let go of something that may be in their way.
        """
        if values is None:
            tiers_in_the_way = len(self.stairs) > 0
            scale_in_the_way = True
        else:
            tiers_in_the_way = bool((self.rises(values) < 1e-3).any())
            scale_in_the_way = self.anchored
        scales = [1.0, loosest] if scale_in_the_way else [1.0]
        keep_tiers = [True, False] if tiers_in_the_way else [True]
        return [Hold(tiers, scale) for scale in scales for tiers in keep_tiers]

    def _units(self) -> Floats:
        """Each knob's own size, or for one at zero the value that would make it a typical term."""
        paid = np.abs(self.start) * self.effects
        typical = float(np.median(paid[paid > 0])) if paid.any() else (self.start_scale or 1.0)
        return np.where(self.start != 0, np.abs(self.start), typical / self.effects)


def unlocked_knobs(scores: Scores, lock: Collection[str] = ()) -> list[str]:
    """The live knobs that neither the spec nor `lock` locks. A name in `lock` that is no knob is an error."""
    locked = locked_knobs(scores.spec, lock)
    return [name for name in live_knobs(scores) if name not in locked]


def _effects(model: Polynomials, matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """What one more of each knob adds to an episode's return: its mean size, its standard deviation and its mean."""
    # A tier's value counts even while the weight in front of it is zero, since that may move too.
    effects = matrix @ model.slopes(np.where(model.start == 0, 1.0, model.start))
    return np.abs(effects).mean(axis=0), effects.std(axis=0), effects.mean(axis=0)


def limits_of(spec: Spec, name: str, mean_effect: float = 0.0) -> tuple[float, float]:
    """A knob's `allowed_range`, on its value's side of zero.

    A weight of zero keeps to the side on which its term does what its `kind` declares.
    """
    value = spec.knobs[name]
    term = spec.model.terms.get(name)
    low, high = allowed_range(spec, name)
    side = value
    if value == 0 and term is not None and term.kind is not None:
        side = mean_effect if term.kind == "bonus" else -mean_effect
    if side > 0:
        low = max(low, 0.0)
    elif side < 0:
        high = min(high, 0.0)
    return low, high


def _stairs(spec: Spec, names: list[str]) -> tuple[Floats, Floats]:
    """Rows and offsets with `rows @ values + offsets >= 0` while neighbouring tiers keep their order.

    A row has a column for each of the knobs `names`. A tier whose value is not among them goes into the offset.
    """
    column_of = {name: index for index, name in enumerate(names)}
    rows, offsets = [], []
    for lower, upper in _unequal_neighbours(spec):
        if lower not in column_of and upper not in column_of:
            continue
        row = np.zeros(len(names))
        offset = 0.0
        for name, sign in ((upper, 1.0), (lower, -1.0)):
            if name in column_of:
                row[column_of[name]] = sign
            else:
                offset += sign * spec.knobs[name]
        rows.append(row)
        offsets.append(offset)
    return np.array(rows).reshape(len(rows), len(names)), np.array(offsets, dtype=np.float64)


def _unequal_neighbours(spec: Spec) -> list[tuple[str, str]]:
    """The value knobs of each two tiers whose inputs adjoin and that pay differently, the one that pays less first."""
    pairs = []
    for table in spec.model.tiers:
        tiers = spec.rows(table)
        value_knobs = [*(row_knob(table, row.id, "value") for row in tiers), otherwise_knob(table)]
        stairs = staircase([row.op for row in tiers], [row.threshold for row in tiers])
        for neighbours in pairwise(value_knobs[stair.row] for stair in stairs):
            lower, upper = sorted(neighbours, key=spec.knobs.__getitem__)
            if spec.knobs[lower] < spec.knobs[upper]:
                pairs.append((lower, upper))
    return pairs
