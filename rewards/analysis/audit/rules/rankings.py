"""Rankings that contradict the outcome, or what the spec expects."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise

import numpy as np
import pandas as pd

from rewards.analysis.audit.finding import Evidence, Fix, Flaw
from rewards.analysis.audit.rules.causes import cause_of_misalignment, jump
from rewards.analysis.audit.subject import Subject, some_of
from rewards.analysis.explain import explain
from rewards.analysis.names import amount, noun, number
from rewards.analysis.ranking import alignment, ranks
from rewards.analysis.sensitivity import policies
from rewards.core.errors import counted, suggest
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.run.run import Run
from rewards.core.spec.schema import expected_order

ALIGNED, MOST_ALIGNED = 0.3, 20_000
NEAR_CEILING = 0.8
CLEARLY, SLIGHT = 2.0, 0.1  # standard errors; standard deviations of the outcome
FEW, MOST_POLICIES, MOST_REVERSALS = 5, 500, 4


def misaligned(subject: Subject) -> Iterator[Flaw]:
    if (outcome := subject.outcome) is None:
        return
    known = subject.ranked[np.isfinite(outcome[subject.ranked])]
    if len(chosen := some_of(known, MOST_ALIGNED)) < 2:
        return
    tau = alignment(subject.returns[chosen], outcome[chosen])
    gate = jump(subject, chosen)
    ceiling = _ceiling(outcome[chosen])
    if tau is None and ceiling:
        yield Flaw(
            f"All {counted(len(chosen), noun(subject.run))} get the same return, {amount(subject.returns[chosen[0]])}, "
            f"though their {subject.goal} differs. A term is missing that tells them apart.",
            evidence=partial(subject.peaks, chosen[[outcome[chosen].argmin(), outcome[chosen].argmax()]]),
        )
    elif tau is not None and (tau < min(ALIGNED, NEAR_CEILING * ceiling) or gate):
        overpaid = ranks(outcome[chosen]) - ranks(subject.returns[chosen])
        order = chosen[np.argsort(-overpaid, kind="stable")]
        terms, cause = cause_of_misalignment(subject, chosen)
        verdict = "goes against" if tau < -0.1 else "barely follows" if tau < ALIGNED else "only partly follows"
        yield Flaw(
            f"The reward {verdict} {subject.goal}: their alignment is {number(round(tau, 2))} over "
            f"{counted(len(chosen), noun(subject.run))}, where 1 is the same order and −1 the reverse. {gate or cause}",
            terms,
            partial(subject.peaks, [order[0], order[-1]]),
            partial(_reweighted, subject, terms, []),
        )
    else:
        yield from _reversals(subject, known, outcome)


def broken_expectation(subject: Subject) -> Iterator[Flaw]:
    for line in subject.spec.model.audit.expect:
        names = expected_order(line)
        labels = _labels(subject.run, names)
        episodes = {name: np.flatnonzero(labels == name) for name in names}
        if absent := [name for name in names if not len(episodes[name])]:
            hint = (
                suggest(absent[0], labels.unique()[:1000])
                or " It has no policy labels: name them with --read policy=COLUMN."
            )
            yield Flaw(
                f"The expectation “{line}” can't be checked: the run has no policy '{absent[0]}'.{hint}", about=line
            )
            continue
        members = {name: _members(subject, episodes[name]) for name in names}
        means = {name: float(subject.returns[it].mean()) for name, it in members.items()}
        broken = [(high, low) for high, low in pairwise(names) if means[high] <= means[low] + TOLERANCE]
        if broken:
            high, low = broken[0]
            reasons, against = _reasons(subject, members[low], members[high])
            facts = [f"{b} gets {amount(means[b])} and {a} {amount(means[a])}" for a, b in broken]
            yield Flaw(
                f"The expectation “{line}” fails: on average {'; '.join(facts)}."
                + f" The lead of {low} comes from {subject.called(*reasons)}." * bool(reasons),
                reasons,
                partial(_contrast, subject, members[low], members[high], reasons),
                partial(_reweighted, subject, reasons, against),
                line,
            )


def _ceiling(outcome: Floats) -> float:
    """The alignment of untied returns in perfect order. It is low if most outcomes tie, as with a rare success."""
    _, ties = np.unique(ranks(outcome), return_counts=True)
    return float(np.sqrt(1 - (ties * (ties - 1)).sum() / (len(outcome) * (len(outcome) - 1)))) if len(ties) > 1 else 0.0


def _reversals(subject: Subject, chosen: Ints, outcome: Floats) -> Iterator[Flaw]:
    if (sets := policies(subject.run)) is None:
        return
    policy, names, known = sets.codes[chosen], sets.names, np.isfinite(outcome)
    sizes = np.bincount(policy)
    codes = np.argsort(-sizes, kind="stable")[: min(MOST_POLICIES, np.count_nonzero(sizes))]
    counts = sizes[codes]
    paid, wanted = (sets.means(np.where(known, it, np.nan)) for it in (subject.returns, outcome))
    squares = np.bincount(policy, (outcome[chosen] - wanted[policy]) ** 2)[codes]
    # A policy with few episodes borrows the others' spread, and needs a wider gap.
    pooled = squares.sum() / max(int((counts - 1).sum()), 1)
    error = np.where(counts < FEW, 2 * pooled, squares / (counts - 1)) / counts
    lead, behind = np.subtract.outer(paid[codes], paid[codes]), -np.subtract.outer(wanted[codes], wanted[codes])
    needed = np.maximum(CLEARLY * np.sqrt(np.add.outer(error, error)), SLIGHT * outcome[chosen].std())
    wrong = (lead > TOLERANCE) & (behind > needed + TOLERANCE)
    gaps = np.where(wrong, behind, 0)
    for row in np.argsort(-gaps.max(axis=1), kind="stable")[: min(MOST_REVERSALS, wrong.any(axis=1).sum())]:
        over, under = codes[row], codes[gaps[row].argmax()]
        winners, losers = chosen[policy == over], chosen[policy == under]
        reasons, against = _reasons(subject, winners, losers)
        also = f" It outranks {wrong[row].sum()} better policies in all." * int(wrong[row].sum() > 1)
        yield Flaw(
            f"The policy “{names[over]}” outranks “{names[under]}” ("
            f"{amount(paid[over])} against {amount(paid[under])} on "
            f"average), though its {subject.goal} is clearly worse ({amount(wanted[over])} against "
            f"{amount(wanted[under])}). Its lead comes from {subject.called(*reasons)}.{also}",
            reasons,
            partial(_contrast, subject, winners, losers, reasons),
            partial(_reweighted, subject, reasons, against),
            f"policy {names[over]}",
        )


def _labels(run: Run, names: list[str]) -> pd.Index[str]:
    """The policies, unless they lack some of the names and another label, or the episodes' ids, has them all."""
    policies = pd.Index(run.episodes["policy"] if "policy" in run.labels else [], dtype=str)
    others = (pd.Index(run.episodes[it]) for it in run.labels)
    ids = (run.index.get_level_values(it) for it in reversed(run.keys))
    return next((it for it in chain([policies], others, ids) if all((it == name).any() for name in names)), policies)


