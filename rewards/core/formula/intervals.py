"""Interval arithmetic: the rules for `Op.bounds`.

Each rule takes the intervals of an operation's arguments and gives one that holds every result. It need not say that
the result may be missing because an argument may be: `bounds.py` adds that, unless the `Op` hides missing values.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from rewards.core.formula.tiers import first_match, staircase

INF = math.inf


@dataclass(frozen=True)
class Interval:
    """The values that an expression can take."""

    low: float
    high: float
    may_be_missing: bool = False  # or infinite. Either pays 0
    rows: frozenset[int] = frozenset()  # for the index of a tier table's row: those that can match

    def spans(self, value: float) -> bool:
        return self.low <= value <= self.high


ANY = Interval(-INF, INF)
ANY_OR_MISSING = Interval(-INF, INF, may_be_missing=True)
FLAG = Interval(0, 1)
COUNT = Interval(0, INF)


def hull(values: Iterable[float], may_be_missing: bool = False) -> Interval:
    """The least interval that holds `values`. It says nothing if one is NaN, or if all are the same infinity."""
    ends = [float(value) for value in values]
    if any(map(math.isnan, ends)) or min(ends) == INF or max(ends) == -INF:
        return ANY_OR_MISSING
    return Interval(min(ends), max(ends), may_be_missing)


def unknown(*args: Interval) -> Interval:
    """The rule that is safe for any operation."""
    return ANY_OR_MISSING


def rising(function: Callable[..., Any]) -> Callable[..., Interval]:
    """The rule for a function that never falls as an argument rises."""

    def rule(*args: Interval) -> Interval:
        return hull([function(*(arg.low for arg in args)), function(*(arg.high for arg in args))])

    return rule


def within(low: float, high: float) -> Callable[..., Interval]:
    """The rule for a function that is from `low` to `high` for finite arguments, and may be missing for others."""

    def rule(*args: Interval) -> Interval:
        unbounded = any(math.isinf(arg.low) or math.isinf(arg.high) for arg in args)
        return Interval(low, high, may_be_missing=unbounded)

    return rule


least = rising(lambda *ends: reduce(np.minimum, ends))
greatest = rising(lambda *ends: reduce(np.maximum, ends))


def negative(x: Interval) -> Interval:
    """`-x`."""
    return Interval(-x.high, -x.low)


def absolute(x: Interval) -> Interval:
    """`abs(x)`."""
    ends = [abs(x.low), abs(x.high)]
    if x.spans(0):
        ends.append(0.0)
    return hull(ends)


def logarithm(x: Interval) -> Interval:
    """`log(x)`, which has no finite value from 0 down."""
    return hull((np.log(max(end, 0.0)) for end in (x.low, x.high)), x.low <= 0)


def square_root(x: Interval) -> Interval:
    """`sqrt(x)`, which has no value below 0."""
    return hull((np.sqrt(max(end, 0.0)) for end in (x.low, x.high)), x.low < 0)


def product(*factors: Interval) -> Interval:
    """`a * b * …`. An infinite end stands for large numbers, so 0 times it is 0."""

    def times(a: Interval, b: Interval) -> Interval:
        return hull(x * y if x and y else 0.0 for x in (a.low, a.high) for y in (b.low, b.high))

    return reduce(times, factors)


def quotient(a: Interval, b: Interval) -> Interval:
    """`a / b`."""
    if b.low == b.high != 0:
        return hull([a.low / b.low, a.high / b.low])
    if b.spans(0) and not (b.low == 0 and a.low >= 0):
        return ANY_OR_MISSING
    return replace(product(a, _inverse(b)), may_be_missing=b.spans(0))


def _inverse(x: Interval) -> Interval:
    if not x.spans(0):
        return hull([1 / x.low, 1 / x.high])
    return Interval(1 / x.high, INF, may_be_missing=True) if x.low == 0 < x.high else ANY_OR_MISSING


def floored_quotient(a: Interval, b: Interval) -> Interval:
    """`a // b`."""
    ratio = quotient(a, b)
    return Interval(ratio.low - 1, ratio.high, ratio.may_be_missing)


def remainder(a: Interval, b: Interval) -> Interval:
    """`a % b`, which lies between 0 and `b`."""
    return hull([0.0, b.low, b.high], b.spans(0))


def power(base: Interval, exponent: Interval) -> Interval:
    """`base ** exponent`. A negative base needs a whole exponent."""
    whole = exponent.low == exponent.high and exponent.low % 1 == 0
    if whole and exponent.low % 2 == 0:
        base = absolute(base)
    if base.low < 0 and not (whole and (exponent.low > 0 or base.high < 0)):
        return ANY_OR_MISSING
    corners = (np.power(x, float(y)) for x in (base.low, base.high) for y in (exponent.low, exponent.high))
    return hull(corners, base.spans(0) and exponent.low < 0)


def less(a: Interval, b: Interval) -> Interval:
    """`a < b`. As for every flag, the low end is whether it must hold, and the high end whether it can."""
    return Interval(float(a.high < b.low), float(a.low < b.high))


def greater(a: Interval, b: Interval) -> Interval:
    """`a > b`."""
    return less(b, a)


def at_least(a: Interval, b: Interval) -> Interval:
    """`a >= b`."""
    return opposite(less(a, b))


def at_most(a: Interval, b: Interval) -> Interval:
    """`a <= b`."""
    return opposite(less(b, a))


def equal(a: Interval, b: Interval) -> Interval:
    """`a == b`."""
    return Interval(float(a.low == a.high == b.low == b.high), float(a.low <= b.high and b.low <= a.high))


def unequal(a: Interval, b: Interval) -> Interval:
    """`a != b`."""
    return opposite(equal(a, b))


def truth(x: Interval) -> Interval:
    """Whether `x` is other than 0."""
    return Interval(float(not x.spans(0)), float(x.low != 0 or x.high != 0))


def opposite(x: Interval) -> Interval:
    """`not x`."""
    holds = truth(x)
    return Interval(1 - holds.high, 1 - holds.low)


def both(*args: Interval) -> Interval:
    """`a and b and …`."""
    return least(*map(truth, args))


def either(*args: Interval) -> Interval:
    """`a or b or …`."""
    return greatest(*map(truth, args))


def finite(x: Interval) -> Interval:
    """Whether `x` is a number."""
    return FLAG if x.may_be_missing else Interval(1, 1)


def true(x: Interval) -> Interval:
    """Whether `x` is a number other than 0."""
    holds = truth(x)
    return Interval(0, holds.high) if x.may_be_missing else holds


def where(test: Interval, a: Interval, b: Interval) -> Interval:
    """`a if test else b`. A branch that can't be taken doesn't count."""
    holds = FLAG if test.may_be_missing else truth(test)
    taken = []
    if holds.high == 1:
        taken.append(a)
    if holds.low == 0:
        taken.append(b)
    ends = (end for branch in taken for end in (branch.low, branch.high))
    return hull(ends, any(part.may_be_missing for part in (test, *taken)))


def itself(x: Interval, *_: Interval) -> Interval:
    """The rule for an operation that gives one of its first argument's values, or something between them."""
    return x


