"""Limits on an expression's value on one step, by interval arithmetic: safe, but not always reached.

They assume that recorded signals are present and inside their declared ranges. An array's interval holds every element.

They don't know that two terms exclude each other. A spec doesn't say how many elements an array has, so a `sum` or a
`norm` is bounded on one side at most. `pi` is taken to be the constant unless the spec declares it.
"""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rewards.core.formula.arrays import fixed_value
from rewards.core.formula.intervals import ANY, ANY_OR_MISSING, Interval, hull
from rewards.core.formula.nodes import PI, Column, Node, walk
from rewards.core.formula.texts import is_text

Limits = tuple[float | None, float | None]  # low and high; None where there is none


def limits(
    roots: Sequence[Node], knobs: Mapping[str, float], ranges: Mapping[Node, Limits], optional: Container[Column]
) -> list[Limits]:
    """The limits of each root, given the declared `ranges` of signals. An `optional` column may be missing."""
    found = intervals_of(roots, knobs, ranges, optional)
    return [(_limit(found[root].low), _limit(found[root].high)) for root in roots]


def intervals_of(
    roots: Sequence[Node], knobs: Mapping[str, float], ranges: Mapping[Node, Limits], optional: Container[Column]
) -> dict[Node, Interval]:
    """`limits` as intervals, for the roots and all that is under them."""
    found: dict[Node, Interval] = {}
    with np.errstate(all="ignore"):
        for item in walk(roots):
            interval = _from_arguments(item, found) if item.varies else _of_value(fixed_value(item, knobs))
            if item.varies and item in ranges:
                interval = _narrowed(interval, *ranges[item])
            if item is PI:
                interval = Interval(math.pi, math.pi)
            elif item.op == "signal":
                interval = _when_absent(interval, item.data, optional)
            found[item] = interval
    return found


def _of_value(value: Any) -> Interval:
    if is_text(value):
        return ANY
    return Interval(float(value.min()), float(value.max())) if np.isfinite(value).all() else ANY_OR_MISSING


def _from_arguments(item: Node, found: Mapping[Node, Interval]) -> Interval:
    op = item.definition
    args = [found[arg] for arg in item.args]
    result: Interval = op.with_data(op.bounds, item.data)(*args)
    if not op.hides_missing and any(arg.may_be_missing for arg in args):
        return replace(result, may_be_missing=True)
    return result


def _narrowed(interval: Interval, low: float | None, high: float | None) -> Interval:
    """The part of `interval` inside a declared range; all of it, if the two don't meet."""
    low = interval.low if low is None else max(low, interval.low)
    high = interval.high if high is None else min(high, interval.high)
    return Interval(low, high, interval.may_be_missing) if low <= high else interval


def _when_absent(interval: Interval, column: Column, optional: Container[Column]) -> Interval:
    """`interval` with what a run that lacks the column gives: its default, or no value."""
    if column.default is not None:
        return hull([interval.low, interval.high, column.default])
    return replace(interval, may_be_missing=True) if column in optional else interval


def _limit(end: float) -> float | None:
    return end + 0.0 if math.isfinite(end) else None  # adding 0.0 turns -0.0 into 0.0
