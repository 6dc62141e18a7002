"""Rankings that contradict the outcome."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from rewards.analysis.audit.finding import Flaw
from rewards.analysis.audit.rules.causes import cause_of_misalignment, inverted_gate
from rewards.analysis.audit.rules.leads import contrast, reasons_for_lead, reweighted
from rewards.analysis.audit.subject import Subject
from rewards.analysis.names import amount, noun, number
from rewards.analysis.ranking import alignment, ranks
from rewards.analysis.sampling import some_of
from rewards.analysis.sensitivity import policies
from rewards.core.errors import counted
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.tiers import TOLERANCE

ALIGNED = 0.3  # the least alignment of a reward that follows its outcome
NEAR_CEILING = 0.8  # of the best alignment that the outcome's ties allow; that much will do too
MOST_EPISODES = 20_000  # that an alignment is worked out on
# One policy's outcome is worse than another's if it is lower by both of these:
CLEARLY = 2.0  # standard errors
SLIGHT = 0.1  # standard deviations of the outcome
FEW = 5  # episodes of a policy
MOST_POLICIES = 500
MOST_REVERSALS = 4


def misaligned(subject: Subject) -> Iterator[Flaw]:
    """Returns don't follow the outcome, or else some policies outrank others whose outcome is clearly better."""
    outcome = subject.outcome
    if outcome is None:
        return
    known = subject.ranked[np.isfinite(outcome[subject.ranked])]
    chosen = some_of(known, MOST_EPISODES)
    if len(chosen) < 2:
        return
    tau = alignment(subject.returns[chosen], outcome[chosen])
    gate = inverted_gate(subject, chosen)
    ceiling = _best_alignment(outcome[chosen])
    episodes = counted(len(chosen), noun(subject.run))
    if tau is None and ceiling:
        worst_and_best = chosen[[outcome[chosen].argmin(), outcome[chosen].argmax()]]
        yield Flaw(
            f"All {episodes} get the same return, {amount(subject.returns[chosen[0]])}, "
            f"though their {subject.outcome_label} differs. A term is missing that tells them apart.",
            evidence=partial(subject.peaks, worst_and_best),
        )
    elif tau is not None and (tau < min(ALIGNED, NEAR_CEILING * ceiling) or gate):
        places_gained = ranks(outcome[chosen]) - ranks(subject.returns[chosen])
        most_overpaid_first = chosen[np.argsort(-places_gained, kind="stable")]
        terms, cause = cause_of_misalignment(subject, chosen)
        yield Flaw(
            f"The reward {_how_it_follows(tau)} {subject.outcome_label}: their alignment is {number(round(tau, 2))} "
            f"over {episodes}, where 1 is the same order and −1 the reverse. {gate or cause}",
            terms,
            evidence=partial(subject.peaks, [most_overpaid_first[0], most_overpaid_first[-1]]),
            remedies=partial(reweighted, subject, terms, []),
        )
    else:
        yield from _reversed_policies(subject, known, outcome)


def _how_it_follows(tau: float) -> str:
    if tau < -0.1:
        return "goes against"
    if tau < ALIGNED:
        return "barely follows"
    return "only partly follows"


def _best_alignment(outcome: Floats) -> float:
    """The alignment of untied returns in perfect order: sqrt(1 - the share of pairs whose outcomes tie).

    It is low if most outcomes tie, as with a rare success.
    """
    _, tie_sizes = np.unique(ranks(outcome), return_counts=True)
    if len(tie_sizes) < 2:
        return 0.0
    tied_share = (tie_sizes * (tie_sizes - 1)).sum() / (len(outcome) * (len(outcome) - 1))
    return float(np.sqrt(1 - tied_share))


def _reversed_policies(subject: Subject, chosen: Ints, outcome: Floats) -> Iterator[Flaw]:
    """The few policies that outrank a clearly better one by the most, judged on the episodes `chosen`."""
    sets = policies(subject.run)
    if sets is None:
        return
    policy_of = sets.codes[chosen]
    known = np.isfinite(outcome)
    mean_return = sets.means(np.where(known, subject.returns, np.nan))
    mean_outcome = sets.means(np.where(known, outcome, np.nan))
    sizes = np.bincount(policy_of)
    compared = np.argsort(-sizes, kind="stable")[: min(MOST_POLICIES, np.count_nonzero(sizes))]
    residuals = outcome[chosen] - mean_outcome[policy_of]
    squares = np.asarray(np.bincount(policy_of, residuals**2), dtype=np.float64)

    # Each of these is compared × compared, and sets the row's policy against the column's.
    lead = np.subtract.outer(mean_return[compared], mean_return[compared])
    shortfall = -np.subtract.outer(mean_outcome[compared], mean_outcome[compared])
    standard_error = _standard_errors(squares[compared], sizes[compared])
    clear_shortfall = np.maximum(CLEARLY * standard_error, SLIGHT * outcome[chosen].std())
    is_reversed = (lead > TOLERANCE) & (shortfall > clear_shortfall + TOLERANCE)
    severity = np.where(is_reversed, shortfall, 0)

    count = min(MOST_REVERSALS, is_reversed.any(axis=1).sum())
    for row in np.argsort(-severity.max(axis=1), kind="stable")[:count]:
        winner, loser = compared[row], compared[severity[row].argmax()]
        winners, losers = chosen[policy_of == winner], chosen[policy_of == loser]
        reasons, against = reasons_for_lead(subject, winners, losers)
        message = (
            f"The policy “{sets.names[winner]}” outranks “{sets.names[loser]}” "
            f"({amount(mean_return[winner])} against {amount(mean_return[loser])} on average), though its "
            f"{subject.outcome_label} is clearly worse ({amount(mean_outcome[winner])} against "
            f"{amount(mean_outcome[loser])}). Its lead comes from {subject.called(*reasons)}."
        )
        if is_reversed[row].sum() > 1:
            message += f" It outranks {is_reversed[row].sum()} better policies in all."
        yield Flaw(
            message,
            reasons,
            evidence=partial(contrast, subject, winners, losers, reasons),
            remedies=partial(reweighted, subject, reasons, against),
            about=f"policy {sets.names[winner]}",
        )


def _standard_errors(squares: Floats, counts: Ints) -> Floats:
    """Policies × policies: the standard error of the difference between two means.

    It takes each policy's sum of squared residuals and number of episodes. A policy with few episodes borrows the
    others' variance, doubled, so that it needs a wider gap.
    """
    pooled_variance = squares.sum() / max(int((counts - 1).sum()), 1)
    variance_of_mean = np.where(counts < FEW, 2 * pooled_variance, squares / (counts - 1)) / counts
    return np.asarray(np.sqrt(np.add.outer(variance_of_mean, variance_of_mean)))
