"""How far a live knob can move before the order of policies changes, and which policy wins over two knobs."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from numpy.polynomial import polynomial

from rewards.analysis.label_sets import LabelSets, label_sets
from rewards.analysis.live import Polynomials, live_knobs
from rewards.analysis.ranking import ranks
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores

MOST_POLICIES = 200
TIE = -1


@dataclass(frozen=True)
class Edge:
    """Past the value `at`, `rises` is paid more than `falls`."""

    at: float
    rises: str
    falls: str


@dataclass(frozen=True)
class Holds:
    """The ends of the range of one knob. None where the order holds all the way."""

    low: Edge | None
    high: Edge | None


def policies(run: Run) -> LabelSets | None:
    """By the label `policy`, or else by file where several were opened as one. None unless there are two."""
    found = (label_sets(run, label) for label in ("policy", "file") if label in run.labels)
    return next((sets for sets in found if len(sets.names) > 1), None)


def order_ranges(scores: Scores) -> dict[str, Holds]:
    """For each live knob, moved alone: where no policy is overtaken by one that it now outranks.

    Policies that are tied now may come apart either way. Empty for a run without policies.
    """
    found = policies(scores.run)
    if found is None or len(found.names) > MOST_POLICIES:
        return {}
    means = found.feature_means(scores)
    rank = ranks(means @ scores.coefficients)
    levels = [np.flatnonzero(rank == level).tolist() for level in np.unique(rank)]
    neighbours = [pair for above, below in pairwise(levels) for pair in product(above, below)]
    if not neighbours:
        return {}
    upper, lower = np.array(neighbours).T
    names = live_knobs(scores)
    model, result = Polynomials(scores, names), {}
    for index, name in enumerate(names):
        paid = means @ model.along(index)
        gaps = paid[upper] - paid[lower]
        gaps[np.abs(gaps) <= 1e-12 * np.abs(paid).max(axis=0)] = 0.0  # rounding error would make a far-off edge
        edges = [Edge(at, found.names[lower[pair]], found.names[upper[pair]]) for pair, at in _roots(gaps)]
        value = model.start[index]
        result[name] = Holds(
            max((it for it in edges if it.at < value), key=lambda it: it.at, default=None),
            min((it for it in edges if it.at > value), key=lambda it: it.at, default=None),
        )
    return result


def _roots(gaps: Floats) -> list[tuple[int, float]]:
    """The real roots of each row, a polynomial from its constant up, as (row, root)."""
    if gaps.shape[1] == 2:
        roots = [(row, -constant / slope) for row, (constant, slope) in enumerate(gaps.tolist()) if slope]
        return [(row, root + 0.0) for row, root in roots if math.isfinite(root)]
    found = [(row, root) for row, gap in enumerate(gaps) for root in polynomial.polyroots(gap)]
    return [(row, float(root.real)) for row, root in found if not root.imag]


def deciding_knobs(scores: Scores, found: LabelSets, tried: Mapping[str, Floats]) -> list[str]:
    """The live knobs, each tried at some values: first those that change the winner soonest, weights before others."""
    names = list(tried)
    model, means = Polynomials(scores, names), found.feature_means(scores)
    now, second = np.argsort(-(means @ scores.coefficients))[:2]

    def reach(index: int) -> tuple[float, float]:
        values = tried[names[index]]
        paid = np.asarray(polynomial.polyval(values, (means @ model.along(index)).T))
        distances = np.abs(values - model.start[index])[paid.argmax(axis=0) != now] / (np.ptp(values) or 1.0)
        nearest = distances.min(initial=math.inf) + (names[index] not in scores.spec.model.terms)
        return nearest, -np.ptp(paid[now] - paid[second])

    return [names[index] for index in sorted(range(len(names)), key=reach)]


def winners(scores: Scores, found: LabelSets, knobs: Sequence[str], xs: Floats, ys: Floats) -> Ints:
    """The best-paid policy, or `TIE`, with a row for each of `ys` and a column for each of `xs`."""
    model, means = Polynomials(scores, knobs), found.feature_means(scores)
    across, up = ((model.factors == knob).sum(axis=1) for knob in (0, 1))
    table = np.zeros((model.degree + 1, model.degree + 1, len(means)))
    np.add.at(table, (up, across), (means[:, model.columns] * model.constants).T)
    paid = np.asarray(polynomial.polygrid2d(ys, xs, table))
    second, best = np.partition(paid, -2, axis=0)[-2:]
    return np.where(best - second > TOLERANCE, paid.argmax(axis=0), TIE)
