"""A bonus that leaves its range, as `1 - length / limit` does for a length far past the limit."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from rewards.analysis.audit.finding import Flaw
from rewards.analysis.audit.subject import Subject
from rewards.analysis.names import amount, noun
from rewards.core.errors import counted
from rewards.core.formula.nodes import LOGGED, walk
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.scoring.activity import ROUNDING
from rewards.core.spec.program import CompiledTerm

FEW = 0.25  # of the episodes, at most
FEWEST_IN_RANGE = 6  # episodes that it pays
FAR = 1.5  # times the most that it pays


class _Break(NamedTuple):
    """Amounts are before the weight's size."""

    episodes: int  # in which it costs
    lowest: float
    highest: float


def range_breaks(subject: Subject) -> Iterator[Flaw]:
    """Each bonus that pays in most episodes, and in a few costs far more than it ever pays."""
    for term in subject.spec.program.terms:
        if term.name not in subject.firing or term.formula is LOGGED:
            continue
        pattern, weight = subject.pattern(term.name), subject.weight(term.name)
        if not 0 < pattern.costs < pattern.pays:
            continue
        declared = subject.spec.model.terms[term.name].kind == "bonus"
        find = partial(_break, subject, term, declared=declared)
        if found := subject.remember(("range", weight < 0, declared), [term.unweighted], find, lambda _: 100):
            count = len(subject.steps.episodes)
            yield Flaw(
                f"{subject.called(term.name)} stays between 0 and {amount(abs(weight) * found.highest)} in "
                f"{count - found.episodes:,} of {counted(count, noun(subject.run))}, but in the other "
                f"{found.episodes:,} it falls as far as {amount(abs(weight) * found.lowest)}. If it is meant as a "
                "bonus, it lacks a floor such as max(0, …).",
                [term.name],
                evidence=partial(lambda name: subject.steps.strongest(-subject.paid(name)), term.name),
                about=term.name,
            )


def _break(subject: Subject, term: CompiledTerm, *, declared: bool) -> _Break | None:
    """Unless it is `declared` a bonus, it must pay at most 1, and cost no fixed price: that is a penalty, and meant.

    One cost is a price if the formula states it, or if it recurs in a term whose pay is in fixed amounts too.
    """
    steps = subject.steps
    values = np.sign(subject.weight(term.name)) * steps.value(term.unweighted, subject.spec.knobs)
    costing = np.minimum.reduceat(values, steps.starts[:-1]) < -ROUNDING
    in_range = ~costing & (np.maximum.reduceat(values, steps.starts[:-1]) > ROUNDING)
    lowest, highest = float(values.min()), float(values.max())
    if costing.mean() > FEW or in_range.sum() < FEWEST_IN_RANGE or lowest > -FAR * highest:
        return None
    if not declared:
        costs = values[values < -ROUNDING]
        numbers = [item.data for item in walk([term.formula]) if item.op == "const"]
        numbers += [subject.spec.knobs[name] for name in term.formula.knobs]
        from_a_list = len(costs) > 1 and subject.pattern(term.name).priced
        is_price = np.ptp(costs) < TOLERANCE and (from_a_list or np.isclose(np.abs(numbers), -lowest).any())
        if is_price or highest > 1 + TOLERANCE or lowest > -1:
            return None
    return _Break(int(costing.sum()), lowest, highest)
