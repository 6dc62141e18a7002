"""Terms that measure the same thing."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from rewards.analysis.audit.finding import Fix, Flaw
from rewards.analysis.audit.patterns import correlation
from rewards.analysis.audit.steps import ZERO
from rewards.analysis.audit.subject import Subject
from rewards.analysis.names import number
from rewards.core.formula.nodes import Node
from rewards.core.spec.program import CompiledTerm

REDUNDANT = 0.99
FEWEST_STEPS = 4


def redundant_terms(subject: Subject) -> Iterator[Flaw]:
    if not subject.run.has_steps:  # sums over episodes move together just because episodes differ in length
        return
    patterns = {name: subject.pattern(name) for name in subject.live}
    varied = {name for name, it in patterns.items() if not it.constant and it.pays + it.costs >= FEWEST_STEPS}
    terms = [term for term in subject.spec.program.terms if term.name in varied]
    sketches = np.array([patterns[term.name].sketch for term in terms], ndmin=2)
    taken = set[str]()
    # Sketches shortlist the pairs, so that not every pair has to be read step by step.
    for a, b in np.argwhere(np.triu(np.abs(np.einsum("ik,jk->ij", sketches, sketches)) > 0.97, 1)):
        first, second = terms[a].name, terms[b].name
        if {first, second} & taken or _same_formula(terms[a], terms[b]):
            continue
        roots = [terms[a].unweighted, terms[b].unweighted]
        together, slope = subject.remember("twins", roots, partial(_likeness, subject, roots), len)
        if abs(together) > REDUNDANT:
            taken.add(second)
            merged = float(f"{subject.weight(first) + slope * subject.weight(second):.4g}")
            yield Flaw(
                f"{subject.called(first, second)} measure the same thing: they correlate at "
                f"{number(together, 4)} over the steps. Only their combined weight matters, so one can go.",
                [first, second],
                partial(subject.largest, second),
                partial(list, [Fix({first: merged, second: 0.0}), Fix({second: 0.0}), Fix({first: 0.0})]),
                second,
            )


def _same_formula(a: CompiledTerm, b: CompiledTerm) -> bool:
    """Two prices on one measurement are plain to see, and meant."""
    return a.formula is b.formula if a.formula.varies else a.when is b.when


def _likeness(subject: Subject, roots: list[Node]) -> tuple[float, float]:
    """The correlation, and how much of the first one unit of the second is."""
    a, b = subject.steps.values(roots, subject.spec.knobs)
    together = correlation(a, b)
    # Terms that close an episode correlate just by firing together, so they must also agree between episodes.
    last, agree = subject.steps.last, True
    if not subject.run.one_step and not ((np.abs(a) > ZERO) & ~last).any():
        agree = abs(correlation(a[last], b[last])) > REDUNDANT
    return (together, together * float(b.std() / a.std())) if agree else (0.0, 0.0)
