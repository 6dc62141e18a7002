"""A spec's bounds as instructions, with which `web/bounds` moves the ceiling under any knob."""

import math
from collections.abc import Mapping
from typing import Any

from rewards.core.formula import intervals
from rewards.core.formula.arrays import fixed_value
from rewards.core.formula.bounds import intervals_of
from rewards.core.formula.nodes import Node, walk
from rewards.core.formula.texts import is_text
from rewards.core.spec.spec import Spec
from rewards.views.drag.cutting import IN_BROWSER

# The operations that have a rule in `web/bounds/intervals.js`.
WITH_A_RULE = IN_BROWSER | {"index", "stack", "sum", "mean", "norm", "any", "all", "amin", "amax"}


def outline(spec: Spec) -> dict[str, Any]:
    """Instructions for all that names a knob, over the intervals of the rest.

    `top` and `terms` are the instructions that give a step's reward and, without a `total`, each unmuted term before
    its weight. The `frozen` knobs are under something that only Python can work out, such as a search in a text.
    """
    program = spec.program
    is_plain_sum = program.total_formula is None
    terms = {term.name: term.unweighted for term in program.terms if is_plain_sum and not term.muted}
    roots = [program.step_reward(), *terms.values()]
    found = intervals_of(roots, spec.knobs, program.ranges, program.optional)
    items = walk(roots)
    followed = {item for item in items if item.knobs and _is_followed(item, spec.knobs)}
    needed = set(roots)
    for item in reversed(items):
        if item in needed and item in followed:
            needed.update(item.args)
    number_of = {item: number for number, item in enumerate(item for item in items if item in needed)}

    def instruction(item: Node) -> dict[str, Any]:
        if item not in followed:
            return {"op": "given", "args": [], "data": _given(item, found[item], spec.knobs)}
        return {
            "op": item.op,
            "args": [number_of[arg] for arg in item.args],
            "data": item.data if item.op in ("knob", "row") else None,
            "varies": item.varies,
            "range": program.ranges.get(item),
        }

    given = (item for item in needed - followed if not item.varies or item.definition.bounds is not intervals.unknown)
    return {
        "instructions": [instruction(item) for item in number_of],
        "top": number_of[roots[0]],
        "terms": [(name, number_of[root]) for name, root in terms.items()],
        "frozen": sorted({name for item in given for name in item.knobs}),
    }


def _is_followed(item: Node, knobs: Mapping[str, float]) -> bool:
    """What reads no row is worked out as a number, and the rest by a rule for intervals."""
    if item.varies:
        return item.op in WITH_A_RULE
    return item.op == "knob" or (item.op in IN_BROWSER and all(_number(arg, knobs) is not None for arg in item.args))


def _number(item: Node, knobs: Mapping[str, float]) -> float | None:
    """None unless it is one number, the same on every row."""
    if item.varies:
        return None
    value = fixed_value(item, knobs)
    return None if value.ndim > 1 or is_text(value) else float(value.item())


def _given(item: Node, interval: intervals.Interval, knobs: Mapping[str, float]) -> dict[str, Any]:
    """JSON has no infinity and no NaN, so those are texts that JavaScript reads as numbers."""

    def spelt(value: float | None) -> float | str:
        if value is None or math.isnan(value):
            return "NaN"
        return value if math.isfinite(value) else str(value).replace("inf", "Infinity")

    ends = {"low": spelt(interval.low), "high": spelt(interval.high), "value": spelt(_number(item, knobs))}
    return ends | {"mayBeMissing": bool(interval.may_be_missing), "rows": sorted(interval.rows)}
