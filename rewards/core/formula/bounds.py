"""Limits on one step's reward, by interval arithmetic: safe, but not always reached.

They assume that recorded signals are present and inside their declared ranges.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from rewards.core.formula.arrays import OPERATIONS, constant
from rewards.core.formula.nodes import Node, add, node, only, walk
from rewards.core.formula.tiers import first_match, staircase
from rewards.core.spec.program import Program

INF = math.inf


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    broken: bool = False  # it may also be missing or infinite, which pays 0

    def spans(self, value: float) -> bool:
        return self.low <= value <= self.high


_ANY = Interval(-INF, INF)
_FLAG = Interval(0, 1)


Limits = tuple[float | None, float | None]


def step_bounds(program: Program, knobs: Mapping[str, float]) -> Limits:
    total = program.total() or add(*(term.value for term in program.terms))
    return _limits([only(node("finite", total), total)], program, knobs)[0]


def term_bounds(program: Program, knobs: Mapping[str, float]) -> dict[str, Limits]:
    """Each unmuted term's limits before its weight."""
    terms = {term.name: term.unweighted for term in program.terms if not term.muted}
    return dict(zip(terms, _limits(list(terms.values()), program, knobs), strict=True))


def _limits(roots: list[Node], program: Program, knobs: Mapping[str, float]) -> list[Limits]:
    found: dict[Node, Interval] = {}
    with np.errstate(all="ignore"):
        for item in walk(roots):
            found[item] = _declared(item, _interval(item, found, knobs), program)

    def finite(end: float) -> float | None:
        return end + 0.0 if math.isfinite(end) else None

    return [(finite(found[root].low), finite(found[root].high)) for root in roots]


def _declared(item: Node, interval: Interval, program: Program) -> Interval:
    if item.varies and item in program.ranges:
        low, high = program.ranges[item]
        low = interval.low if low is None else max(low, interval.low)
        high = interval.high if high is None else min(high, interval.high)
        interval = Interval(low, high, interval.broken) if low <= high else interval
    if item.op == "signal" and item.data.default is not None:
        return _hull([interval.low, interval.high, item.data.default])
    return replace(interval, broken=True) if item.op == "signal" and item.data in program.optional else interval


def _interval(item: Node, found: Mapping[Node, Interval], knobs: Mapping[str, float]) -> Interval:
    if not item.varies:
        value = constant(item, knobs)
        return Interval(value, value) if math.isfinite(value) else Interval(-INF, INF, True)
    args = [found[arg] for arg in item.args]
    match item.op:
        case "signal":
            return _ANY
        case "first" | "last" | "present":
            return _FLAG
        case "finite":
            return _FLAG if args[0].broken else Interval(1, 1)
        case "true":
            return Interval(0 if args[0].broken else _truth(args[0]).low, _truth(args[0]).high)
        case "zscore":
            return Interval(-INF, INF, args[0].broken or args[1].low == 0)
        case "row":
            return Interval(0, len(item.data), args[0].broken)
        case "pick":
            x, *thresholds = (found[arg] for arg in item.args[0].args)
            rows = _rows_reached(x, item.args[0].data, [threshold.low for threshold in thresholds])
            return _hull((args[1 + row].low for row in rows), x.broken)
        case "where":
            test = _FLAG if args[0].broken else _truth(args[0])
            taken = [args[1]] * (test.high == 1) + [args[2]] * (test.low == 0)
            return _hull((end for it in taken for end in (it.low, it.high)), _any_broken([args[0], *taken]))
    result: Interval = _RULES[item.op](*args)
    return replace(result, broken=result.broken or _any_broken(args))


def _any_broken(intervals: Iterable[Interval]) -> bool:
    return any(interval.broken for interval in intervals)


def _hull(values: Iterable[float], broken: bool = False) -> Interval:
    ends = [float(value) for value in values]
    if any(map(math.isnan, ends)) or min(ends) == INF or max(ends) == -INF:
        return Interval(-INF, INF, True)
    return Interval(min(ends), max(ends), broken)


