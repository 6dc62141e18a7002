"""Potential-based shaping changes no best policy (Ng et al. 1999), and yet it can change a ranking of episodes.

Its sum is the potential where the episode stops, less that where it starts. So a behaviour that lingers at a high
potential until the step limit keeps what it would have had to give back. Here are two ways to see through that
which cost no episodes. `handovers` has a third.
"""

import numpy as np

from rewards.core.formula.arrays import Floats, constant
from rewards.core.formula.nodes import ZERO, Node, const, node, substitute, walk
from rewards.core.spec.program import CompiledTerm
from rewards.core.spec.spec import Spec
from rewards.hunting.arena import Played, term_weights

_PROBES = [(0, 0), (0.003, 0.001), (-0.002, 0.005), (70, -300), (-500, 110)]  # potentials, before and after a step


def carried_on(play: Played, discount: float) -> float:
    """The return, had a truncated episode gone on for ever at its late rate. This is what a learner bootstraps."""
    if discount == 1:
        return play.pay
    return float(play.pay + play.truncated * discount**play.length * play.late_rate / (1 - discount))


def unshaped_weights(spec: Spec) -> Floats | None:
    """The terms' weights, with 0 for each that is written as k · (γ · x − prev(x)). None if that changes none."""
    terms = spec.program.terms
    weights = term_weights(spec)
    unshaped = np.where([_is_shaping(term, spec) for term in terms], 0.0, weights)
    return unshaped if spec.program.total_formula is None and (unshaped != weights).any() else None


def _is_shaping(term: CompiledTerm, spec: Spec) -> bool:
    """Without a discount, `x - prev(x)` is as likely the pay for a running count, so the formula must name it."""
    inner_step = {node("first"): ZERO, node("last"): ZERO}
    formula, when = substitute(term.formula, inner_step), substitute(term.when, inner_step)
    if when.varies or (spec.knobs["discount"] == 1 and "discount" not in formula.knobs):
        return False
    return any(_is_difference(formula, earlier, spec) for earlier in walk([formula]) if earlier.op == "prev")


def _is_difference(formula: Node, earlier: Node, spec: Spec) -> bool:
    def paid(before: float, after: float) -> float:
        fixed = substitute(formula, {earlier: const(before), earlier.args[0]: const(after)})
        return np.nan if fixed.varies else constant(fixed, spec.knobs)

    factor = -paid(1, 0)
    expected = [factor * (spec.knobs["discount"] * after - before) for before, after in _PROBES]
    return bool(factor and np.allclose([paid(*probe) for probe in _PROBES], expected, rtol=1e-6, atol=0))
