"""The smallest change that grants some wishes, by linear programming (SciPy's HiGHS).

The cost is the sum of the knobs' relative changes, which tends to move few of them. Where knobs multiply
each other, the program is solved again around its own answer until that stands still.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from rewards.analysis.fit.space import Hold, Space
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.formula.tiers import TOLERANCE

MARGIN = 0.05  # the lead that a wish is given, in standard deviations of the returns
_PENALTY = 1e6  # on a missing margin or a broken hold: more than any change costs
_LEAST_SHARE = 1e-5  # of its margin; a smaller lead is the solver's rounding
_ROUNDS = 30
_RESTARTS = 3


@dataclass(frozen=True)
class Solution:
    values: Floats
    margins: Floats  # the least lead of each wish
    hold: Hold


def granted(space: Space, rows: Floats, values: Floats) -> Flags:
    return np.asarray(rows @ space.model.at(values) > TOLERANCE)


def smallest_change(space: Space, rows: Floats) -> Solution | None:
    """Knobs under which every one of `rows`, times the coefficients, is positive; None if there are none."""
    leads, margin = rows @ space.model.at(space.start), max(MARGIN * space.spread, 1e3 * TOLERANCE)
    if (leads > TOLERANCE).all():
        return Solution(space.start, np.minimum(leads, margin), Hold())
    # A wish that is granted narrowly already need not be granted by more.
    margins = np.where(leads > TOLERANCE, np.clip(leads, margin / 100, margin), margin)
    for hold in space.holds(math.inf):
        values, share, _ = _search(space, rows, margins, hold)
        if share < _LEAST_SHARE:
            continue
        if share < 1 - 1e-6:  # the widest lead that can be had is at the very limits, so settle for half of it
            margins = margins * share / 2
            values = nearest(space, rows, margins, hold, space.start, values)[0]
        if granted(space, rows, values).all():
            return Solution(values, margins, hold)
    return None


def best_effort(space: Space, rows: Floats, *, explain: int = 0) -> tuple[Solution, list[int], list[list[int]]]:
    """Give up one wish of each conflict until the rest can be granted.

    Gives their solution, the wishes kept, and the conflicts. The first `explain` of those are cut down until
    every wish in them is needed.
    """
    kept, conflicts = list(range(len(rows))), list[list[int]]()
    already = granted(space, rows, space.start)
    solution = smallest_change(space, rows)
    while solution is None:
        conflict = _blamed(space, rows, kept) or kept
        if len(conflicts) < explain:
            for wish in conflict:
                fewer = [it for it in conflict if it != wish]
                conflict = fewer if fewer and _blamed(space, rows, fewer) else conflict
        conflicts.append(conflict)
        given_up = max(conflict, key=lambda wish: (not already[wish], wish))
        kept = [wish for wish in kept if wish != given_up]
        solution = None if kept and _blamed(space, rows, kept) else smallest_change(space, rows[kept])
    return solution, kept, conflicts


def _blamed(space: Space, rows: Floats, wishes: list[int]) -> list[int]:
    """Some of `wishes` that can't be granted together even at another scale, or none if all can."""
    margins = np.full(len(wishes), MARGIN * space.spread)
    _, share, prices = _search(space, rows[wishes], margins, Hold(False, math.inf))
    if share >= _LEAST_SHARE:
        return []
    return [wish for wish, price in zip(wishes, prices, strict=True) if price > 1e-6 * prices.max()] or wishes


def _search(space: Space, rows: Floats, margins: Floats, hold: Hold) -> tuple[Floats, float, Floats]:
    """`nearest` to the start. With products of knobs it can stall where both are zero, so it starts afresh."""
    best = nearest(space, rows, margins, hold, space.start, space.start)
    random = np.random.default_rng(0)
    for _ in range(_RESTARTS * (space.model.degree > 1 and hold.scale > 1 and not hold.tiers)):
        if best[1] >= _LEAST_SHARE:
            break
        first = np.clip(space.start + space.units * random.uniform(-0.9, 1, len(space.start)), space.low, space.high)
        best = max(best, nearest(space, rows, margins, hold, space.start, first), key=lambda it: it[1] >= _LEAST_SHARE)
    return best


