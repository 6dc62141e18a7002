"""Rank episodes, and measure how well one ordering follows another."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rewards.analysis.names import fixed
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores

NEARLY_PERFECT = 0.995  # a ceiling from here up reads as 1.00, and is not worth a word
MOST_COMPARED = 2000  # items, for comparing every pair of them


def ranks(values: ArrayLike) -> Ints:
    """Each value's rank, 1 for the largest. Values within 1e-9 of their neighbour share the better rank.

    >>> ranks([5, 9, 5, 1]).tolist()
    [2, 1, 2, 4]
    """
    numbers = np.asarray(values, dtype=np.float64)
    return _ranks(numbers, np.argsort(-numbers))


def ranked_episodes(run: Run) -> Ints:
    """The positions of the episodes that can be compared. Training iterations can't."""
    return np.flatnonzero(run.ranked & (run.row_kind != "iteration"))


def standing(scores: Scores) -> tuple[Ints, Ints]:
    """The episodes' positions, best paid first, and the rank of the episode at each position. It is cached."""

    def compute() -> tuple[Ints, Ints]:
        returns = scores.returns.to_numpy()
        order = _largest_first(returns)
        return order, _ranks(returns, order)

    key = "standing", scores.matrix_key, scores.coefficients.tobytes()
    return scores.run.cached(key, compute, lambda arrays: 2 * arrays[0].nbytes)


def alignment(returns: ArrayLike, outcomes: ArrayLike) -> float | None:
    """Kendall's tau-b, (P - Q) / sqrt((P + Q + X0)(P + Q + Y0)), over the episodes that have an outcome.

    P pairs are in the same order on both sides and Q in the opposite; X0 and Y0 are tied on one side only. This is
    the Trajectory Alignment Coefficient (Muslimani et al. 2025) with the outcome as the preference. None when either
    side is all ties.

    Two pairs of three are in order, and one is not:

    >>> round(alignment([1, 2, 3], [10, 30, 20]), 3)
    0.333
    """
    paid = np.asarray(returns, dtype=np.float64)
    wanted = np.asarray(outcomes, dtype=np.float64)
    known = np.isfinite(wanted)
    rankings = ranks(paid[known]), ranks(wanted[known])
    if any(ranking.max(initial=1) == 1 for ranking in rankings):
        return None
    if known.sum() <= MOST_COMPARED:
        return round(float(concordance(*rankings).mean()), 14)
    return _tau_b(*rankings)


def alignment_ceiling(returns: ArrayLike, outcomes: ArrayLike) -> float | None:
    """The most that `alignment` can be with as many ties as each side has. None where it is not defined.

    No order of four different returns does better than this against two wins and two losses:

    >>> round(alignment([1, 2, 3, 4], [0, 0, 1, 1]), 3), round(alignment_ceiling([4, 3, 2, 1], [0, 0, 1, 1]), 3)
    (0.816, 0.816)
    """
    wanted = np.asarray(outcomes, dtype=np.float64)
    known = np.isfinite(wanted)
    # A rank, less one, counts the items that are strictly better.
    fewer, more = sorted(int((ranks(side[known]) - 1).sum()) for side in (np.asarray(returns), wanted))
    return float(np.sqrt(fewer / more)) if fewer else None


def perfection(ceiling: float | None) -> str:
    """What an alignment is to be read against.

    >>> perfection(0.999), perfection(0.66)
    ('1 is perfect', 'Ties allow at most 0.66')
    """
    return "1 is perfect" if ceiling is None or ceiling >= NEARLY_PERFECT else f"Ties allow at most {fixed(ceiling, 2)}"


def concordance(first: Ints, second: Ints) -> Floats:
    """How well two rankings agree on each item. The mean is tau-b, and twice its standard error is tau-b's.

    It compares every pair, so it is for at most `MOST_COMPARED` items. All 0 if either ranking is all ties.
    """
    first_signs, second_signs = _pair_signs(first), _pair_signs(second)
    # For each ranking and item: how many other items it is not tied with.
    untied = np.array([np.count_nonzero(signs, axis=1) for signs in (first_signs, second_signs)], dtype=np.float64)
    if not untied.any(axis=1).all():
        return np.zeros(len(first))
    mean_untied = untied.mean(axis=1)
    agreement = (first_signs * second_signs).sum(axis=1) / np.sqrt(mean_untied.prod())
    # An item with many ties takes as much from the denominator as it fails to add to the numerator.
    extra_ties = 1 - (untied / mean_untied[:, None]).mean(axis=0)
    return np.asarray(agreement + agreement.mean() * extra_ties)


def _largest_first(numbers: Floats) -> Ints:
    """The positions by size, with equals in their own order. Two quick sorts take less time than a stable one.

    >>> _largest_first(np.array([5.0, 9.0, 5.0, 1.0])).tolist()
    [1, 0, 2, 3]
    """
    order = np.argsort(-numbers)
    larger_values = np.cumsum(np.diff(numbers[order], prepend=np.inf) != 0)
    return np.asarray(np.sort(larger_values * len(order) + order) % len(order))


def _ranks(numbers: Floats, order: Ints) -> Ints:
    """`ranks`, given the order that sorts `numbers` from the largest."""
    below_previous = np.diff(numbers[order], prepend=np.inf) < -TOLERANCE
    places = np.arange(1, len(order) + 1)
    result = np.empty_like(order)
    result[order] = np.maximum.accumulate(np.where(below_previous, places, 0))
    return result


def _tau_b(first: Ints, second: Ints) -> float:
    """Tau-b of two `ranks`, by counting inversions (Knight 1966). Importing scipy.stats for it would take a second."""
    by_fewer, by_more = sorted((_dense(first), _dense(second)), key=np.max)
    values = int(by_fewer.max()) + 1
    both = np.sort(by_more * values + by_fewer)
    first_untied, second_untied = int((first - 1).sum()), int((second - 1).sum())
    either_untied = int(_run_starts(both).sum())
    both_untied = first_untied + second_untied - either_untied
    return (both_untied - 2 * _inversions(both % values)) / math.sqrt(first_untied * second_untied)


def _dense(ranking: Ints) -> Ints:
    """The same order, numbered from 0 without gaps."""
    return np.asarray(np.cumsum(np.bincount(ranking) > 0)[ranking] - 1)


def _run_starts(values: Ints) -> Ints:
    """For each of some values that are not negative, where the run of equal ones that it is in starts."""
    return np.maximum.accumulate(np.where(np.diff(values, prepend=-1) != 0, np.arange(len(values)), 0))


def _inversions(values: Ints) -> int:
    """The pairs in which the larger value comes first. Each is counted at the highest bit in which the two differ."""
    count = 0
    for bit in reversed(range(int(values.max()).bit_length())):
        # Values that agree in the higher bits are side by side, and in their first order.
        is_set = (values >> bit) & 1 == 1
        set_before = np.cumsum(is_set) - is_set
        count += int((set_before - set_before[_run_starts(values >> (bit + 1))])[~is_set].sum())
        values = np.concatenate([values[~is_set], values[is_set]])
    return count


def _pair_signs(ranking: Ints) -> NDArray[np.int16]:
    """Items × items: the sign of the difference in rank."""
    narrow = ranking.astype(np.int16)
    return np.asarray(np.sign(narrow[:, None] - narrow))