def _members(subject: Subject, episodes: Ints) -> Ints:
    """Those that ran to their end, if any did."""
    whole = episodes[subject.run.ranked[episodes]]
    return whole if len(whole) else episodes


def _reasons(subject: Subject, winners: Ints, losers: Ints) -> tuple[list[str], list[str]]:
    """The terms that give the winners their lead, and the strongest ones against it."""
    terms = subject.scores.terms
    lead = pd.Series(terms.to_numpy()[winners].mean(axis=0) - terms.to_numpy()[losers].mean(axis=0), terms.columns)
    against = lead[lead < -TOLERANCE].nsmallest(2)
    return explain({str(name): float(it) for name, it in lead.items()}).reasons, [str(it) for it in against.index]


def _contrast(subject: Subject, winners: Ints, losers: Ints, reasons: list[str]) -> list[Evidence]:
    """The best paid winner, where its first reason is largest, and the worst paid loser."""
    best, worst = winners[subject.returns[winners].argmax()], losers[subject.returns[losers].argmin()]
    return [*subject.peaks([best], reasons[0] if reasons else None), *subject.peaks([worst])]


def _reweighted(subject: Subject, lower: list[str], higher: list[str]) -> Iterator[Fix]:
    for down, up in ((0.5, 2), (0.25, 4), (0, 10)):
        yield from subject.scaled(lower[:1], [down])
        yield from subject.scaled(lower[:3] * (len(lower) > 1), [down])
        yield from subject.scaled(higher[:1], [up])
