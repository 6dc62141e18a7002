"""Fit to an outcome: get close by descent, mend what drifted, and keep the result only if it is a gain."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np

from rewards.analysis.fit import order
from rewards.analysis.fit.descent import follow
from rewards.analysis.fit.space import SCALE_SLACK, Hold, Space
from rewards.analysis.ranking import alignment, ranks
from rewards.core.formula.arrays import Flags, Floats

FEW = 40  # up to this many episodes, an order that can be had exactly is
_WORTH_CHANGING = 0.002  # the least gain in alignment, short of a perfect one, for which knobs move
_GOOD_ENOUGH = 0.99  # an alignment at which no other start is tried
WORTH_LOOSENING = 0.05  # the alignment that a hold must cost before it is let go
LOOSEST_SCALE = 2.0
_ANY_SCALE = 1000.0


@dataclass(frozen=True)
class OutcomeProblem:
    """Find knobs in `space` under which the returns of some episodes follow their outcomes."""

    space: Space
    matrix: Floats  # episodes × features
    outcome: Floats  # for each episode
    rows: Floats  # preferences that must be granted meanwhile
    granting: order.Solution  # the smallest change that grants them

    def returns(self, values: Floats) -> Floats:
        """Each episode's return under the knobs `values`."""
        return self.matrix @ self.space.model.at(values)

    def alignment(self, values: Floats) -> float:
        """Tau-b between those returns and the outcome; 0 if either is all ties."""
        return alignment(self.returns(values), self.outcome) or 0.0

    def without(self, episodes: Flags) -> OutcomeProblem:
        """The same problem on the other episodes."""
        return replace(self, matrix=self.matrix[~episodes], outcome=self.outcome[~episodes])

    def best(self) -> tuple[Hold, Floats]:
        """The strictest hold that does not cost much alignment, and the knobs fitted under it."""
        hold = self.granting.hold
        values = self.solve(hold)
        # With few episodes `_exact` lets the scale go altogether, but a curved space seldom has an exact order.
        loosest = _ANY_SCALE if self.space.is_curved and len(self.matrix) <= FEW else LOOSEST_SCALE
        for looser in self.space.holds(loosest, values):
            needed = self.alignment(values) + WORTH_LOOSENING
            if needed < 1 and looser.scale >= hold.scale and looser != hold and not self.space.is_spent():
                looser_values = self.solve(looser)
                if self.alignment(looser_values) > needed:
                    hold, values = looser, looser_values
        return hold, values

    def solve(self, hold: Hold) -> Floats:
        """The knobs fitted under one hold, or those of `granting` if the fit gains next to nothing on them."""
        unfitted = self.granting.values
        already = self.alignment(unfitted)
        if already >= 1:
            return unfitted
        values = self._better(unfitted, self._descended(unfitted, hold), hold)
        is_worth_more = self.alignment(values) < _GOOD_ENOUGH and not self.space.is_spent()
        if is_worth_more and (far_starts := self.space.far_starts()):
            first = max(far_starts, key=self.alignment)
            for rough in (self._descended(first, hold), first):
                values = self._better(values, rough, hold)
        return self._exact(values) if len(self.matrix) <= FEW else values

    def _descended(self, first: Floats, hold: Hold) -> Floats:
        return follow(self.space, self.matrix, self.outcome, hold, self.rows, replace(self.granting, values=first))

    def _better(self, best: Floats, rough: Floats, hold: Hold) -> Floats:
        """`rough` once it is mended, if that gains enough on `best`. Else `best`."""
        values, share, _ = self._mended(rough, hold)
        if share <= 0 or self.alignment(values) <= min(self.alignment(best) + _WORTH_CHANGING, 1 - 1e-9):
            return best
        return values

    def _mended(self, rough: Floats, hold: Hold) -> order.Approach:
        """The margins and the scale may drift in a descent. Mend them, preferably with knobs that have moved anyway."""
        space = self.space
        leave_alone = (rough == space.start) | (rough == 0)
        units = np.where(leave_alone, 0.01, 1.0) * space.spread / space.spreads
        near = Hold(hold.tiers, max(hold.scale, SCALE_SLACK))
        return order.nearest(space, self.rows, self.granting.margins, near, centre=rough, first=rough, units=units)

    def _exact(self, values: Floats) -> Floats:
        """The smallest change that puts every pair in order, if `values` don't and there is one. Else `values`."""
        rank = ranks(self.outcome)
        levels = [self.matrix[rank == level] for level in np.unique(rank)]
        neighbours = np.array([better - worse for pair in pairwise(levels) for better, worse in product(*pair)])
        if order.grants_all(self.space, neighbours, values):
            return values
        exact = order.smallest_change(self.space, np.vstack([self.rows, neighbours]))
        if exact is not None and (exact.hold.scale == 1 or self.space.anchored):
            return exact.values
        return values
