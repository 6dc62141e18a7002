"""Why some episodes are paid more than others, where to see it, and what might change it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rewards.analysis.audit.finding import Evidence, Fix
from rewards.analysis.audit.subject import Subject
from rewards.analysis.explain import explain
from rewards.core.formula.arrays import Ints
from rewards.core.formula.tiers import TOLERANCE


def reasons_for_lead(subject: Subject, winners: Ints, losers: Ints) -> tuple[list[str], list[str]]:
    """The terms that give the episodes `winners` their lead over `losers`, and the two strongest against it."""
    scores = subject.scores
    signs = np.zeros(len(scores.matrix))  # its product with a column is the winners' mean less the losers'
    signs[winners] += 1 / len(winners)
    signs[losers] -= 1 / len(losers)
    leads = pd.Series(scores.terms_of(signs[None] @ scores.matrix)[0] / subject.unit, list(scores.term_buckets))
    reasons = explain({str(name): float(lead) for name, lead in leads.items()}).reasons
    against = leads[leads < -TOLERANCE].nsmallest(2)
    return reasons, [str(name) for name in against.index]


def contrast(subject: Subject, winners: Ints, losers: Ints, reasons: list[str]) -> list[Evidence]:
    """The best paid winner, where its first reason is largest, and the worst paid loser."""
    best = winners[subject.returns[winners].argmax()]
    worst = losers[subject.returns[losers].argmin()]
    return [*subject.peaks([best], reasons[0] if reasons else None), *subject.peaks([worst])]


def reweighted(subject: Subject, to_lower: list[str], to_raise: list[str]) -> Iterator[Fix]:
    """In ever larger steps: lower the first of `to_lower`, or its first three, or raise the first of `to_raise`."""
    for down, up in ((0.5, 2), (0.25, 4), (0, 10)):
        yield from subject.scaled(to_lower[:1], [down])
        if len(to_lower) > 1:
            yield from subject.scaled(to_lower[:3], [down])
        yield from subject.scaled(to_raise[:1], [up])
