"""The points of a chart along training, and exact means at each that cost little on every slider move."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rewards.analysis.label_sets import LabelSets
from rewards.analysis.over_training.order import TrainingOrder
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.run.probes import probe_flags
from rewards.core.run.run import Run

MOST_POINTS = 200  # of one track
FEW_PLACES = 20  # up to here, each place is a point, however few its episodes
LEAST_EPISODES = 5  # for each point on average, where there are more places


class Track(NamedTuple):
    """The points of one training run in one split, which are joined by a line."""

    run: str
    split: str  # "training" or "evaluation"
    points: slice


@dataclass(frozen=True, eq=False)
class TrainingPoints:
    """Episodes by point. Neighbouring places share a point where there are many."""

    sets: LabelSets  # its `means` and `feature_means` have a row for each point
    first: Floats  # for each point, the first and the last place in it
    last: Floats
    at: Floats  # the mean place of its episodes
    tracks: list[Track]
    left_out: int  # episodes that would count, but have no place


def training_points(run: Run, order: TrainingOrder, chosen: Flags | None = None) -> TrainingPoints:
    """The points of the `chosen` episodes; by default of all that count, and then it is cached on the run.

    The share of episodes for which some `flags` hold is `points.sets.means(flags)`, drawn over `points.at`.
    """
    if chosen is not None:
        return _points(order, chosen & ~probe_flags(run), are_means=bool(run.lines))
    return run.cached(
        ("training points", order),
        lambda: _points(order, counted_rows(run), are_means=bool(run.lines)),
        lambda points: points.sets.codes.nbytes,
    )


def counted_rows(run: Run) -> Flags:
    """The episodes that are ranked, less Hunt's probes, or every picked iteration."""
    return run.picked if run.lines else run.ranked & ~probe_flags(run)


def track_rows(order: TrainingOrder, chosen: Flags) -> list[tuple[str, str, Ints]]:
    """Each training run and split, with the positions of its episodes in the order of training."""
    placed = np.flatnonzero(chosen & np.isfinite(order.at))
    keys = 2 * order.line[placed] + order.evaluated[placed]
    sorting = np.lexsort((order.at[placed], keys))
    found, starts = np.unique(keys[sorting], return_index=True)
    return [
        (order.lines[key // 2], "evaluation" if key % 2 else "training", rows)
        for key, rows in zip(found.tolist(), np.split(placed[sorting], starts[1:]), strict=False)
    ]


def stretches(places: Floats, most: int) -> Ints:
    """Sorted places in at most `most` stretches of about as many each, numbered from 0. A place is never divided.

    >>> stretches(np.array([1, 1, 2, 3, 4, 4]), 2).tolist()
    [0, 0, 0, 1, 1, 1]
    """
    _, starts, codes = np.unique(places, return_index=True, return_inverse=True)
    if len(starts) <= most:
        return codes
    return np.unique(starts * most // len(places), return_inverse=True)[1][codes]


def _points(order: TrainingOrder, chosen: Flags, *, are_means: bool) -> TrainingPoints:
    codes = np.full(len(chosen), -1)
    tracks: list[Track] = []
    first: list[float] = []
    last: list[float] = []
    for name, split, rows in track_rows(order, chosen):
        places = order.at[rows]
        most = MOST_POINTS if are_means or order.names else max(FEW_PLACES, len(rows) // LEAST_EPISODES)
        stretch = stretches(places, min(most, MOST_POINTS))
        codes[rows] = len(first) + stretch
        starts = np.flatnonzero(np.diff(stretch, prepend=-1))
        tracks.append(Track(name, split, slice(len(first), len(first) + len(starts))))
        first += places[starts].tolist()
        last += np.maximum.reduceat(places, starts).tolist()
    sizes = np.bincount(codes[codes >= 0], minlength=len(first))
    sets = LabelSets([str(index) for index in range(len(first))], np.where(codes < 0, len(first), codes), sizes)
    at = np.where(np.equal(first, last), first, sets.means(order.at))
    return TrainingPoints(sets, np.array(first), np.array(last), at, tracks, int(chosen.sum() - sizes.sum()))
