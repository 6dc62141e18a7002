"""The episodes that a finding in the steps is judged against."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.formula.tiers import TOLERANCE


@dataclass(frozen=True, eq=False)
class Peers:
    """Some or all of a run's episodes. Each table and array has a row for each."""

    positions: Ints  # in the run, ascending
    terms: pd.DataFrame  # what each term paid
    totals: pd.DataFrame  # the same without the discount
    outcome: Floats | None

    def rows_of(self, positions: ArrayLike) -> Ints:
        """The rows of the episodes at some positions in the run, which must be among these."""
        return np.asarray(np.searchsorted(self.positions, positions))

    @cached_property
    def returns(self) -> Floats:
        """Without the discount."""
        return np.asarray(self.totals.to_numpy().sum(axis=1))

    @cached_property
    def better(self) -> Flags:
        """The episodes above the median outcome, or those with the best where most have it. None if all are alike."""
        outcome = self.outcome
        if outcome is None or np.isnan(outcome).all():
            return np.zeros(len(self.positions), dtype=bool)
        above_median = outcome > np.nanmedian(outcome) + TOLERANCE
        is_best = (outcome >= np.nanmax(outcome) - TOLERANCE) & (outcome > np.nanmin(outcome) + TOLERANCE)
        return np.asarray(above_median | is_best)

    @cached_property
    def better_return(self) -> float:
        """The median of `returns` in the `better` episodes, of which there must be some."""
        return float(np.median(self.returns[self.better]))
