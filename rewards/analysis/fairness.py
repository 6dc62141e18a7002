"""Means with intervals, for comparing two kinds of episode."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from rewards.core.arrays import Floats, Ints


class Estimate(NamedTuple):
    n: int
    mean: float
    low: float | None  # a 95% interval; None with fewer than two clusters
    high: float | None


def estimate(values: Floats, clusters: Ints) -> Estimate | None:
    """The mean of the values that are present, with a t interval that is robust to clusters.

    Completions of one prompt resemble each other, so counting them as independent would make the interval too
    narrow. With every value in a cluster of its own, this is the ordinary interval.
    """
    from scipy.special import stdtrit

    known = np.isfinite(values)
    if not known.any():
        return None
    count, mean = int(known.sum()), float(values[known].mean())
    residuals = pd.Series(values[known] - mean).groupby(clusters[known]).sum().to_numpy()
    size = len(residuals)
    if size < 2:
        return Estimate(count, mean, None, None)
    reach = float(stdtrit(size - 1, 0.975) * np.sqrt(size / (size - 1) * (residuals**2).sum()) / count)
    return Estimate(count, mean, mean - reach, mean + reach)
