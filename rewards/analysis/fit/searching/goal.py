"""What a search is after, on the episodes that it sees, and how near some returns come to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rewards.analysis.fit.descent import ordered_pairs
from rewards.analysis.fit.outcome import FEW
from rewards.analysis.fit.preferences import Preference, differences
from rewards.analysis.ranking import ranks
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.formula.tiers import TOLERANCE

REACHED = 0.99  # of `in_order`, on more than a few episodes
_MOST_PAIRS = 20_000


@dataclass(frozen=True)
class Goal:
    """Some `wishes`, and then an `outcome` for each episode, which is NaN for one that doesn't count."""

    wishes: Sequence[Preference]
    outcome: Floats | None
    # On a sample, wishes × features: what the whole run adds to each wish's row. None if the sample has it all.
    corrections: Floats | None = None

    def without(self, episodes: Flags) -> Goal:
        """The same goal, with the outcomes of some episodes hidden."""
        assert self.outcome is not None
        return replace(self, outcome=np.where(episodes, np.nan, self.outcome))

    @cached_property
    def known(self) -> Ints:
        """The episodes that have an outcome."""
        return np.zeros(0, dtype=np.intp) if self.outcome is None else np.flatnonzero(np.isfinite(self.outcome))

    @cached_property
    def places(self) -> Floats:
        """The rank of each of those in the outcome, from 0 for the worst."""
        assert self.outcome is not None
        return np.asarray(ranks(-self.outcome[self.known]) - 1, np.float64)

    def rows(self, matrix: Floats) -> Floats:
        """For each wish, its better side's mean row of `matrix` less its worse side's."""
        rows = differences(self.wishes, matrix)
        return rows if self.corrections is None else rows + self.corrections

    def in_order(self, returns: Floats) -> float:
        """Among pairs of episodes with different outcomes, the share in order less the share reversed (Somers' D).

        Unlike tau-b, it can be 1 whatever ties the outcome has. It is 1 if there is no such pair.
        """
        better, worse = self._pairs
        if not len(better):
            return 1.0
        leads = returns.take(better) - returns.take(worse)
        return (np.count_nonzero(leads > TOLERANCE) - np.count_nonzero(leads < -TOLERANCE)) / len(leads)

    def is_followed(self, returns: Floats) -> bool:
        """Whether `returns` follow the outcome well enough to search no further."""
        return self.in_order(returns) >= (1 if len(self.known) <= FEW else REACHED)

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints]:
        if self.outcome is None or not len(self.known):
            return self.known, self.known
        better, worse = ordered_pairs(self.outcome[self.known], _MOST_PAIRS)
        return self.known[better], self.known[worse]
