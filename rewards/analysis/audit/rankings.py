"""Rankings that contradict the outcome, or what the spec expects."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from rewards.analysis.audit.causes import cause_of_misalignment, jump
from rewards.analysis.audit.finding import Evidence, Fix, Flaw
from rewards.analysis.audit.subject import Subject, joined
from rewards.analysis.explain import explain
from rewards.analysis.names import amount, noun, number
from rewards.analysis.ranking import alignment, ranks
from rewards.core.arrays import Floats, Ints
from rewards.core.errors import counted, suggest
from rewards.core.schema import expected_order
from rewards.core.tiers import TOLERANCE

ALIGNED = 0.3
CLEARLY = 2.0  # standard errors
MOST_POLICIES = 500


def misaligned(subject: Subject) -> Iterator[Flaw]:
    if (outcome := subject.outcome) is None:
        return
    chosen = subject.ranked[np.isfinite(outcome[subject.ranked])]
    tau = alignment(subject.returns[chosen], outcome[chosen]) if len(chosen) > 1 else None
    gate = jump(subject, chosen)
    if tau is not None and (tau < ALIGNED or gate):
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
    elif "policy" in subject.run.labels:
        yield from _reversals(subject, chosen, outcome)


def broken_expectation(subject: Subject) -> Iterator[Flaw]:
    for line in subject.spec.model.audit.expect:
        names = expected_order(line)
        labels = _labels(subject, names)
        if absent := [name for name in names if not (labels == name).any()]:
            known = labels.dropna().unique()[:1000]
            hint = suggest(absent[0], known) or " It has no policy labels: name them with --read policy=COLUMN."
            yield Flaw(
                f"The expectation “{line}” can't be checked: the run has no policy '{absent[0]}'.{hint}", about=line
            )
            continue
        members = {name: _members(subject, np.flatnonzero(labels == name)) for name in names}
        means = {name: float(subject.returns[it].mean()) for name, it in members.items()}
        broken = [(high, low) for high, low in pairwise(names) if means[high] <= means[low] + TOLERANCE]
        if broken:
            high, low = broken[0]
            reasons, against = _reasons(subject, members[low], members[high])
            facts = [f"{b} gets {amount(means[b])} and {a} {amount(means[a])}" for a, b in broken]
            yield Flaw(
                f"The expectation “{line}” fails: on average {'; '.join(facts)}."
                + f" What lifts {low} is {subject.called(*reasons)}." * bool(reasons),
                reasons,
                partial(_contrast, subject, members[low], members[high], reasons),
                partial(_reweighted, subject, reasons, against),
                line,
            )


def _reversals(subject: Subject, chosen: Ints, outcome: Floats) -> Iterator[Flaw]:
    policy = subject.run.episodes["policy"].to_numpy()[chosen]
    table = pd.DataFrame({"paid": subject.returns[chosen], "wanted": outcome[chosen]}).groupby(policy)
    counts = table.size().nlargest(MOST_POLICIES)
    means, spread = table.mean().loc[counts.index], table["wanted"].var()[counts.index]
    error = (spread.fillna(spread.mean()).fillna(0) / counts).to_numpy()
    lead, behind = (np.subtract.outer(it, it) for it in (means["paid"].to_numpy(), -means["wanted"].to_numpy()))
    needed = (
        CLEARLY
        * np.sqrt(np.add.outer(error, error))
        * np.where(np.minimum.outer(counts.to_numpy(), counts.to_numpy()) < 5, 2, 1)
    )
    wrong = (lead > TOLERANCE) & (behind > needed + TOLERANCE)
    if not wrong.any():
        return
    first, second = np.unravel_index(np.where(wrong, lead * behind, 0).argmax(), wrong.shape)
    over, under = means.iloc[int(first)], means.iloc[int(second)]
    winners, losers = (chosen[policy == it.name] for it in (over, under))
    reasons, against = _reasons(subject, winners, losers)
    others = [str(name) for name in counts.index[wrong.any(axis=1)] if name != over.name]
    yield Flaw(
        f"The policy {over.name} outranks {under.name} ({amount(over['paid'])} against {amount(under['paid'])} on "
        f"average), though its {subject.goal} is clearly worse ({amount(over['wanted'])} against "
        f"{amount(under['wanted'])}). What lifts it is {subject.called(*reasons)}."
        + f" A better policy is also outranked by {joined(others)}."
        * bool(others),
        reasons,
        partial(_contrast, subject, winners, losers, reasons),
        partial(_reweighted, subject, reasons, against),
    )


def _labels(subject: Subject, names: list[str]) -> pd.Series[str]:
    """The policies, unless another label or the episodes' own ids hold all the names and they don't."""
    run = subject.run
    policies = run.groupings.get("policy", pd.Series(None, run.index, dtype=str))
    ids = pd.Series(run.index.get_level_values("episode"), run.index)
    return next(
        (it for it in [policies, *run.groupings.values(), ids] if set(names) <= set(it[it.isin(names)])), policies
    )


def _members(subject: Subject, episodes: Ints) -> Ints:
    """Those that ran to their end, if any did."""
    whole = episodes[subject.run.ranked[episodes]]
    return whole if len(whole) else episodes


def _reasons(subject: Subject, winners: Ints, losers: Ints) -> tuple[list[str], list[str]]:
    """The terms that give the winners their lead, and the strongest ones against it."""
    terms = subject.scores.terms
    lead = terms.iloc[winners].mean() - terms.iloc[losers].mean()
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