def nearest(
    space: Space, rows: Floats, margins: Floats, hold: Hold, centre: Floats, first: Floats, units: Floats | None = None
) -> tuple[Floats, float, Floats]:
    """The knobs closest to `centre` that give each row its margin, or else as large a share of it as can be had.

    Gives them, that share, and each row's price: how much it stands in the way. The search begins at `first`.
    """
    units = space.units if units is None else units

    def merit(values: Floats) -> tuple[float, float]:
        share = float((rows @ space.model.at(values) / margins).min(initial=1.0))
        slip = _slip(space, hold, values)
        cost = float(np.abs((values - centre) / units).sum())
        return cost + _PENALTY * (max(0.0, 1 - 1e-4 - share) + 100 * slip), -1.0 if slip else share

    values, radius = first, math.inf
    best = (*merit(first), first, (~granted(space, rows, first)).astype(np.float64))
    for turn in range(_ROUNDS * bool(space.names)):
        step = _step(space, rows / margins[:, None], hold, centre, values, radius, units)
        if step is None:
            break
        moved, promised, prices = step
        worth, share = merit(moved)
        best = min(best, (worth + 1e-9 * turn - 1e-6, share, moved, prices), key=lambda it: it[0])
        distance = float(np.abs((moved - values) / units).max())
        exact = abs(share - promised) < 1e-7 and (space.model.degree == 1 or share >= 1 - 1e-7)
        if exact or distance < 1e-7:
            break
        values, radius = moved, min(radius, distance) / 2 if turn >= 3 else radius
    return best[2], 1.0 if best[1] > 1 - 2e-4 else best[1], best[3]


def _slip(space: Space, hold: Hold, values: Floats) -> float:
    """How far `values` are from what is held, beyond a thousandth."""
    drop = max(0.0, -space.rises(values).min(initial=0.0) - 1e-6) if hold.tiers else 0.0
    if not space.start_scale or hold.scale == math.inf:
        return drop
    ratio = space.scale(values) / space.start_scale
    return max(drop, ratio - hold.scale - 1e-3, 1 / hold.scale - ratio - 1e-3)


def _step(
    space: Space, rows: Floats, hold: Hold, centre: Floats, values: Floats, radius: float, units: Floats
) -> tuple[Floats, float, Floats] | None:
    """One linear program around `values`. Its variables are rises, falls, the missing share and the scale's slip."""
    from scipy.optimize import linprog

    count = len(values)
    size = (space.start_scale or space.spread) / space.effects  # so that every variable does about as much
    # Each condition is: level + slope @ (knobs - values) + its slack >= 0.
    conditions = [(rows @ space.model.at(values) - 1, rows @ space.model.slopes(values), (1.0, 0.0))]
    if hold.tiers:
        conditions.append((space.rises(values), space.stairs, (0.0, 0.0)))
    if space.start_scale and hold.scale < math.inf:
        ratio, slope = space.scale(values) / space.start_scale, space.scale_gradient(values) / space.start_scale
        conditions.append((np.array([ratio - 1 / hold.scale, hold.scale - ratio]), np.array([slope, -slope]), (0, 1)))
    levels = np.concatenate([level + slopes @ (centre - values) for level, slopes, _ in conditions])
    table = np.vstack([np.hstack([it * size, -it * size, np.tile(slack, (len(it), 1))]) for _, it, slack in conditions])
    low = (np.maximum(space.low, values - radius * units) - centre) / size
    high = (np.minimum(space.high, values + radius * units) - centre) / size
    bounds = np.maximum(0, np.column_stack([np.r_[low, -high, 0, 0], np.r_[high, -low, np.inf, np.inf]]))
    costs = np.clip(size / units, 1e-3, 1e4)
    found = linprog(np.r_[costs, costs, _PENALTY, 100 * _PENALTY], -table, levels, bounds=bounds)
    if found.x is None:
        return None
    moved = np.clip(centre + (found.x[:count] - found.x[count:-2]) * size, space.low, space.high)
    return moved, 1 - float(found.x[-2]), -np.asarray(found["ineqlin"].marginals[: len(rows)])
