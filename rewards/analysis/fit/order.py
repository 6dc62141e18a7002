"""The smallest change that grants some preferences, by linear programming (SciPy's HiGHS).

A preference is one of `rows`: its better side's features less its worse side's. Times the coefficients, that is
its lead, and it is granted if the lead is positive. The problem is

    minimise Σ |value - start| / unit    subject to    each lead >= its margin, the knobs' limits, and the hold.

That cost tends to move few knobs. Where knobs multiply each other, the program is solved again around its own
answer until that stands still.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rewards.analysis.fit.space import Hold, Space
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.formula.tiers import TOLERANCE

MARGIN = 0.05  # the lead that a preference is given, in standard deviations of the returns
_PENALTY = 1e6  # on a missing margin or a broken hold: more than any change costs
_LEAST_SHARE = 1e-5  # of its margin; a smaller lead is the solver's rounding
_ROUNDS = 30
_RESTARTS = 3
_FIRST_RADIUS = 0.5  # in relative changes


@dataclass(frozen=True)
class Solution:
    """Knobs that grant some preferences, and the hold under which they were found."""

    values: Floats
    margins: Floats  # the least lead of each preference
    hold: Hold


class Approach(NamedTuple):
    """Knobs that come as near as they can to giving each preference its margin."""

    values: Floats
    share: float  # of its margin, that every preference gets; negative if one is reversed or the hold is broken
    prices: Floats  # for each preference, how much it stands in the way


class _Constraints(NamedTuple):
    """Some inequalities around the present knobs: level + slope @ (their change) + slack >= 0."""

    levels: Floats
    slopes: Floats  # inequalities × knobs
    slack: tuple[float, float]  # how much of the missing share, and of the scale's slip, makes up their slack


def granted(space: Space, rows: Floats, values: Floats) -> Flags:
    """For each of `rows`, whether its lead is positive under the knobs `values`."""
    return np.asarray(rows @ space.model.at(values) > TOLERANCE)


def grants_all(space: Space, rows: Floats, values: Floats) -> bool:
    """Whether every one of `rows` is `granted`."""
    return bool(granted(space, rows, values).all())


def margins_for(leads: Floats, spread: float) -> Floats:
    """The lead that each preference should get. One that is granted narrowly already need not be granted by more."""
    margin = max(MARGIN * spread, 1e3 * TOLERANCE)
    return np.where(leads > TOLERANCE, np.clip(leads, margin / 100, margin), margin)


def shortfall(space: Space, rows: Floats, margins: Floats) -> tuple[float, float]:
    """A quick view of `best_effort`, linear and without holds: the margins still missing, and the change's cost."""
    from scipy.optimize import linprog

    missing = 1 - rows @ space.model.at(space.start) / margins
    if not space.names or (missing <= 0).all():
        return float(np.maximum(missing, 0).sum()), 0.0
    slopes = rows @ space.model.slopes(space.start) * space.units / margins[:, None]
    room = np.r_[space.high - space.start, space.start - space.low] / np.tile(space.units, 2)
    either_way = np.hstack([slopes, -slopes])
    least_missing = missing - (np.maximum(either_way, 0) * np.minimum(room, _PENALTY)).sum(axis=1)
    if (least_missing[missing > 0] > 0).all():  # not one of them could be granted, even alone
        return float(least_missing[missing > 0].sum()), 0.0
    bounds = [(0, most) for most in (*room, *[math.inf] * len(rows))]
    costs = np.r_[np.ones(len(room)), np.full(len(rows), _PENALTY)]
    result = linprog(costs, -np.hstack([either_way, np.eye(len(rows))]), -missing, bounds=bounds)
    if result.x is None:
        return float(np.maximum(missing, 0).sum()), 0.0
    return float(result.x[len(room) :].sum()), float(result.x[: len(room)].sum())


def smallest_change(space: Space, rows: Floats) -> Solution | None:
    """The knobs nearest the start that grant all of `rows`, under the strictest hold that allows it, or None."""
    leads = rows @ space.model.at(space.start)
    margins = margins_for(leads, space.spread)
    if (leads > TOLERANCE).all() and space.holds_scale(space.start):  # a threshold that moved may have changed it
        return Solution(space.start, np.minimum(leads, margins), Hold())
    solutions = (under_hold(space, rows, margins, hold) for hold in space.holds(math.inf))
    return next(filter(None, solutions), None)


