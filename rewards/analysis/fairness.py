"""Means with intervals, for comparing two kinds of episode."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from rewards.core.formula.arrays import Flags, Floats, Ints


class MeanInterval(NamedTuple):
    n: int
    mean: float
    low: float | None  # a 95% interval; None with fewer than two clusters
    high: float | None


def estimate(values: Floats, clusters: Ints) -> MeanInterval | None:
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
        return MeanInterval(count, mean, None, None)
    reach = float(stdtrit(size - 1, 0.975) * np.sqrt(size / (size - 1) * (residuals**2).sum()) / count)
    return MeanInterval(count, mean, mean - reach, mean + reach)


def difference(values: Floats, first: Flags, clusters: Ints) -> MeanInterval:
    """The mean where `first` holds minus the mean of the rest. Each side needs a value, and none may be missing.

    A cluster may hold both kinds. The degrees of freedom are those of the side with fewer clusters, which errs wide.
    """
    from scipy.special import stdtrit

    gap = float(values[first].mean() - values[~first].mean())
    sizes = [len(np.unique(clusters[side])) for side in (first, ~first)]
    if min(sizes) < 2:
        return MeanInterval(len(values), gap, None, None)
    pulls = np.empty(len(values))
    for side, sign, size in zip((first, ~first), (1, -1), sizes, strict=True):
        pulls[side] = sign * (values[side] - values[side].mean()) / side.sum() * np.sqrt(size / (size - 1))
    by_cluster = pd.Series(pulls).groupby(clusters).sum().to_numpy()
    reach = float(stdtrit(min(sizes) - 1, 0.975) * np.sqrt((by_cluster**2).sum()))
    return MeanInterval(len(values), gap, gap - reach, gap + reach)
