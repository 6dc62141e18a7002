"""Which knobs a fit may move, besides the live ones.

| kind | knobs | found by |
|---|---|---|
| curved | weights, tier values and multipliers that are not live, as under a non-linear `total` | `curved.py` |
| shape | tier thresholds, and the other params that have a `min` or a `max` | `search.py` |

The discount stays, since it belongs to the trainer. So does a param that is a switch, and any knob that reaches a
user's function or a model, which each trial would have to run again. The threshold of an `==` tier stays too.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

from rewards.analysis.live import live_knobs
from rewards.core.formula.nodes import Node, walk
from rewards.core.scoring.products import ScoringPlan, plan_for
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.knob_limits import locked_knobs
from rewards.core.spec.program import otherwise_knob, row_knob
from rewards.core.spec.spec import Spec

_COSTLY = ("call", "model", "model_cut")
_LOGIC = ("true", "not", "and", "or")


@dataclass(frozen=True)
class Movable:
    """A reward's unlocked knobs, by how a fit treats them. Each list is in the spec's order."""

    live: list[str]
    curved: list[str]
    shapes: list[str]
    unranged: list[str]  # params that would be among `shapes` if they had a range
    costly: list[str]  # those that reach a user's function or a model

    @property
    def names(self) -> list[str]:
        """All that a fit may move."""
        return [*self.live, *self.curved, *self.shapes]


def movable(scores: Scores, lock: Collection[str] = (), *, unlock: bool = False) -> Movable:
    """The knobs that neither the spec nor `lock` locks. With `unlock`, the spec's locks don't count."""
    spec = scores.spec
    locked = set() if unlock else locked_knobs(spec, lock)
    live = live_knobs(scores)
    nodes = walk(_roots(scores.plan))
    costly = set().union(*(item.knobs for item in nodes if item.op in _COSTLY))
    used = {item.data for item in nodes if item.op == "knob"}
    used.update(name for _, product in scores.plan.products for name in product.knobs)
    rest = used.difference(live, costly, _switches(nodes) & spec.model.params.keys(), ["discount"])

    rows = [(table, row) for table, tiers in spec.model.tiers.items() for row in tiers.rows]
    amounts = {*spec.model.terms, *map(otherwise_knob, spec.model.tiers)}
    amounts.update(row_knob(table, row.id, "value") for table, row in rows)
    if spec.program.total_formula is not None and not rest.isdisjoint(spec.model.params):
        amounts |= _multipliers(spec)
    # The threshold of `==` names a value, such as an action's number.
    ranged = {row_knob(table, row.id, "threshold") for table, row in rows if row.op != "=="}
    ranged.update(name for name, param in spec.model.params.items() if (param.min, param.max) != (None, None))

    def unlocked(names: Collection[str]) -> list[str]:
        return [name for name in spec.knobs if name in names and name not in locked]

    return Movable(
        live=unlocked(set(live)),
        curved=unlocked(rest & amounts),
        shapes=unlocked((rest - amounts) & ranged),
        unranged=unlocked((rest - amounts - ranged) & spec.model.params.keys()),
        costly=unlocked(costly - {"discount"}),
    )


def _roots(plan: ScoringPlan) -> list[Node]:
    return [root for _, product in plan.products for root in (*product.factors, product.feature)]


def _switches(nodes: list[Node]) -> set[str]:
    """The knobs that are read as true or false, as highway-env's `normalize` is."""
    tests = [item.args[0] for item in nodes if item.op == "where"]
    tests += [arg for item in nodes if item.op in _LOGIC for arg in item.args]
    return {test.data for test in tests if test.op == "knob"}


def _multipliers(spec: Spec) -> set[str]:
    """The knobs that would be live if the terms were just added up."""
    program = spec.program
    if "plain sum" not in program.cache:
        program.cache["plain sum"] = replace(program, total_formula=None, cache={})
    plain = program.cache["plain sum"]
    assert isinstance(plain, type(program))
    plan = plan_for(plain, spec.knobs)
    return {name for _, product in plan.products for name in product.knobs} - plan.fixed_knobs