def _rows_reached(x: Interval, ops: tuple[str, ...], thresholds: list[float]) -> set[int]:
    inside = {stair.row for stair in staircase(ops, thresholds) if stair.low < x.high and stair.high > x.low}
    return inside | {first_match(end, ops, thresholds) for end in (x.low, x.high)}


def _truth(x: Interval) -> Interval:
    return Interval(float(not x.spans(0)), float(x.low != 0 or x.high != 0))


def _rising(op: str) -> Callable[..., Interval]:
    """The rule for an operation that never falls as an argument rises."""
    apply = OPERATIONS[op]
    return lambda *args: _hull([apply(*(it.low for it in args)), apply(*(it.high for it in args))])


def _from_zero(op: str, x: Interval, broken: bool) -> Interval:
    return _hull((OPERATIONS[op](max(end, 0.0)) for end in (x.low, x.high)), broken)


def _times(a: Interval, b: Interval) -> Interval:
    return _hull(x * y if x and y else 0.0 for x in (a.low, a.high) for y in (b.low, b.high))


def _inverse(x: Interval) -> Interval:
    if not x.spans(0):
        return _hull([1 / x.low, 1 / x.high])
    return Interval(1 / x.high, INF, True) if x.low == 0 < x.high else Interval(-INF, INF, True)


def _divide(a: Interval, b: Interval) -> Interval:
    if b.low == b.high != 0:
        return _hull([a.low / b.low, a.high / b.low])
    if b.spans(0) and not (b.low == 0 and a.low >= 0):
        return Interval(-INF, INF, True)
    return replace(_times(a, _inverse(b)), broken=b.spans(0))


def _absolute(x: Interval) -> Interval:
    return _hull([abs(x.low), abs(x.high), *([0.0] if x.spans(0) else [])])


def _power(base: Interval, exponent: Interval) -> Interval:
    whole = exponent.low == exponent.high and exponent.low % 1 == 0
    if whole and exponent.low % 2 == 0:
        base = _absolute(base)
    if base.low < 0 and not (whole and (exponent.low > 0 or base.high < 0)):
        return Interval(-INF, INF, True)
    corners = (np.power(x, float(y)) for x in (base.low, base.high) for y in (exponent.low, exponent.high))
    return _hull(corners, base.spans(0) and exponent.low < 0)


def _floor_divide(a: Interval, b: Interval) -> Interval:
    ratio = _divide(a, b)
    return Interval(ratio.low - 1, ratio.high, ratio.broken)


def _less(a: Interval, b: Interval) -> Interval:
    return Interval(float(a.high < b.low), float(a.low < b.high))


def _negation(x: Interval) -> Interval:
    return Interval(1 - _truth(x).high, 1 - _truth(x).low)


def _equal(a: Interval, b: Interval) -> Interval:
    return Interval(float(a.low == a.high == b.low == b.high), float(a.low <= b.high and b.low <= a.high))


_RULES: dict[str, Any] = {
    **{op: _rising(op) for op in ("add", "min", "max", "clip", "exp", "tanh")},
    "prev": lambda x: x,
    "neg": lambda x: Interval(-x.high, -x.low),
    "mul": lambda *args: reduce(_times, args),
    "div": _divide,
    "floordiv": _floor_divide,
    "mod": lambda a, b: _hull([0.0, b.low, b.high], b.spans(0)),
    "pow": _power,
    "abs": _absolute,
    "log": lambda x: _from_zero("log", x, x.low <= 0),
    "sqrt": lambda x: _from_zero("sqrt", x, x.low < 0),
    "lt": _less,
    "gt": lambda a, b: _less(b, a),
    "ge": lambda a, b: _negation(_less(a, b)),
    "le": lambda a, b: _negation(_less(b, a)),
    "eq": _equal,
    "ne": lambda a, b: _negation(_equal(a, b)),
    "not": _negation,
    "and": lambda *args: _rising("min")(*map(_truth, args)),
    "or": lambda *args: _rising("max")(*map(_truth, args)),
}
