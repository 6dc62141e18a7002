"""Terms that pay again and again, and yet can't be farmed: potentials, and pay for the outcome itself."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd

from rewards.analysis.audit.patterns import correlation
from rewards.analysis.audit.subject import Subject
from rewards.core.formula.arrays import Floats, constant
from rewards.core.formula.nodes import ZERO, Node, const, node, substitute, walk
from rewards.core.formula.shapes import is_number
from rewards.core.scoring.shapes import shape_of

LEAST_DISCOUNT = 0.8  # that a potential may be written with
MOST_PIECES = 40  # of a formula that are tried as its potential
ROUNDING = 1e-6
SAME = 0.9  # the correlation, step by step, of a term that pays for the outcome with the outcome's rises


def is_potential(subject: Subject, name: str) -> bool:
    """Whether a term is k · (γ · x − prev(x)), which no closed loop gains from (Ng et al. 1999)."""
    formula = next(term.formula for term in subject.spec.program.terms if term.name == name)
    if _written_as_potential(subject, formula):
        return True
    if not subject.pattern(name).pays or not subject.pattern(name).costs:
        return False
    return subject.remember("potential", [formula], partial(_pays_as_potential, subject, formula), lambda _: 32)


def _pays_as_potential(subject: Subject, formula: Node) -> bool:
    """Whether the steps show it, with a piece of the formula as x. A log may have prev(x) as a column of its own."""
    steps = subject.steps.thinned(5_000)
    inner = ~steps.first & ~steps.last
    pieces = [item for item in walk([formula]) if item.varies and item is not formula]
    pieces = [item for item in pieces[:MOST_PIECES] if is_number(shape_of(item, subject.run))]
    if not pieces or not is_number(shape_of(formula, subject.run)):
        return False
    paid, *candidates = steps.values([formula, *pieces], subject.spec.knobs)
    for x in candidates:
        pairs = np.column_stack([x, x[steps.previous]])[inner]
        if not np.isfinite(pairs).all() or len(np.unique(pairs)) < 3:  # any two amounts in turn would fit a flag
            continue
        for_now, for_before = np.linalg.lstsq(pairs, paid[inner])[0]
        error = np.abs(pairs @ [for_now, for_before] - paid[inner]).max()
        if error < ROUNDING * np.abs(paid[inner]).max() and LEAST_DISCOUNT <= -for_now / for_before <= 1 + ROUNDING:
            return True
    return False


def _written_as_potential(subject: Subject, formula: Node) -> bool:
    formula = substitute(formula, {node("first"): ZERO, node("last"): ZERO})
    earlier = [item for item in walk([formula]) if item.op == "prev"]
    if len(earlier) != 1 or not is_number(shape_of(earlier[0], subject.run)):
        return False

    def paid(before: float, now: float) -> float:
        fixed = substitute(formula, {earlier[0]: const(before), earlier[0].args[0]: const(now)})
        return np.nan if fixed.varies else constant(fixed, subject.spec.knobs)

    for_now, for_before = paid(0, 1), paid(1, 0)
    probes = [(0, 0), (0.003, 0.001), (-0.002, 0.005), (70, -300), (-500, 110)]
    linear = np.allclose([paid(*at) for at in probes], np.dot(probes, [for_before, for_now]), rtol=1e-6, atol=0)
    return bool(linear and for_before and LEAST_DISCOUNT <= -for_now / for_before <= 1)


def pays_for_outcome(subject: Subject, name: str) -> bool:
    """Whether a term adds up to the outcome, or pays just when the outcome rises and in proportion."""
    outcome, root = subject.outcome, subject.spec.program.outcome
    if outcome is None or root is None:
        return False

    def adds_up(totals: pd.DataFrame, outcome: Floats) -> bool:
        known = np.isfinite(outcome)
        sums = totals[name].to_numpy()[: len(outcome)] / abs(subject.weight(name))
        return np.allclose(sums[known], outcome[known], rtol=1e-6, atol=0)

    peers = subject.peers  # of which the first few mostly settle it
    if adds_up(peers.totals, outcome[peers.positions[:1000]]) and adds_up(subject.totals, outcome):
        return True
    roots = [subject.parts[name], root]
    likeness = subject.remember("outcome", roots, partial(_likeness_to_rises, subject, roots), lambda _: 32)
    return any(np.sign(subject.weight(name)) * value >= SAME for value in likeness)


def _likeness_to_rises(subject: Subject, roots: list[Node]) -> list[float]:
    """A term's correlation with the outcome's change on the same step, on the next and on the one before."""
    steps = subject.steps.thinned(50_000)
    paid, outcome = steps.values(roots, subject.spec.knobs)
    rises = np.nan_to_num(outcome - outcome[steps.previous])
    inner = ~steps.first & ~steps.last
    return [correlation(paid[inner], np.roll(rises, lag)[inner]) for lag in (0, -1, 1)] if inner.any() else []
