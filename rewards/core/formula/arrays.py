"""Evaluate an expression graph on many rows at once.

Missing is NaN. It spreads through everything except a decided `and` or `or`, the branch that `where` does
not take, and `has`. Arithmetic is IEEE, so `min(1 / x, 5)` is 5 at zero.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rewards.core.formula.nodes import Column, Node, walk
from rewards.core.formula.shortcuts import COMPARISONS, shortcut
from rewards.core.formula.tiers import MATCHES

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


def _floats(values: Any) -> Any:
    return np.asarray(values, dtype=np.float64)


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
    **{op: _comparison(test) for op, test in COMPARISONS.items()},
    "and": _logic(0.0),
    "or": _logic(1.0),
    "not": lambda x: 1.0 - np.abs(np.sign(x)),
    "where": lambda test, a, b: np.where(np.isnan(test), np.nan, np.where(test != 0, a, b)),
    "finite": lambda x: _floats(np.isfinite(x)),
    "true": lambda x: _floats(np.isfinite(x) & (x != 0)),
    "pick": _pick,
}


class Moments(NamedTuple):
    """What a running z-score needs of the rows so far."""

    size: int = 0
    mean: float = 0.0
    squares: float = 0.0  # of the distances from the mean

    @classmethod
    def of(cls, x: Floats) -> "Moments":
        if not len(x):
            return cls()
        mean = x[0] + (x - x[0]).mean()
        return cls(len(x), float(mean), float(np.square(x - mean).sum()))

    def then(self, later: "Moments") -> "Moments":
        """Chan's rule for joining two stretches."""
        if not self.size or not later.size:
            return self if self.size else later
        size, step = self.size + later.size, later.mean - self.mean
        between = step * step * self.size * later.size / size
        return Moments(size, self.mean + step * later.size / size, self.squares + later.squares + between)


# What rows in other parts of a run pass on to a `zscore`, or to a `prev`: the rows that resume an episode, and
# the values that came before them.
Carried = Mapping[Node, Moments | tuple[Ints, Floats]]


def running_zscore(x: Floats, counted: Flags, before: Moments) -> Floats:
    """(x - mean) / (std + 1e-6) over the counted rows so far, this one included; x while std ≤ 1e-6.

    Welford's update as two cumulative sums, which stays exact for constant input.
    """
    rows = np.flatnonzero(counted & np.isfinite(x))
    result = np.full(len(x), np.nan)
    if len(rows):
        shifted = x[rows] - (before.mean if before.size else x[rows[0]])
        count = before.size + np.arange(1, len(rows) + 1)
        mean = np.cumsum(shifted) / count
        squares = before.squares + np.cumsum((shifted - np.append(0.0, mean[:-1])) * (shifted - mean))
        std = np.sqrt(np.maximum(squares, 0) / count)
        result[rows] = np.where(std <= ZSCORE_EPSILON, x[rows], (shifted - mean) / (std + ZSCORE_EPSILON))
    return result


def evaluate(
    roots: Sequence[Node], knobs: Mapping[str, float], rows: Rows, carried: Carried | None = None
) -> Iterator[Floats]:
    """The values of each root on `rows`, one read-only array at a time."""
    for result in compact_values(roots, knobs, rows, carried or {}):
        yield np.broadcast_to(_floats(result), len(rows))


def compact_values(roots: Sequence[Node], knobs: Mapping[str, float], rows: Rows, carried: Carried) -> Iterator[Any]:
    """`evaluate`, but a result may be booleans, small integers, or one number for every row."""
    evaluation = _Evaluation(roots, knobs, rows, carried)
    for root in roots:
        with np.errstate(all="ignore"):
            result = evaluation.value(root)
        yield result


class _Evaluation:
    """It keeps a result only until its last reader has had it, so memory does not grow with the formula."""

    def __init__(self, roots: Sequence[Node], knobs: Mapping[str, float], rows: Rows, carried: Carried) -> None:
        self.knobs, self.rows, self.carried = knobs, rows, carried
        self.readers = Counter([*roots, *(arg for item in walk(roots) for arg in item.args)])
        self.kept: dict[Node, Any] = {}

    def value(self, item: Node) -> Any:
        if item not in self.kept:
            self.kept[item] = self._computed(item)
        self.readers[item] -= 1
        return self.kept[item] if self.readers[item] else self.kept.pop(item)

    def _computed(self, item: Node) -> Any:
        rows = self.rows
        match item.op:
            case "add":  # one operand in memory at a time
                return _apply(item, (_floats(self.value(arg)) for arg in item.args), self.knobs)
            case "signal" | "present":
                return _read(item.op, item.data, rows)
            case "first" | "last":
                return rows.first if item.op == "first" else rows.last
        args = [self.value(arg) for arg in item.args]
        carried = self.carried.get(item)
        if item.op == "zscore":
            x, counted = (np.broadcast_to(_floats(arg), len(rows)) for arg in args)
            return running_zscore(x, counted != 0, carried if isinstance(carried, Moments) else Moments())
        if item.op == "prev":
            result = np.broadcast_to(_floats(args[0]), len(rows))[rows.previous]
            if carried is not None:
                result[carried[0]] = carried[1]
            return result
        quick = shortcut(item, args)
        return _apply(item, map(_floats, args), self.knobs) if quick is None else quick


def constant(item: Node, knobs: Mapping[str, float]) -> float:
    """The value of an expression that reads no row."""
    if item.op == "const":
        return float(item.data)
    values: dict[Node, Any] = {}
    with np.errstate(all="ignore"):
        for part in walk([item]):
            values[part] = _apply(part, (values[arg] for arg in part.args), knobs)
    return float(values[item])


def _apply(item: Node, args: Iterator[Any], knobs: Mapping[str, float]) -> Any:
    match item.op:
        case "const":
            return np.float64(item.data)
        case "knob":
            return np.float64(knobs[item.data])
        case "add":
            return reduce(np.add, args)
        case "row":
            x, *thresholds = args
            index = np.where(np.isnan(x), np.nan, len(thresholds))
            for row in reversed(range(len(thresholds))):
                np.putmask(index, MATCHES[item.data[row]](x, thresholds[row]), row)
            return index
    return OPERATIONS[item.op](*args)


def _read(op: str, column: Column, rows: Rows) -> Any:
    values = rows.numbers(column.name)
    if op == "present":
        return np.False_ if values is None else np.isfinite(values)
    return values if values is not None else np.float64(np.nan if column.default is None else column.default)
