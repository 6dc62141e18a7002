"""Terms that measure the same thing."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from rewards.analysis.audit.finding import Fix, Flaw
from rewards.analysis.audit.patterns import Pattern, correlation
from rewards.analysis.audit.subject import Subject
from rewards.analysis.names import number
from rewards.core.formula.nodes import Node
from rewards.core.scoring.activity import ROUNDING
from rewards.core.spec.program import CompiledTerm

REDUNDANT = 0.99  # correlation over the steps, of either sign
SHORTLISTED = 0.97  # the same, as sketches estimate it
MOST_DOUBTFUL = 10  # for each term, partners to read whose sketches fall short of REDUNDANT
FEWEST_STEPS = 4  # on which a term fires


def redundant_terms(subject: Subject) -> Iterator[Flaw]:
    """Two terms correlate beyond ±0.99 over the steps.

    The flaw is about the second, which can go.

    Two terms with the same formula are let be.
    """
    if not subject.run.has_steps:  # sums over episodes move together just because episodes differ in length
        return
    redundant: set[str] = set()
    for first_term, second_term in _shortlist(subject, redundant):
        first, second = first_term.name, second_term.name
        roots = [first_term.unweighted, second_term.unweighted]
        likeness, slope = subject.remember("twins", roots, partial(_likeness, subject, roots), len)
        if abs(likeness) > REDUNDANT:
            redundant.add(second)
            merged = float(f"{subject.weight(first) + slope * subject.weight(second):.4g}")
            yield Flaw(
                f"{subject.called(first, second)} measure the same thing: they correlate at "
                f"{number(likeness, 4)} over the steps. Only their combined weight matters, so one can go.",
                [first, second],
                evidence=partial(subject.largest, second),
                remedies=[Fix({first: merged, second: 0.0}), Fix({second: 0.0}), Fix({first: 0.0})].copy,
                about=second,
            )


def _shortlist(subject: Subject, redundant: set[str]) -> Iterator[tuple[CompiledTerm, CompiledTerm]]:
    """The pairs of terms whose sketches are alike, so that not every pair has to be read step by step.

    It passes over the terms in `redundant`, which grows meanwhile.
    """
    varied = {name for name in subject.firing if _varies_enough(subject.pattern(name))}
    terms = [term for term in subject.spec.program.terms if term.name in varied]
    sketches = np.array([subject.pattern(term.name).sketch for term in terms], ndmin=2)
    for position, first in enumerate(terms):
        if first.name in redundant:
            continue
        later = terms[position + 1 :]
        likeness = np.abs(np.einsum("jk,k->j", sketches[position + 1 :], sketches[position]))
        alike = [
            index
            for index in np.flatnonzero(likeness > SHORTLISTED).tolist()
            if later[index].name not in redundant and not _same_formula(first, later[index])
        ]
        likeliest = {alike[rank] for rank in np.argsort(-likeness[alike])[:MOST_DOUBTFUL]}
        yield from ((first, later[index]) for index in alike if index in likeliest or likeness[index] > REDUNDANT)


def _varies_enough(pattern: Pattern) -> bool:
    return not pattern.constant and pattern.pays + pattern.costs >= FEWEST_STEPS


def _same_formula(first: CompiledTerm, second: CompiledTerm) -> bool:
    """Whether two terms put prices on one measurement, which is plain to see, and meant."""
    if first.formula.varies:
        return first.formula is second.formula
    return first.when is second.when


def _likeness(subject: Subject, roots: list[Node]) -> tuple[float, float]:
    """The correlation of two terms over the steps, and the slope of the second's regression on the first."""
    first, second = subject.steps.values(roots, subject.spec.knobs)
    last = subject.steps.last
    # Terms that close an episode correlate just by firing together, so they must also agree between episodes.
    if not subject.run.one_step and not ((np.abs(first) > ROUNDING) & ~last).any():
        agree_between_episodes = abs(correlation(first[last], second[last])) > REDUNDANT
        if not agree_between_episodes:
            return 0.0, 0.0
    likeness = correlation(first, second)
    return likeness, likeness * float(second.std() / first.std())
