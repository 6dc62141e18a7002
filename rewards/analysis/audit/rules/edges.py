"""Gaps at a threshold that a formula spells out with comparisons, in place of a tier table."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import partial

from rewards.analysis.audit.finding import Evidence, Flaw
from rewards.analysis.audit.subject import Subject
from rewards.analysis.names import number
from rewards.core.errors import RewardError
from rewards.core.formula.arrays import constant
from rewards.core.formula.inference import Inference
from rewards.core.formula.nodes import Node, const, substitute, walk
from rewards.core.spec.program import CompiledTerm


def formula_gaps(subject: Subject) -> Iterator[Flaw]:
    """Terms that test both x < edge and x > edge, and at the edge itself give something beyond either side."""
    knobs = subject.spec.knobs
    for term in subject.spec.program.terms:
        if term.name not in subject.terms:
            continue
        for x, edge in _strict_edges(term.formula, knobs):
            hair = 1e-9 * max(1, abs(edge))
            below, at, above = (_value_at(term.formula, x, edge + offset, knobs) for offset in (-hair, 0, hair))
            beyond_both = abs(at - (below + above) / 2) > abs(above - below) / 2 + 1e-4
            if beyond_both:
                yield Flaw(
                    f"In {subject.called(term.name)}, an input of exactly {number(edge)} passes neither of two strict "
                    f"comparisons and gives {number(at)}, against {number(round(below, 4))} just below it and "
                    f"{number(round(above, 4))} just above. One of the two should include it.",
                    [term.name],
                    evidence=partial(_steps_on_edge, subject, term, x, edge),
                    about=term.name,
                )


def _strict_edges(root: Node, knobs: Mapping[str, float]) -> list[tuple[Node, float]]:
    """Each input x and number for which the formula tests both x < number and x > number."""
    sides_tested: dict[tuple[Node, float], set[bool]] = {}
    for item in walk([root]):
        ordering = item.definition.ordering
        if ordering and ordering.strict and item.args[0].varies != item.args[1].varies:
            left, right = item.args
            x, edge = (left, right) if left.varies else (right, left)
            tests_below = ordering.less == left.varies
            sides_tested.setdefault((x, constant(edge, knobs)), set()).add(tests_below)
    return [key for key, sides in sides_tested.items() if len(sides) == 2]


def _value_at(root: Node, x: Node, value: float, knobs: Mapping[str, float]) -> float:
    """What the formula `root` gives when its input `x` is `value`. NaN if it reads more than `x`.

    For an array `x`, that is what one element gives. It is NaN too where `x` can't stand for a number, as in len(x).
    """
    fixed = substitute(root, {x: const(value)})
    if fixed.varies:
        return math.nan
    try:
        Inference(lambda _: None).check_number(fixed)
    except RewardError:
        return math.nan
    return constant(fixed, knobs)


def _steps_on_edge(subject: Subject, term: CompiledTerm, x: Node, edge: float) -> list[Evidence]:
    if not subject.recorded:
        return []
    active, inputs = subject.steps.elements([term.active, x], subject.spec.knobs)
    return subject.steps.strongest(((active != 0) & (inputs == edge)).any(axis=1))