def under_hold(space: Space, rows: Floats, margins: Floats, hold: Hold) -> Solution | None:
    """The knobs nearest the start that grant all of `rows` under `hold`, by `margins` if that can be had, or None."""
    values, share, _ = _nearest_with_restarts(space, rows, margins, hold)
    if share < _LEAST_SHARE:
        return None
    if share < 1 - 1e-6:  # the widest lead that can be had is at the very limits, so settle for half of it
        margins = margins * share / 2
        values = nearest(space, rows, margins, hold, centre=space.start, first=values).values
    return Solution(values, margins, hold) if grants_all(space, rows, values) else None


def best_effort(space: Space, rows: Floats, *, explain: int = 0) -> tuple[Solution, list[int], list[list[int]]]:
    """Give up one preference of each conflict until the rest can be granted.

    Gives their solution, the preferences kept, and the conflicts, all as indices into `rows`. The first `explain`
    conflicts are cut down until every preference in them is needed.
    """
    kept = list(range(len(rows)))
    conflicts: list[list[int]] = []
    already_granted = granted(space, rows, space.start)
    solution = smallest_change(space, rows)
    while solution is None:
        conflict = _conflict_among(space, rows, kept) or kept
        if len(conflicts) < explain:
            conflict = _cut_down(space, rows, conflict)
        conflicts.append(conflict)
        # The last one stated, of those that the reward does not grant as it is, if there are any.
        given_up = max(conflict, key=lambda index: (not already_granted[index], index))
        kept = [index for index in kept if index != given_up]
        if not kept or not _conflict_among(space, rows, kept):
            solution = smallest_change(space, rows[kept])
    return solution, kept, conflicts


def nearest(
    space: Space, rows: Floats, margins: Floats, hold: Hold, centre: Floats, first: Floats, units: Floats | None = None
) -> Approach:
    """The knobs closest to `centre` that give each row its margin, or else as large a share of it as can be had.

    The search begins at the knobs `first`. Distance is in `units`, by default the space's.
    """
    if units is None:
        units = space.units

    def cost_and_share(values: Floats) -> tuple[float, float]:
        share = float((rows @ space.model.at(values) / margins).min(initial=1.0))
        violation = _hold_violation(space, hold, values)
        distance = float(np.abs((values - centre) / units).sum())
        cost = distance + _PENALTY * (max(0.0, 1 - 1e-4 - share) + 100 * violation)
        return cost, -1.0 if violation else share

    best_cost, share = cost_and_share(first)
    best = Approach(first, share, (~granted(space, rows, first)).astype(np.float64))
    values = first
    # Of the trust region. Where a linear view holds only nearby, it starts small and grows while the goal is outside.
    radius = _FIRST_RADIUS if space.is_curved else math.inf
    shrinks_from = 3
    rounds = _ROUNDS if space.names else 0
    for turn in range(rounds):
        proposed = _linear_step(space, rows / margins[:, None], hold, centre, values, radius, units)
        if proposed is None:
            break
        cost, share = cost_and_share(proposed.values)
        cost = cost + 1e-9 * turn - 1e-6  # a tie goes to the earliest round, but to any round before `first`
        if cost < best_cost:
            best_cost = cost
            best = proposed._replace(share=share)
        step_size = float(np.abs((proposed.values - values) / units).max())
        as_foreseen = abs(share - proposed.share) < 1e-7 and (space.model.degree == 1 or share >= 1 - 1e-7)
        if as_foreseen or step_size < 1e-7:
            break
        values = proposed.values
        if space.is_curved and proposed.share < 1 - 1e-7 and step_size > 0.99 * radius and turn < _ROUNDS / 3:
            radius *= 2
            shrinks_from = turn + 3
        elif turn >= shrinks_from:
            radius = min(radius, step_size) / 2
    return best._replace(share=1.0) if best.share > 1 - 2e-4 else best


def _conflict_among(space: Space, rows: Floats, indices: list[int]) -> list[int]:
    """Some of the preferences `indices` that can't be granted together under any hold. Empty if all can."""
    margins = np.full(len(indices), MARGIN * space.spread)
    _, share, prices = _nearest_with_restarts(space, rows[indices], margins, Hold(tiers=False, scale=math.inf))
    if share >= _LEAST_SHARE:
        return []
    in_the_way = [index for index, price in zip(indices, prices, strict=True) if price > 1e-6 * prices.max()]
    return in_the_way or indices


def _cut_down(space: Space, rows: Floats, conflict: list[int]) -> list[int]:
    """`conflict` without each preference in turn that the others conflict without."""
    needed = conflict
    for candidate in conflict:
        others = [index for index in needed if index != candidate]
        if others and _conflict_among(space, rows, others):
            needed = others
    return needed


