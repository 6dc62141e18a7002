"""How far two rewards' returns agree: in order, and in scale."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rewards.analysis.ranking import alignment
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.scoring.scoring import Scores

_PRECISION = 1e-12  # of a sum over many steps, as a share of its size
_FIGURES = 12  # of a factor or an offset. The rest is rounding


@dataclass(frozen=True)
class Rescaling:
    """One reward's returns are `factor` × another's + `offset`. The factor is positive, so the two rank alike."""

    factor: float
    offset: float

    @property
    def kind(self) -> Literal["same", "scale", "scale-and-offset"]:
        if self.offset:
            return "scale-and-offset"
        return "same" if self.factor == 1 else "scale"


def rounding_of(scores: Scores) -> Floats:
    """For each episode, how much of its return may be rounding.

    It grows and shrinks with the weights, so a reward has the same ties at any scale.
    """
    rounding = np.zeros(len(scores.matrix))
    for feature, coefficient in zip(scores.matrix.T, scores.coefficients, strict=True):
        # A small sum may be what is left of large steps that cancel. A count is exact.
        of_feature = np.maximum(TOLERANCE * (feature != np.round(feature)), _PRECISION * np.abs(feature))
        rounding = np.maximum(rounding, abs(coefficient) * of_feature)
    return rounding


def tied_ranks(values: Floats, rounding: Floats) -> Ints:
    """Each value's rank, 1 for the largest. Neighbours that differ only by their rounding share the better rank.

    >>> tied_ranks(np.array([0.1 + 0.2, 0.9, 0.3, 0.0]), np.full(4, 1e-9)).tolist()
    [2, 1, 2, 4]
    """
    order = np.argsort(-values, kind="stable")
    starts_a_tie = np.ones(len(order), dtype=bool)
    starts_a_tie[1:] = -np.diff(values[order]) > np.maximum(rounding[order][1:], rounding[order][:-1])
    result = np.empty_like(order)
    result[order] = np.maximum.accumulate(np.where(starts_a_tie, np.arange(1, len(order) + 1), 0))
    return result


def tau_within(groups: Ints, first: Ints, second: Ints) -> float | None:
    """Kendall's tau-b of two rankings, over the pairs that share a group. None if either ties all of those pairs.

    Of the two pairs here, the rankings agree on one and disagree on the other:

    >>> tau_within(np.array([0, 0, 1, 1]), np.array([1, 2, 3, 4]), np.array([3, 4, 2, 1]))
    0.0
    """
    # Ordered by group first, both agree on every pair from two groups, and those pairs can be taken out again.
    keys = [groups * (ranking.max(initial=0) + 1) + ranking for ranking in (first, second)]
    all_pairs = len(groups) * (len(groups) - 1) / 2
    across = all_pairs - _equal_pairs(groups)
    untied = np.array([all_pairs - _equal_pairs(key) for key in keys])
    if (untied == across).any():
        return None
    lead = round((alignment(*keys) or 0) * np.sqrt(untied.prod()))
    return float((lead - across) / np.sqrt((untied - across).prod()))


def rank_gaps(rankings: list[Ints]) -> Ints:
    """For each item, the places between its best rank and its worst.

    A tie stands for every place that it covers, so a ranking that can't tell items apart contradicts no other.

    >>> rank_gaps([np.array([1, 2, 3]), np.array([3, 1, 1])]).tolist()
    [2, 0, 1]
    """
    last_places = [ranking + np.bincount(ranking)[ranking] - 1 for ranking in rankings]
    return np.asarray(np.maximum(np.max(rankings, axis=0) - np.min(last_places, axis=0), 0))


def middle_places(ranking: Ints) -> Floats:
    """Each item's rank, with a tie in the middle of the places that it covers."""
    return np.asarray(ranking + (np.bincount(ranking)[ranking] - 1) / 2)


def tie_gaps(rankings: list[Ints]) -> Ints:
    """`rank_gaps` where one ranking only splits the ties of another, as a mended grader does. All ties count for none.

    >>> tie_gaps([np.array([1, 1, 1, 4]), np.array([1, 1, 3, 3])]).tolist()  # 2 against 1.5, 1.5 and 3.5; 4 against 3.5
    [0, 0, 1, 0]
    """
    middles = [middle_places(ranking) for ranking in rankings if ranking.max(initial=1) > 1]
    return np.ptp(middles, axis=0).astype(np.int64) if middles else np.zeros_like(rankings[0])


def rescaling(first: Scores, second: Scores, roundings: tuple[Floats, Floats]) -> Rescaling | None:
    """The simplest rescaling that turns each return of `first` into that of `second`; None if there is none.

    A line fits any two points, so it takes more returns than it has numbers to choose, or weights in proportion.
    """
    x, y = first.returns.to_numpy(), second.returns.to_numpy()

    def fits(factor: float, offset: float, slack: float = 0.0) -> bool:
        allowed = 4 * (factor * roundings[0] + roundings[1] + slack)
        return bool(0 < factor < np.inf and (np.abs(factor * x + offset - y) <= allowed).all())

    with np.errstate(all="ignore"):
        if fits(1, 0):
            return Rescaling(1.0, 0.0)
        surest = np.argmax(np.nan_to_num(np.abs(x) / roundings[0]))
        factor = y[surest] / x[surest]
        is_nonzero = abs(x[surest]) > roundings[0][surest] and abs(y[surest]) > roundings[1][surest]
        if is_nonzero and fits(factor, 0) and (len(x) > 1 or _in_proportion(first, second, factor)):
            return Rescaling(_tidy(factor), 0.0)
        ends = [x.argmin(), x.argmax()]
        (width,), (height,) = np.diff(x[ends]), np.diff(y[ends])
        if len(x) < 3 or width <= roundings[0][ends].max() or height <= roundings[1][ends].max():
            return None
        factor = height / width
        slack = (factor * roundings[0][ends] + roundings[1][ends]).max()
        # With a large offset, few of the factor's figures are sure. The shortest that fits is the likeliest.
        for figures in (3, 6, 9, 17):
            short = _tidy(factor, figures)
            offset = float(np.median(y - short * x))
            if fits(short, offset, slack):
                return Rescaling(_tidy(short), _tidy(offset))
    return None


def _in_proportion(first: Scores, second: Scores, factor: float) -> bool:
    if not np.array_equal(first.matrix, second.matrix):
        return False
    return np.allclose(factor * first.coefficients, second.coefficients, rtol=TOLERANCE, atol=0)


def _tidy(value: float, figures: int = _FIGURES) -> float:
    return float(f"{value:.{figures}g}")


def _equal_pairs(values: Ints) -> float:
    sizes = np.unique(values, return_counts=True)[1]
    return float((sizes * (sizes - 1)).sum() / 2)
