"""Rankings that contradict the outcome."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from rewards.analysis.audit.finding import Flaw
from rewards.analysis.audit.reversals import FEW, reversals
from rewards.analysis.audit.rules.causes import cause_of_misalignment, cliff, inverted_gate
from rewards.analysis.audit.rules.leads import contrast, reasons_for_lead, reweighted
from rewards.analysis.audit.subject import Subject
from rewards.analysis.fairness import critical_t
from rewards.analysis.names import amount, noun, number
from rewards.analysis.ranking import MOST_COMPARED, alignment, alignment_ceiling, concordance, perfection, ranks
from rewards.analysis.sampling import some_of
from rewards.core.errors import counted
from rewards.core.formula.arrays import Floats, Ints

ALIGNED = 0.3  # the least alignment of a reward that follows its outcome
NEAR_CEILING = 0.8  # of the best alignment that the outcome's ties allow; that much will do too
MOST_EPISODES = 20_000  # that an alignment is worked out on
RULED_OUT = 0.5  # of the best alignment. A low alignment's interval must lie below it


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
            lingers=partial(_is_low, chosen, outcome[chosen], min(ALIGNED, NEAR_CEILING * ceiling)),
        )
    else:
        yield from _reversed_policies(subject, known, outcome)


def _is_low(chosen: Ints, outcome: Floats, least: float, subject: Subject) -> bool:
    return (alignment(subject.returns[chosen] / subject.unit, outcome) or 0) < least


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
    for reversal in reversals(subject, chosen, outcome, by_chance=False):
        winners, losers = reversal.winners, reversal.losers
        reasons, against = reasons_for_lead(subject, winners, losers)
        message = f"{reversal.sentence} Its lead comes from {subject.called(*reasons)}."
        if not reversal.is_repeated:
            message += " With one episode of each, that may be luck."
        if reversal.outranked > 1:
            message += f" It outranks {reversal.outranked} better policies in all."
        yield Flaw(
            message,
            reasons,
            evidence=partial(contrast, subject, winners, losers, reasons),
            remedies=partial(reweighted, subject, reasons, against),
            about=f"policy {reversal.winner}",
            lingers=reversal.holds_under,
        )