def _nearest_with_restarts(space: Space, rows: Floats, margins: Floats, hold: Hold) -> Approach:
    """`nearest` to the start.

    With products of knobs it can stall where both are zero. So under the loosest hold it starts afresh a few times.
    In a space with far starts, it tries the best of those under any hold.
    """
    from_start = nearest(space, rows, margins, hold, centre=space.start, first=space.start)
    if from_start.share >= _LEAST_SHARE:
        return from_start
    firsts = sorted(space.far_starts(), key=lambda values: -(rows @ space.model.at(values) / margins).min(initial=1))
    if not firsts and space.model.degree > 1 and hold.scale > 1 and not hold.tiers:
        moves = np.random.default_rng(0).uniform(-0.9, 1, (_RESTARTS, len(space.start)))
        firsts = list(np.clip(space.start + space.units * moves, space.low, space.high))
    else:
        del firsts[1:]
    for first in firsts:
        afresh = nearest(space, rows, margins, hold, centre=space.start, first=first)
        if afresh.share >= _LEAST_SHARE:
            return afresh
    return from_start


def _hold_violation(space: Space, hold: Hold, values: Floats) -> float:
    """How far `values` break the hold, beyond a millionth in the tiers' order and a thousandth in the scale."""
    tier_drop = max(0.0, -space.rises(values).min(initial=0.0) - 1e-6) if hold.tiers else 0.0
    if not space.start_scale or hold.scale == math.inf:
        return tier_drop
    ratio = space.scale_ratio(values)
    return max(tier_drop, ratio - hold.scale - 1e-3, 1 / hold.scale - ratio - 1e-3)


def _linear_step(
    space: Space, rows: Floats, hold: Hold, centre: Floats, values: Floats, radius: float, units: Floats
) -> Approach | None:
    """Solve the problem as it is in a linear view from `values`, within `radius` of them. None if the solver fails.

    `rows` are divided by their margins, so each lead should be 1. The share is the one that the linear view foresees.
    No variable is negative. They are how far each knob is above `centre`, how far each is below it, the share of the
    margins that is missing, and the scale's slip.
    """
    from scipy.optimize import linprog

    space.programs += 1
    stride = (space.start_scale or space.spread) / space.effects  # of each knob, so that all variables do about as much
    constraints = _constraints(space, rows, hold, values)
    levels_at_centre = np.concatenate([levels + slopes @ (centre - values) for levels, slopes, _ in constraints])
    slopes_by_variable = np.vstack(
        [
            np.hstack([slopes * stride, -slopes * stride, np.tile(slack, (len(slopes), 1))])
            for _, slopes, slack in constraints
        ]
    )
    low = (np.maximum(space.low, values - radius * units) - centre) / stride
    high = (np.minimum(space.high, values + radius * units) - centre) / stride
    bounds = np.maximum(0, np.column_stack([np.r_[low, -high, 0, 0], np.r_[high, -low, np.inf, np.inf]]))
    knob_costs = np.clip(stride / units, 1e-3, 1e4)
    costs = np.r_[knob_costs, knob_costs, _PENALTY, 100 * _PENALTY]
    result = linprog(costs, -slopes_by_variable, levels_at_centre, bounds=bounds)
    if result.x is None:
        return None
    above, below = result.x[: len(values)], result.x[len(values) : -2]
    missing_share = float(result.x[-2])
    return Approach(
        values=np.clip(centre + (above - below) * stride, space.low, space.high),
        share=1 - missing_share,
        prices=-np.asarray(result["ineqlin"].marginals[: len(rows)]),
    )


def _constraints(space: Space, rows: Floats, hold: Hold, values: Floats) -> list[_Constraints]:
    """Around `values`: first that each lead is at least 1, then that what is held stays."""
    constraints = [_Constraints(rows @ space.model.at(values) - 1, rows @ space.model.slopes(values), slack=(1, 0))]
    if hold.tiers:
        constraints.append(_Constraints(space.rises(values), space.stairs, slack=(0, 0)))
    if space.start_scale and hold.scale < math.inf:
        ratio = space.scale_ratio(values)
        slope = space.scale_gradient(values) / space.start_scale
        room = np.array([ratio - 1 / hold.scale, hold.scale - ratio])
        constraints.append(_Constraints(room, np.array([slope, -slope]), slack=(0, 1)))
    return constraints
