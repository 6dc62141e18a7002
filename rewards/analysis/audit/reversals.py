"""Policies that are paid more, on average, than one whose outcome is clearly better."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rewards.analysis.audit.subject import Subject
from rewards.analysis.fairness import critical_t
from rewards.analysis.names import amount, readable
from rewards.analysis.sensitivity import policies
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.tiers import TOLERANCE

SLIGHT = 0.1  # standard deviations of the outcome. A policy that falls short by less is no worse
FEW = 5  # episodes of a policy
MOST_POLICIES = 500
MOST_REVERSALS = 4


@dataclass(frozen=True)
class Reversal:
    """A policy, and the best of those that it outranks. `winners` and `losers` are their episodes."""

    winner: str
    winners: Ints
    losers: Ints
    sentence: str
    outranked: int  # how many better policies in all
    is_repeated: bool  # whether any policy has several episodes

    def holds_under(self, subject: Subject) -> bool:
        """Whether the winner leads under the subject's reward too, however narrowly."""
        return bool(subject.returns[self.winners].mean() - subject.returns[self.losers].mean() > subject.tolerance)


def reversals(subject: Subject, chosen: Ints, outcome: Floats, *, by_chance: bool) -> Iterator[Reversal]:
    """The worst few, judged on the episodes `chosen`: those whose lead may be chance, or those whose lead is clear."""
    sets = policies(subject.run)
    if sets is None:
        return
    rows = slice(None) if len(chosen) == len(outcome) else chosen  # which saves copying a large run's arrays
    policy_of, returns, outcome = sets.codes[rows], subject.returns[rows], outcome[rows]
    sizes = np.bincount(policy_of)
    mean_return, mean_outcome = (np.bincount(policy_of, it) / np.maximum(sizes, 1) for it in (returns, outcome))
    compared = np.argsort(-sizes, kind="stable")[: min(MOST_POLICIES, np.count_nonzero(sizes))]

    # Each of these is compared × compared, and sets the row's policy against the column's.
    lead = np.subtract.outer(mean_return[compared], mean_return[compared])
    shortfall = -np.subtract.outer(mean_outcome[compared], mean_outcome[compared])
    is_reversed = (lead > subject.tolerance) & (shortfall > SLIGHT * outcome.std() + TOLERANCE)
    if not is_reversed.any():
        return
    is_reversed &= (lead > _margins(returns - mean_return[policy_of], policy_of, sizes, compared)) != by_chance
    is_reversed &= shortfall > _margins(outcome - mean_outcome[policy_of], policy_of, sizes, compared)
    severity = np.where(is_reversed, shortfall, 0)

    is_repeated = bool(sizes.max() > 1)
    count = min(MOST_REVERSALS, is_reversed.any(axis=1).sum())
    for row in np.argsort(-severity.max(axis=1), kind="stable")[:count]:
        winner, loser = compared[row], compared[severity[row].argmax()]
        sentence = (
            f"The policy “{readable(sets.names[winner])}” outranks “{readable(sets.names[loser])}” "
            f"({amount(mean_return[winner])} against {amount(mean_return[loser])} on average), though its "
            f"{subject.outcome_label} is {'clearly ' if is_repeated else ''}worse ({amount(mean_outcome[winner])} "
            f"against {amount(mean_outcome[loser])})."
        )
        winners, losers = chosen[policy_of == winner], chosen[policy_of == loser]
        yield Reversal(sets.names[winner], winners, losers, sentence, int(is_reversed[row].sum()), is_repeated)


def _margins(residuals: Floats, policy_of: Ints, sizes: Ints, compared: Ints) -> Floats:
    """Compared × compared: half the 95% interval of the difference between two policies' means, by Welch's test.

    It takes each episode's distance from its policy's mean. A policy with few episodes borrows the others' variance,
    doubled, so that it needs a wider gap.
    """
    counts, squares = sizes[compared], np.bincount(policy_of, residuals**2)[compared]
    pooled_freedom = max(int((counts - 1).sum()), 1)
    freedom = np.where(counts < FEW, pooled_freedom, counts - 1)
    variance = np.where(counts < FEW, 2 * squares.sum(), squares) / freedom / counts  # of each mean
    of_difference = np.add.outer(variance, variance)
    joint_freedom = of_difference**2 / np.add.outer(variance**2 / freedom, variance**2 / freedom)
    distinct, which = np.unique(np.nan_to_num(joint_freedom).round(), return_inverse=True)
    return np.asarray(critical_t(np.maximum(distinct, 1))[which] * np.sqrt(of_difference))
