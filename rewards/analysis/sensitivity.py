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
    """When a knob passes the value `at`, the policy `rises` overtakes the policy `falls`."""

    at: float
    rises: str
    falls: str


@dataclass(frozen=True)
class Holds:
    """The ends of the range of one knob in which the order of policies holds. None where it holds all the way."""

    low: Edge | None
    high: Edge | None


def policies(run: Run) -> LabelSets | None:
    """The episodes by `policy`, or else by file where several were opened as one. None unless there are two."""
    candidates = (label_sets(run, label) for label in ("policy", "file") if label in run.labels)
    return next((sets for sets in candidates if len(sets.names) > 1), None)


def order_ranges(scores: Scores) -> dict[str, Holds]:
    """For each live knob, moved alone: the range in which no policy is overtaken by one that it outranks.

    One policy's lead over the next is a polynomial in the knob, and the range ends at the nearest roots. Policies
    that are tied may come apart either way. Empty for a run without policies.
    """
    sets = policies(scores.run)
    if sets is None or len(sets.names) > MOST_POLICIES:
        return {}
    features = sets.feature_means(scores)
    neighbours = _neighbours(features @ scores.coefficients)
    if not neighbours:
        return {}
    upper, lower = np.array(neighbours).T
    names = live_knobs(scores)
    model = Polynomials(scores, names)
    ranges = {}
    for index, name in enumerate(names):
        returns = features @ model.along(index)  # policies × powers of the knob
        leads = returns[upper] - returns[lower]
        leads[np.abs(leads) <= 1e-12 * np.abs(returns).max(axis=0)] = 0.0  # rounding error would make a far-off edge
        edges = [Edge(root, sets.names[lower[pair]], sets.names[upper[pair]]) for pair, root in _real_roots(leads)]
        value = model.start[index]
        ranges[name] = Holds(
            low=max((edge for edge in edges if edge.at < value), key=lambda edge: edge.at, default=None),
            high=min((edge for edge in edges if edge.at > value), key=lambda edge: edge.at, default=None),
        )
    return ranges


def deciding_knobs(scores: Scores, sets: LabelSets, tried: Mapping[str, Floats]) -> list[str]:
    """The live knobs in `tried`, each moved alone over its values there, from the one that decides most.

    Weights come before other knobs, and first those that change the winner soonest. Those that never do follow, by
    how much they move the winner's lead.
    """
    names = list(tried)
    model = Polynomials(scores, names)
    features = sets.feature_means(scores)
    winner, runner_up = np.argsort(-(features @ scores.coefficients))[:2]

    def priority(index: int) -> tuple[float, float]:
        values = tried[names[index]]
        returns = np.asarray(polynomial.polyval(values, (features @ model.along(index)).T))  # policies × values
        upset = returns.argmax(axis=0) != winner
        distances = np.abs(values - model.start[index])[upset] / (np.ptp(values) or 1.0)  # as shares of the range
        nearest = distances.min(initial=math.inf)
        if names[index] not in scores.spec.model.terms:
            nearest += 1
        return nearest, -np.ptp(returns[winner] - returns[runner_up])

    return [names[index] for index in sorted(range(len(names)), key=priority)]


def winners(scores: Scores, sets: LabelSets, knobs: Sequence[str], xs: Floats, ys: Floats) -> Ints:
    """The index of the best-paid policy, or `TIE`, with the first of two `knobs` at `xs` and the second at `ys`.

    It has a row for each of `ys` and a column for each of `xs`.
    """
    model = Polynomials(scores, knobs)
    features = sets.feature_means(scores)
    x_powers = (model.factors == 0).sum(axis=1)
    y_powers = (model.factors == 1).sum(axis=1)
    # Each policy's mean return as a polynomial in both knobs: powers of y × powers of x × policies.
    polynomials = np.zeros((model.degree + 1, model.degree + 1, len(features)))
    np.add.at(polynomials, (y_powers, x_powers), (features[:, model.columns] * model.constants).T)
    returns = np.asarray(polynomial.polygrid2d(ys, xs, polynomials))
    second, best = np.partition(returns, -2, axis=0)[-2:]
    return np.where(best - second > TOLERANCE, returns.argmax(axis=0), TIE)


def _neighbours(returns: Floats) -> list[tuple[int, int]]:
    """Each pair (upper, lower) of indices whose returns differ, with no other return between them."""
    rank = ranks(returns)
    levels = [np.flatnonzero(rank == level).tolist() for level in np.unique(rank)]
    return [pair for above, below in pairwise(levels) for pair in product(above, below)]


def _real_roots(polynomials: Floats) -> list[tuple[int, float]]:
    """The real roots of each row, a polynomial from its constant up, as (row, root)."""
    if polynomials.shape[1] == 2:
        linear = [(row, -constant / slope) for row, (constant, slope) in enumerate(polynomials.tolist()) if slope]
        return [(row, root + 0.0) for row, root in linear if math.isfinite(root)]  # adding 0.0 turns -0.0 into 0.0
    roots = [(row, root) for row, terms in enumerate(polynomials) for root in polynomial.polyroots(terms)]
    return [(row, float(root.real)) for row, root in roots if not root.imag]
