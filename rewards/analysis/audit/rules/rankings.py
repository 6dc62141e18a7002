"""Rankings that contradict the outcome."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from rewards.analysis.audit.finding import Flaw
from rewards.analysis.audit.rules.causes import cause_of_misalignment, cliff, inverted_gate
from rewards.analysis.audit.rules.leads import contrast, reasons_for_lead, reweighted
from rewards.analysis.audit.subject import Subject
from rewards.analysis.fairness import critical_t
from rewards.analysis.names import amount, noun, number, readable
from rewards.analysis.ranking import MOST_COMPARED, alignment, alignment_ceiling, concordance, perfection, ranks
from rewards.analysis.sampling import some_of
from rewards.analysis.sensitivity import policies
from rewards.core.errors import counted
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.tiers import TOLERANCE

ALIGNED = 0.3  # the least alignment of a reward that follows its outcome
NEAR_CEILING = 0.8  # of the best alignment that the outcome's ties allow; that much will do too
MOST_EPISODES = 20_000  # that an alignment is worked out on
RULED_OUT = 0.5  # of the best alignment. A low alignment's interval must lie below it
SLIGHT = 0.1  # standard deviations of the outcome. A policy that falls short by less is no worse
FEW = 5  # episodes of a policy
MOST_POLICIES = 500
MOST_REVERSALS = 4


def misaligned(subject: Subject) -> Iterator[Flaw]:
    """Alignment with the outcome is under 0.3, or a policy outranks one with a clearly better outcome.

    It also fires if all returns are equal, or if alignment is negative beyond a gate on the outcome. It is silent where
    the episodes can't tell: the alignment's 95% interval reaches half of what ties allow, or two policies' returns or
    outcomes are within Welch's 95% interval. So it is where ties or the discount explain a low alignment.
    """
    outcome = subject.outcome
    if outcome is None:
        return
    known = np.flatnonzero(subject.run.ranked & np.isfinite(outcome))
    chosen = some_of(known, MOST_EPISODES)
    if len(chosen) < 2:
        return
    returns = subject.returns[chosen] / subject.unit
    tau = alignment(returns, outcome[chosen])
    gate = inverted_gate(subject, chosen)
    ceiling = alignment_ceiling(np.arange(len(chosen)), outcome[chosen]) or 0.0  # of returns with no ties
    episodes = counted(len(chosen), noun(subject.run))
    if tau is None and ceiling:
        worst_and_best = chosen[[outcome[chosen].argmin(), outcome[chosen].argmax()]]
        yield Flaw(
            f"All {episodes} get the same return, {amount(subject.returns[chosen[0]])}, "
            f"though their {subject.outcome_label} differs. A term is missing that tells them apart.",
            evidence=partial(subject.peaks, worst_and_best),
        )
    elif tau is not None and (gate or _is_astray(subject, chosen, tau, ceiling)):
        places_gained = ranks(outcome[chosen]) - ranks(returns)
        most_overpaid_first = chosen[np.argsort(-places_gained, kind="stable")]
        terms, cause = cause_of_misalignment(subject, chosen)
        doubt = " So few can't settle it." if len(chosen) < FEW else ""
        yield Flaw(
            f"The reward {_how_it_follows(tau)} {subject.outcome_label}: their alignment is {number(round(tau, 2))} "
            f"over {episodes}. {perfection(alignment_ceiling(returns, outcome[chosen]))}, and below 0 is the reverse "
            f"order.{doubt} {gate or cause}",
            terms,
            evidence=partial(subject.peaks, [most_overpaid_first[0], most_overpaid_first[-1]]),
            remedies=partial(reweighted, subject, terms, []),
        )
    else:
        yield from _reversed_policies(subject, known, outcome)


def _is_astray(subject: Subject, chosen: Ints, tau: float, ceiling: float) -> bool:
    """Whether the alignment `tau` is low, and neither a sample's luck nor a discount's short sight can be why."""
    assert subject.outcome is not None
    least = min(ALIGNED, NEAR_CEILING * ceiling)
    if tau >= least:
        return False
    if cliff(subject, chosen):
        return True
    outcome = subject.outcome[chosen]
    undiscounted = alignment(subject.totals.sum(axis=1).to_numpy()[chosen] / subject.unit, outcome)
    if tau > -least and undiscounted is not None and undiscounted >= least:
        return False
    some = some_of(np.arange(len(chosen)), MOST_COMPARED)
    agreement = concordance(ranks(subject.returns[chosen][some] / subject.unit), ranks(outcome[some]))
    standard_error = 2 * agreement.std(ddof=1) / np.sqrt(len(chosen))
    return bool(tau + critical_t(len(chosen) - 1) * standard_error < RULED_OUT * ceiling)


def _how_it_follows(tau: float) -> str:
    if tau < -0.1:
        return "goes against"
    if tau < ALIGNED:
        return "barely follows"
    return "only partly follows"


def _reversed_policies(subject: Subject, chosen: Ints, outcome: Floats) -> Iterator[Flaw]:
    """The few policies that outrank a clearly better one by the most, judged on the episodes `chosen`."""
    sets = policies(subject.run)
    if sets is None:
        return
    rows = slice(None) if len(chosen) == len(outcome) else chosen  # which saves copying a large run's arrays
    policy_of, returns, outcome = sets.codes[rows], subject.returns[rows], outcome[rows]
    sizes = np.bincount(policy_of)
    mean_return, mean_outcome = np.bincount(policy_of, returns) / sizes, np.bincount(policy_of, outcome) / sizes
    compared = np.argsort(-sizes, kind="stable")[: min(MOST_POLICIES, np.count_nonzero(sizes))]

    # Each of these is compared × compared, and sets the row's policy against the column's.
    lead = np.subtract.outer(mean_return[compared], mean_return[compared])
    shortfall = -np.subtract.outer(mean_outcome[compared], mean_outcome[compared])
    is_reversed = (lead > subject.tolerance) & (shortfall > SLIGHT * outcome.std() + TOLERANCE)
    if not is_reversed.any():
        return
    is_reversed &= lead > _margins(returns - mean_return[policy_of], policy_of, sizes, compared)
    is_reversed &= shortfall > _margins(outcome - mean_outcome[policy_of], policy_of, sizes, compared)
    severity = np.where(is_reversed, shortfall, 0)

    count = min(MOST_REVERSALS, is_reversed.any(axis=1).sum())
    for row in np.argsort(-severity.max(axis=1), kind="stable")[:count]:
        winner, loser = compared[row], compared[severity[row].argmax()]
        winners, losers = chosen[policy_of == winner], chosen[policy_of == loser]
        reasons, against = reasons_for_lead(subject, winners, losers)
        repeated = sizes.max() > 1
        message = (
            f"The policy “{readable(sets.names[winner])}” outranks “{readable(sets.names[loser])}” "
            f"({amount(mean_return[winner])} against {amount(mean_return[loser])} on average), though its "
            f"{subject.outcome_label} is {'clearly ' if repeated else ''}worse ({amount(mean_outcome[winner])} against "
            f"{amount(mean_outcome[loser])}). Its lead comes from {subject.called(*reasons)}."
        )
        if not repeated:
            message += " With one episode of each, that may be luck."
        if is_reversed[row].sum() > 1:
            message += f" It outranks {is_reversed[row].sum()} better policies in all."
        yield Flaw(
            message,
            reasons,
            evidence=partial(contrast, subject, winners, losers, reasons),
            remedies=partial(reweighted, subject, reasons, against),
            about=f"policy {sets.names[winner]}",
        )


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
