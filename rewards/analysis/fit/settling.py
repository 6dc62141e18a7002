"""Solve for the knobs of one `Space`: grant the wishes, follow the outcome, and round."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rewards.analysis.fit import order
from rewards.analysis.fit.outcome import FEW, OutcomeProblem
from rewards.analysis.fit.preferences import Preference, is_circle
from rewards.analysis.fit.space import Hold, Space
from rewards.core.formula.arrays import Floats


@dataclass(frozen=True)
class Settled:
    """The `values` found in a `space`. Wishes are indices into the rows that were solved for."""

    space: Space
    values: Floats
    kept: list[int]  # the wishes that are granted
    conflicts: list[list[int]]
    hold: Hold
    problem: OutcomeProblem | None  # if there was an outcome

    @property
    def knobs(self) -> dict[str, float]:
        """The knobs that moved, the one that changes returns most first."""
        return {name: after for name, (_, after) in changes_of(self.space, self.values).items()}

    def could_grant_more(self, wishes: Sequence[Preference]) -> bool:
        """Whether one of `wishes` was given up that another reward might grant, as none can in a circle."""
        return not all(is_circle([wishes[index] for index in conflict]) for conflict in self.conflicts)


def settle(space: Space, rows: Floats, matrix: Floats, outcome: Floats | None, *, explain: int = 0) -> Settled:
    """Knobs that grant the wishes `rows`, and under which the episodes of `matrix` then follow `outcome`, if any.

    The first `explain` conflicts are cut down until every wish in them is needed.
    """
    granting, kept, conflicts = order.best_effort(space, rows, explain=explain)
    rows = rows[kept]
    if outcome is None:
        values = _pruned(space, rows, granting) if space.is_curved else granting.values
        values = rounded(space, values, lambda values: order.grants_all(space, rows, values))
        return Settled(space, values, kept, conflicts, granting.hold, None)

    if not space.holds_scale(space.start) and order.grants_all(space, rows, space.start):
        # A threshold has changed the scale. To mend that with one weight would spoil the order that it was moved for.
        evenly = space.rescaled(space.start)
        if space.holds_scale(evenly) and order.grants_all(space, rows, evenly):
            margins = np.minimum(granting.margins, rows @ space.model.at(evenly))
            granting = replace(granting, values=evenly, margins=margins)
    problem = OutcomeProblem(space, matrix, outcome, rows, granting)
    hold, unrounded = problem.best()
    least_alignment = problem.alignment(unrounded)
    if len(matrix) > FEW:  # with many episodes, rounding may cost a little
        least_alignment = max(least_alignment - 0.001, problem.alignment(granting.values))

    def still_good(values: Floats) -> bool:
        return order.grants_all(space, rows, values) and problem.alignment(values) >= least_alignment

    return Settled(space, rounded(space, unrounded, still_good), kept, conflicts, hold, problem)


def _pruned(space: Space, rows: Floats, granting: order.Solution) -> Floats:
    """A local search leaves needless moves behind. Take back each that half the margins and the hold can do without."""
    values, hold = granting.values, granting.hold
    least_first = np.argsort(np.abs(values - space.start) * space.spreads).tolist()
    for knobs in (np.flatnonzero(~space.is_weight).tolist(), *([knob] for knob in least_first)):
        fewer = values.copy()
        fewer[knobs] = space.start[knobs]
        if (fewer != values).any() and (rows @ space.model.at(fewer) >= granting.margins / 2).all():
            keeps_tiers = not hold.tiers or (space.rises(fewer) >= -1e-6).all()
            if keeps_tiers and (hold.scale > 1 or space.holds_scale(fewer)):
                values = fewer
    return values


def rounded(space: Space, values: Floats, still_good: Callable[[Floats], bool]) -> Floats:
    """`values` with as few digits as are still good. A knob that is all but at zero, or at its start, is put there."""
    for digits in (3, 4, 6, 9):
        negligible = 10.0**-digits * space.units
        short = np.array([float(f"{value:.{digits}g}") for value in values])
        short = np.where(np.abs(values) < negligible**2 / space.units, 0.0, short)
        short = np.where(np.abs(values - space.start) < negligible, space.start, short)
        short = np.clip(short, space.low, space.high)
        if still_good(short):
            return np.asarray(short)
    return values


def changes_of(space: Space, values: Floats) -> dict[str, tuple[float, float]]:
    """Each knob that moved, from and to. The first is the one whose move changes returns most."""
    impact = np.abs(values - space.start) * space.spreads
    moved = sorted(np.flatnonzero(values != space.start), key=lambda knob: -impact[knob])
    return {space.names[knob]: (float(space.start[knob]), float(values[knob])) for knob in moved}
