"""Rank episodes, and measure how well one ordering follows another."""

import numpy as np
from numpy.typing import ArrayLike

from rewards.core.arrays import Ints
from rewards.core.tiers import TOLERANCE


def ranks(values: ArrayLike) -> Ints:
    """1 for the largest. Values within 1e-9 of their neighbour share the better rank."""
    numbers = np.asarray(values, dtype=np.float64)
    order = np.argsort(-numbers, kind="stable")
    apart = np.diff(numbers[order], prepend=np.inf) < -TOLERANCE
    result = np.empty_like(order)
    result[order] = np.maximum.accumulate(np.where(apart, np.arange(1, len(order) + 1), 0))
    return result


def alignment(returns: ArrayLike, outcomes: ArrayLike) -> float | None:
    """Kendall's tau-b, (P - Q) / sqrt((P + Q + X0)(P + Q + Y0)), over the episodes that have an outcome.

    This is the Trajectory Alignment Coefficient (Muslimani et al. 2025) with the outcome as the preference.
    None when either side is all ties.
    """
    from scipy.stats import kendalltau

    paid, wanted = np.asarray(returns, dtype=np.float64), np.asarray(outcomes, dtype=np.float64)
    known = np.isfinite(wanted)
    sides = ranks(paid[known]), ranks(wanted[known])
    if any(len(np.unique(side)) < 2 for side in sides):
        return None
    return float(kendalltau(*sides, variant="b").statistic)