def among(*items: Interval) -> Interval:
    """`[a, b, …]`. An array's interval holds each of its elements."""
    return hull(end for item in items for end in (item.low, item.high))


def total(x: Interval) -> Interval:
    """The sum of one or more values. A spec doesn't say how many."""
    return Interval(x.low if x.low >= 0 else -INF, x.high if x.high <= 0 else INF)


def norm(x: Interval) -> Interval:
    """`norm(x)`."""
    return total(absolute(x))


def running_total(x: Interval, *_: Interval) -> Interval:
    """`cumsum(x)`, to which a missing value adds 0 and an infinite one stays."""
    return replace(total(hull([x.low, x.high, 0.0])), may_be_missing=True) if x.may_be_missing else total(x)


def fixed(interval: Interval) -> Callable[..., Interval]:
    """The rule for an operation whose limits don't depend on its arguments."""
    return lambda *_: interval


def zscore(x: Interval, counted: Interval) -> Interval:
    """`zscore(x)`, which has no value on a step that is not counted."""
    return Interval(-INF, INF, may_be_missing=counted.low == 0)


def row(comparisons: tuple[str, ...], x: Interval, *thresholds: Interval) -> Interval:
    """The index of the first row of a tier table that `x` matches."""
    numbers = [threshold.low for threshold in thresholds]
    inside = {stair.row for stair in staircase(comparisons, numbers) if stair.low < x.high and stair.high > x.low}
    at_ends = {first_match(end, comparisons, numbers) for end in (x.low, x.high)}
    return Interval(0, len(comparisons), rows=frozenset(inside | at_ends))


def pick(index: Interval, *values: Interval) -> Interval:
    """A tier table's value, among those of the rows that can match."""
    return hull(values[matched].low for matched in index.rows)
