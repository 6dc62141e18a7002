"""Gaps at a threshold that a formula spells out with comparisons, in place of a tier table."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import partial

from rewards.analysis.audit.finding import Evidence, Flaw
from rewards.analysis.audit.subject import Subject
from rewards.analysis.names import number
from rewards.core.formula.arrays import constant
from rewards.core.formula.nodes import Node, const, node, walk
from rewards.core.spec.program import CompiledTerm


def formula_gaps(subject: Subject) -> Iterator[Flaw]:
    """Terms that test both x < edge and x > edge, and at the edge itself give something beyond either side."""
    knobs = subject.spec.knobs
    for term in subject.spec.program.terms:
        for x, edge in _strict_edges(term.formula, knobs) if term.name in subject.terms else ():
            hair = 1e-9 * max(1, abs(edge))
            below, at, above = (_value_at(term.formula, x, edge + it, knobs) for it in (-hair, 0, hair))
            if abs(at - (below + above) / 2) > abs(above - below) / 2 + 1e-4:
                yield Flaw(
                    f"In {subject.called(term.name)}, an input of exactly {number(edge)} passes neither of two strict "
                    f"comparisons and gives {number(at)}, against {number(round(below, 4))} just below it and "
                    f"{number(round(above, 4))} just above. One of the two should include it.",
                    [term.name],
                    partial(_landings, subject, term, x, edge),
                    about=term.name,
                )


def _strict_edges(root: Node, knobs: Mapping[str, float]) -> list[tuple[Node, float]]:
    sides: dict[tuple[Node, float], set[bool]] = {}
    for item in walk([root]):
        if item.op in ("lt", "gt") and item.args[0].varies != item.args[1].varies:
            x, edge = sorted(item.args, key=lambda it: not it.varies)
            sides.setdefault((x, constant(edge, knobs)), set()).add((item.op == "lt") == item.args[0].varies)
    return [key for key, seen in sides.items() if len(seen) == 2]


def _value_at(root: Node, x: Node, value: float, knobs: Mapping[str, float]) -> float:
    """NaN if the formula reads more than `x`."""
    fixed: dict[Node, Node] = {}
    for item in walk([root]):
        fixed[item] = const(value) if item is x else node(item.op, *(fixed[it] for it in item.args), data=item.data)
    return math.nan if fixed[root].varies else constant(fixed[root], knobs)


def _landings(subject: Subject, term: CompiledTerm, x: Node, edge: float) -> list[Evidence]:
    if not subject.recorded:
        return []
    active, inputs = subject.steps.values([term.active, x], subject.spec.knobs)
    return subject.steps.strongest((active != 0) & (inputs == edge))
