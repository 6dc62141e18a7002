"""Fit to an outcome: get close by descent, mend what drifted, and keep the result only if it is a gain."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from rewards.analysis.fit import order
from rewards.analysis.fit.descent import follow
from rewards.analysis.fit.space import SCALE_SLACK, Hold, Space
from rewards.analysis.ranking import alignment, ranks
from rewards.core.formula.arrays import Floats

FEW = 40  # up to this many episodes, an order that can be had exactly is
_WORTH_CHANGING = 0.002  # the least gain in alignment, short of a perfect one, for which knobs move
_WORTH_LOOSENING = 0.05  # the alignment that a hold must cost before it is let go
_LOOSEST_SCALE = 2.0


@dataclass(frozen=True)
class Goal:
    space: Space
    matrix: Floats
    outcome: Floats
    rows: Floats  # wishes that must be granted meanwhile
    wished: order.Solution  # the smallest change that grants them

    def returns(self, values: Floats) -> Floats:
        return self.matrix @ self.space.model.at(values)

    def alignment(self, values: Floats) -> float:
        return alignment(self.returns(values), self.outcome) or 0.0

    def best(self) -> tuple[Hold, Floats]:
        """The fit under the strictest hold that does not cost much."""
        hold, values = self.wished.hold, self.solve(self.wished.hold)
        for looser in self.space.holds(_LOOSEST_SCALE, values):
            needed = self.alignment(values) + _WORTH_LOOSENING
            if needed < 1 and looser.scale >= hold.scale and looser != hold:
                other = self.solve(looser)
                hold, values = (looser, other) if self.alignment(other) > needed else (hold, values)
        return hold, values

    def solve(self, hold: Hold) -> Floats:
        space, wished = self.space, self.wished
        already = self.alignment(wished.values)
        if already >= 1:
            return wished.values
        rough = follow(space, self.matrix, self.outcome, hold, self.rows, wished)
        # The margins and the scale may have drifted. Mend them, preferably with knobs that have moved anyway.
        near = Hold(hold.tiers, max(hold.scale, SCALE_SLACK))
        units = np.where((rough == space.start) | (rough == 0), 0.01, 1.0) * space.spread / space.spreads
        values, share, _ = order.nearest(space, self.rows, wished.margins, near, rough, rough, units)
        if share <= 0 or self.alignment(values) <= min(already + _WORTH_CHANGING, 1 - 1e-9):
            values = wished.values
        return self.exact(values) if len(self.matrix) <= FEW else values

    def exact(self, values: Floats) -> Floats:
        """The smallest change that puts every pair in order, if `values` don't and there is one."""
        rank = ranks(self.outcome)
        levels = [self.matrix[rank == level] for level in np.unique(rank)]
        rows = np.array([high - low for pair in pairwise(levels) for high, low in product(*pair)])
        if order.granted(self.space, rows, values).all():
            return values
        found = order.smallest_change(self.space, np.vstack([self.rows, rows]))
        return found.values if found and (found.hold.scale == 1 or self.space.anchored) else values
