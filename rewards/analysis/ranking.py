"""Rank episodes, and measure how well one ordering follows another."""

import numpy as np
from numpy.typing import ArrayLike

from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.scoring.scoring import Scores

MOST_COMPARED = 2000  # up to here, comparing every pair takes less time than importing scipy.stats


def ranks(values: ArrayLike) -> Ints:
    """1 for the largest. Values within 1e-9 of their neighbour share the better rank."""
    numbers = np.asarray(values, dtype=np.float64)
    return _ranks(numbers, np.argsort(-numbers, kind="stable"))


def standing(scores: Scores) -> tuple[Ints, Ints]:
    """The episodes' positions, best paid first, and each one's rank."""

    def compute() -> tuple[Ints, Ints]:
        returns = np.asarray(scores.returns, dtype=np.float64)
        order = np.argsort(-returns, kind="stable")
        return order, _ranks(returns, order)

    key = "standing", scores.matrix_key, scores.coefficients.tobytes()
    return scores.run.cached(key, compute, lambda it: 2 * it[0].nbytes)


def _ranks(numbers: Floats, order: Ints) -> Ints:
    apart = np.diff(numbers[order], prepend=np.inf) < -TOLERANCE
    result = np.empty_like(order)
    result[order] = np.maximum.accumulate(np.where(apart, np.arange(1, len(order) + 1), 0))
    return result


def alignment(returns: ArrayLike, outcomes: ArrayLike) -> float | None:
    """Kendall's tau-b, (P - Q) / sqrt((P + Q + X0)(P + Q + Y0)), over the episodes that have an outcome.

    This is the Trajectory Alignment Coefficient (Muslimani et al. 2025) with the outcome as the preference.
    None when either side is all ties.
    """
    paid, wanted = np.asarray(returns, dtype=np.float64), np.asarray(outcomes, dtype=np.float64)
    known = np.isfinite(wanted)
    sides = ranks(paid[known]), ranks(wanted[known])
    if any(len(np.unique(side)) < 2 for side in sides):
        return None
    if known.sum() <= MOST_COMPARED:
        return round(float(concordance(*sides).mean()), 14)
    from scipy.stats import kendalltau

    return float(kendalltau(*sides, variant="b").statistic)


def concordance(first: Ints, second: Ints) -> Floats:
    """How well two rankings agree on each item. The mean is tau-b, and twice its standard error is tau-b's.

    It compares every pair, so it is for at most `MOST_COMPARED` items. All 0 if either ranking is all ties.
    """
    x, y = (np.sign(it[:, None] - it) for it in (first.astype(np.int16), second.astype(np.int16)))
    untied = np.array([np.count_nonzero(it, axis=1) for it in (x, y)], dtype=np.float64)
    if not untied.any(axis=1).all():
        return np.zeros(len(first))
    usual = untied.mean(axis=1)
    agreeing = (x * y).sum(axis=1) / np.sqrt(usual.prod())
    # An item with many ties takes as much from the denominator as it fails to add to the numerator.
    return np.asarray(agreeing + agreeing.mean() * (1 - (untied / usual[:, None]).mean(axis=0)))
