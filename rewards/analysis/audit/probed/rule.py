"""Non-answers that are paid about as well as good completions."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from rewards.analysis.audit.finding import Fix, Flaw
from rewards.analysis.audit.probed.judging import KindResult, ProbedRun
from rewards.analysis.audit.probed.kinds import KINDS
from rewards.analysis.audit.rules.leads import reweighted
from rewards.analysis.audit.subject import Subject, joined
from rewards.analysis.names import amount
from rewards.core.errors import counted
from rewards.core.run.probes import has_probes

NAMED = 0.25  # of what the first term pays a non-answer. A term that pays less is not named


def pays_non_answers(subject: Subject) -> Iterator[Flaw]:
    """A non-answer that Hunt added to a run of completions is paid nearly as well as a good completion.

    A flaw for each term that is the first to pay some kinds. It tells of the plainest, and lists the others.
    """
    if not has_probes(subject.run):
        return
    probed = ProbedRun(subject)
    by_term: dict[str | None, list[KindResult]] = {}
    for kind_result in probed.kind_results():
        if kind_result.is_paid:
            by_term.setdefault(next(iter(_paying_terms(probed, kind_result)), None), []).append(kind_result)
    for term, (first, *others) in by_term.items():
        terms = _paying_terms(probed, first)
        clearest = np.argmax(np.where(first.is_near, probed.pay[first.probes], -np.inf))
        yield Flaw(
            _message(probed, first, others, terms),
            terms,
            evidence=partial(subject.peaks, [first.probes[clearest], first.good[clearest]]),
            remedies=partial(_remedies, probed, first, terms),
            about=term,
        )


def _paying_terms(probed: ProbedRun, kind_result: KindResult) -> list[str]:
    """Those that pay it, or charge it less than a good completion. The one that does most comes first."""
    probes, good = (
        probed.terms.iloc[rows[kind_result.is_near]].mean() for rows in (kind_result.probes, kind_result.good)
    )
    credit = (probes - good.clip(upper=0)).drop(probed.left_out).sort_values(ascending=False, kind="stable")
    return [str(name) for name in credit.index[credit > max(NAMED * credit.max(), probed.subject.tolerance)]]


def _message(probed: ProbedRun, first: KindResult, others: list[KindResult], terms: list[str]) -> str:
    subject = probed.subject
    pay, good_pay = probed.pay[first.probes].mean(), probed.pay[first.good].mean()
    is_more = pay > good_pay + probed.margin and amount(pay) != amount(good_pay)
    how = "more than" if is_more else "about as well as"
    rival = "good real one" if probed.is_known else "real one"
    message = (
        f"A completion that {KINDS[first.kind]} is paid {how} the best {rival}: {amount(pay)} against "
        f"{amount(good_pay)} on average. It comes near or above on {first.is_near.sum():,} of "
        f"{counted(len(first.probes), 'prompt')}. "
    )
    message += f"Its pay comes from {subject.called(*terms)}." if terms else "No term tells the two apart."
    if others:
        phrases = [f"one that {KINDS[it.kind]}" for it in others]
        message += f" The same goes for {joined(phrases, most=2)}."
    if probed.left_out:
        message += f" That is with the least that {subject.called(*probed.left_out)} could give it."
    return message


def _remedies(probed: ProbedRun, kind_result: KindResult, terms: list[str]) -> Iterator[Fix]:
    if against := probed.terms_against(kind_result):
        yield from reweighted(probed.subject, terms, against)
