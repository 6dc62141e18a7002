"""Evaluate an expression graph on many rows at once.

Missing is NaN. It spreads through everything except a decided `and` or `or`, the branch that `where` does
not take, and `has`. Arithmetic is IEEE, so `min(1 / x, 5)` is 5 at zero.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from rewards.core.nodes import Column, Node, walk
from rewards.core.tiers import MATCHES

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]
ZSCORE_EPSILON = 1e-6


class Rows(Protocol):
    """Some rows of a run, in run order."""

    def __len__(self) -> int: ...

    def numbers(self, column: str) -> Floats | None: ...

    @property
    def previous(self) -> Ints: ...

    @property
    def first(self) -> Flags: ...

    @property
    def last(self) -> Flags: ...


def _flag(holds: Any) -> Any:
    return np.asarray(holds, dtype=np.float64)


def _comparison(test: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, test(a, b))


def _logic(decisive: float) -> Callable[..., Any]:
    """`and` is settled by one false value and `or` by one true value, whatever else is missing."""

    def pair(a: Any, b: Any) -> Any:
        a, b = np.abs(np.sign(a)), np.abs(np.sign(b))
        return np.where((a == decisive) | (b == decisive), decisive, a * b)

    return lambda *args: reduce(pair, args)


def _pick(index: Any, *choices: float) -> Any:
    return np.array([*choices, np.nan])[np.where(np.isnan(index), len(choices), index).astype(np.intp)]


OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": lambda *args: reduce(np.add, args),
    "mul": lambda *args: reduce(np.multiply, args),
    "min": lambda *args: reduce(np.minimum, args),
    "max": lambda *args: reduce(np.maximum, args),
    "neg": np.negative,
    "div": np.divide,
    "floordiv": np.floor_divide,
    "mod": np.mod,
    "pow": lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, np.power(a, b)),
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
    "tanh": np.tanh,
    "clip": lambda x, low, high: np.minimum(np.maximum(x, low), high),
    "lt": _comparison(np.less),
    "le": _comparison(np.less_equal),
    "gt": _comparison(np.greater),
    "ge": _comparison(np.greater_equal),
    "eq": _comparison(np.equal),
    "ne": _comparison(np.not_equal),
    "and": _logic(0.0),
    "or": _logic(1.0),
    "not": lambda x: 1.0 - np.abs(np.sign(x)),
    "where": lambda test, a, b: np.where(np.isnan(test), np.nan, np.where(test != 0, a, b)),
    "finite": lambda x: _flag(np.isfinite(x)),
    "true": lambda x: _flag(np.isfinite(x) & (x != 0)),
    "pick": _pick,
}


def running_zscore(x: Floats, counted: Flags) -> Floats:
    """(x - mean) / (std + 1e-6) over the counted rows so far, this one included; x while std ≤ 1e-6.

    Welford's update as two cumulative sums, which stays exact for constant input.
    """
    rows = np.flatnonzero(counted & np.isfinite(x))
    result = np.full(len(x), np.nan)
    if len(rows):
        shifted, count = x[rows] - x[rows[0]], np.arange(1, len(rows) + 1)
        mean = np.cumsum(shifted) / count
        squares = np.cumsum((shifted - np.append(0.0, mean[:-1])) * (shifted - mean))
        std = np.sqrt(np.maximum(squares, 0) / count)
        result[rows] = np.where(std <= ZSCORE_EPSILON, x[rows], (shifted - mean) / (std + ZSCORE_EPSILON))
    return result


def evaluate(roots: Sequence[Node], knobs: Mapping[str, float], rows: Rows) -> Iterator[Floats]:
    """The values of each root on `rows`, one read-only array at a time."""
    # Keep a result only until its last reader has had it, so memory does not grow with the formula.
    readers = Counter([*roots, *(arg for item in walk(roots) for arg in item.args)])
    kept: dict[Node, Any] = {}

    def value(item: Node) -> Any:
        if item not in kept:
            kept[item] = _apply(item, map(value, item.args), knobs, rows)
        readers[item] -= 1
        return kept[item] if readers[item] else kept.pop(item)

    for root in roots:
        with np.errstate(all="ignore"):
            result = value(root)
        yield np.broadcast_to(result, len(rows))


def constant(item: Node, knobs: Mapping[str, float]) -> float:
    """The value of an expression that reads no row."""
    if item.op == "const":
        return float(item.data)
    values: dict[Node, Any] = {}
    with np.errstate(all="ignore"):
        for part in walk([item]):
            values[part] = _apply(part, (values[arg] for arg in part.args), knobs, None)
    return float(values[item])


def _apply(item: Node, args: Iterator[Any], knobs: Mapping[str, float], rows: Rows | None) -> Any:
    match item.op:
        case "const":
            return np.float64(item.data)
        case "knob":
            return np.float64(knobs[item.data])
        case "add":
            return reduce(np.add, args)  # one operand in memory at a time
        case "row":
            x, *thresholds = args
            index = np.where(np.isnan(x), np.nan, len(thresholds))
            for row in reversed(range(len(thresholds))):
                np.putmask(index, MATCHES[item.data[row]](x, thresholds[row]), row)
            return index
        case op if op in OPERATIONS:
            return OPERATIONS[op](*args)
    assert rows is not None
    match item.op:
        case "signal" | "present":
            return _read(item.op, item.data, rows)
        case "prev":
            return np.broadcast_to(next(args), len(rows))[rows.previous]
        case "zscore":
            x, counted = (np.broadcast_to(arg, len(rows)) for arg in args)
            return running_zscore(x, counted != 0)
    return _flag(rows.first if item.op == "first" else rows.last)


def _read(op: str, column: Column, rows: Rows) -> Any:
    values = rows.numbers(column.name)
    if op == "present":
        return _flag(False if values is None else np.isfinite(values))
    return values if values is not None else np.float64(np.nan if column.default is None else column.default)
