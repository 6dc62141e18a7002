"""Means with intervals, for comparing two kinds of episode."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.run.run import Run


class MeanInterval(NamedTuple):
    """A mean of `n` values, or a difference of two means, with its 95% interval."""

    n: int
    mean: float
    low: float | None  # None with fewer than two clusters
    high: float | None


def estimate(values: Floats, clusters: Ints) -> MeanInterval | None:
    """The mean of the values that are present, with a t interval that is robust to clusters. None if none is.

    With G clusters and n values, the standard error is sqrt(G / (G - 1) · Σ r²) / n, where r is a cluster's sum of
    residuals. Completions of one prompt resemble each other, so counting them as independent would make the interval
    too narrow. With every value in a cluster of its own, this is the ordinary interval.
    """
    known = np.isfinite(values)
    if not known.any():
        return None
    count = int(known.sum())
    mean = float(values[known].mean())
    residuals = _cluster_sums(values[known] - mean, clusters[known])
    cluster_count = len(residuals)
    if cluster_count < 2:
        return MeanInterval(count, mean, None, None)
    squares = cluster_count / (cluster_count - 1) * (residuals**2).sum()
    half_width = float(critical_t(cluster_count - 1) * np.sqrt(squares) / count)
    return MeanInterval(count, mean, mean - half_width, mean + half_width)


def difference(values: Floats, first: Flags, clusters: Ints) -> MeanInterval:
    """The mean where `first` holds minus the mean of the rest. Each side needs a value, and none may be missing.

    A cluster may hold both kinds. The degrees of freedom are those of the side with fewer clusters, which errs wide.
    """
    sides = first, ~first
    lead = float(values[first].mean() - values[~first].mean())
    cluster_counts = [len(np.unique(clusters[side])) for side in sides]
    if min(cluster_counts) < 2:
        return MeanInterval(len(values), lead, None, None)
    # What each value's residual adds to the difference, corrected for a small number of clusters.
    influences = np.empty(len(values))
    for side, sign, count in zip(sides, (1, -1), cluster_counts, strict=True):
        residuals = values[side] - values[side].mean()
        influences[side] = sign * residuals / side.sum() * np.sqrt(count / (count - 1))
    standard_error = np.sqrt((_cluster_sums(influences, clusters) ** 2).sum())
    half_width = float(critical_t(min(cluster_counts) - 1) * standard_error)
    return MeanInterval(len(values), lead, lead - half_width, lead + half_width)


def clusters_of(run: Run) -> Ints:
    """For each episode, a number that it shares with those that are not independent of it.

    The completions of one prompt belong together, and so do the agents of one episode.
    """
    episodes = np.arange(run.layout.count)
    if "agent" in run.keys:
        episodes = run.index.get_level_values("episode").factorize()[0]
    if run.groups is None:
        return episodes
    group_of, _ = run.groups
    return np.where(group_of < 0, -1 - episodes, group_of)


def critical_t(degrees_of_freedom: Floats | Ints | int) -> Floats:
    """How many standard errors a 95% interval reaches to either side: Student's t."""
    from scipy.special import stdtrit

    return np.asarray(stdtrit(degrees_of_freedom, 0.975), dtype=np.float64)


def _cluster_sums(values: Floats, clusters: Ints) -> Floats:
    return np.asarray(pd.Series(values).groupby(clusters).sum())
