"""What a run feeds into a tier table, and where it lands."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from rewards.core.formula.arrays import Floats, Ints, evaluate
from rewards.core.formula.nodes import ONE, ZERO, Node, const, every, node, walk
from rewards.core.run.reduction import Query
from rewards.core.run.run import CHART_STEPS, Run
from rewards.core.spec.program import otherwise_knob
from rewards.core.spec.spec import Spec


@dataclass(frozen=True)
class TierUsage:
    inputs: Floats  # sorted, one for each step on which a term looks the table up; of a large run, a sample
    counts: Ints  # for each row, then for `otherwise`


def tier_usage(run: Run, spec: Spec, table: str, episodes: list[int] | None = None) -> TierUsage:
    """A step counts once for each distinct input, however many terms look that input up."""
    lookups = _lookups(spec, table)
    rows = range(len(spec.model.tiers[table].rows) + 1)
    landed = [every(used, node("eq", matched, const(row))) for matched, used in lookups for row in rows]
    pairs = [it for matched, used in lookups for it in (matched.args[0], used)]
    if episodes is None:
        counts = [it[0] for it in run.reduce([Query("peak", it) for it in landed], spec.knobs)]
        sample = run.sample(CHART_STEPS)
        inputs = run.cached(
            ("tier inputs", *(Query("count", it).key(spec.knobs) for it in pairs)),
            lambda: _inputs(list(evaluate(pairs, spec.knobs, sample.rows()))),
            lambda it: it.nbytes,
        )
    else:
        found = [run.store.episode_values([*landed, *pairs], spec.knobs, it) for it in episodes]
        values = [np.concatenate(each) for each in zip(*found, strict=True)]
        counts, inputs = [it.sum() for it in values[: len(landed)]], _inputs(values[len(landed) :])
    return TierUsage(inputs, np.reshape(counts, (-1, len(rows))).sum(axis=0).astype(np.intp))


def _inputs(pairs: list[Floats]) -> Floats:
    return np.sort(np.concatenate([[], *(x[used != 0] for x, used in zip(pairs[::2], pairs[1::2], strict=True))]))


def _lookups(spec: Spec, table: str) -> list[tuple[Node, Node]]:
    """For each distinct input, the row that it matches, and whether a term looks it up on this step."""
    if ("lookups", table) not in spec.program.cache:
        users = [(term.formula, term.active) for term in spec.program.terms]
        users += [(term.when, ONE) for term in spec.program.terms]
        total = spec.program.total(dict.fromkeys(spec.model.terms, ONE))
        lookups: dict[Node, list[Node]] = {}
        for root, active in [*users, *([(total, ONE)] if total else [])]:
            for item in walk([root]):
                if item.op == "pick" and item.args[-1].data == otherwise_knob(table):
                    lookups.setdefault(item.args[0], []).append(active)
        spec.program.cache["lookups", table] = [
            (matched, every(node("or", ZERO, *actives), node("finite", matched.args[0])))
            for matched, actives in lookups.items()
        ]
    return cast("list[tuple[Node, Node]]", spec.program.cache["lookups", table])
