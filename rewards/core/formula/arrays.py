"""Evaluate an expression graph on many rows at once. Missing is NaN, or None for a text.

What goes in and what `evaluate` gives has the rows as its first axis. In between they are the last: see `axes.py`.

A missing value spreads through arithmetic and comparisons, but not through a branch that isn't taken or a settled `and`
or `or`. Only a term's result must be finite, so `min(1 / x, 5)` is 5 at zero.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from rewards.core.formula import texts
from rewards.core.formula.nodes import Node, add, const, node, walk
from rewards.core.formula.stateful import EpisodeState, RunState

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]

# What other pieces of a run pass on to each node with a state: `Resumed` along episodes, or a summary of earlier rows.
# A signal that stands in for a call has its values here.
Carried = Mapping[Node, Any]
_DEEPEST_RECURSION = 64


class Episodes(Protocol):
    """How some rows group into episodes."""

    @property
    def starts(self) -> Ints:
        """With the rows by episode and then by step: where each episode begins, and then the number of rows."""

    @property
    def shuffled(self) -> Ints | None:
        """The rows in that order; None if they stand in it already."""


class Rows(Episodes, Protocol):
    """Some rows of a run, in run order."""

    def __len__(self) -> int: ...

    def numbers(self, column: str) -> Floats | None:
        """A column's values, or None if the run lacks it. It raises unless they are numbers."""

    def stored(self, name: str) -> Any:
        """A signal of any kind, as `ColumnReader.stored` gives it."""

    def called(self, item: Node, knobs: Mapping[str, float]) -> Floats:
        """The values of a `call` node. A user's function may need more of the run than these rows."""

    @property
    def previous(self) -> Ints:
        """For each row, the row of the step before; on a first step, the row itself."""

    @property
    def first(self) -> Flags: ...

    @property
    def last(self) -> Flags: ...


def evaluate(
    roots: Sequence[Node], knobs: Mapping[str, float], rows: Rows, carried: Carried | None = None
) -> Iterator[Floats]:
    """The values of each root on `rows`, one read-only array at a time."""
    for result in compact_values(roots, knobs, rows, carried or {}):
        values = on_each_row(result, len(rows))
        yield values if values.ndim == 1 else np.moveaxis(values, -1, 0)


def evaluate_numbers(
    roots: Sequence[Node], knobs: Mapping[str, float], rows: Rows, carried: Carried | None = None
) -> Iterator[Floats]:
    """`evaluate` for roots that come to one number a row, which an array of one element does too."""
    return (values.reshape(len(rows)) for values in evaluate(roots, knobs, rows, carried))


def on_each_row(result: Any, count: int) -> Floats:
    """One of `compact_values` as floats or texts, with `count` rows as its last axis."""
    return np.broadcast_to(widened(result), (*result.shape[:-1], count))


def widened(values: Any) -> Any:
    """Compact values as the array forms take them: numbers in double precision, and texts as they are."""
    values = np.asarray(values)
    return values if texts.is_text(values) else values.astype(np.float64, copy=False)


def compact_values(roots: Sequence[Node], knobs: Mapping[str, float], rows: Rows, carried: Carried) -> Iterator[Any]:
    """`evaluate` with the rows last. A result may be booleans, small integers, or one value for every row."""
    evaluation = _Evaluation(roots, knobs, rows, carried)
    for root in roots:
        with np.errstate(all="ignore"):
            result = evaluation.root_value(root)
        yield result


def constant(root: Node, knobs: Mapping[str, float]) -> float:
    """The value of an expression that reads no row; NaN unless that is one number."""
    if root.op == "const":
        return float(root.data)
    value = fixed_value(root, knobs)
    return math.nan if value.size > 1 or texts.is_text(value) else float(value.item())


def fixed_value(root: Node, knobs: Mapping[str, float]) -> Any:
    """The value of an expression that reads no row, as the array forms take it."""
    values: dict[Node, Any] = {}
    with np.errstate(all="ignore"):
        for item in walk([root]):
            if item.args:
                values[item] = _tidied(item.definition.apply([values[arg] for arg in item.args], item.data))
            else:
                values[item] = _fixed_leaf(item, knobs)
    return values[root]


def settled(root: Node, knobs: Mapping[str, float], rows: Rows) -> Node:
    """`root` with each running statistic, such as a z-score's mean and spread, fixed as it stands after `rows`.

    It is `root` itself if there is none.
    """
    replaced: dict[Node, Node] = {}
    for item in walk([root]):
        args = [replaced[arg] for arg in item.args]
        state = item.definition.state
        if not isinstance(state, RunState):
            replaced[item] = node(item.op, *args, data=item.data)
        elif final := state.settled(*evaluate(item.args, knobs, rows)):
            shift, scale = final
            replaced[item] = node("div", add(args[0], const(-shift)), const(scale))
        else:
            replaced[item] = args[0]
    return replaced[root]


class _Evaluation:
    """It keeps a result only until its last reader has had it, so memory does not grow with the formula."""

    def __init__(self, roots: Sequence[Node], knobs: Mapping[str, float], rows: Rows, carried: Carried) -> None:
        self.knobs = knobs
        self.rows = rows
        self.carried = carried
        self.readers = Counter([*roots, *(arg for item in walk(roots) for arg in item.args)])
        self.kept: dict[Node, Any] = {}
        self.prepared: set[Node] = set()

    def root_value(self, root: Node) -> Any:
        """What is very deep is worked out from below, since each level of `value` takes several of Python's frames."""
        if root.depth > _DEEPEST_RECURSION:
            self._prepare(root)
        return self.value(root)

    def _prepare(self, item: Node) -> None:
        if item.depth <= _DEEPEST_RECURSION or item.op == "call" or item in self.prepared:
            return
        self.prepared.add(item)
        for arg in item.args:
            self._prepare(arg)
        self.kept[item] = self._computed(item)

    def value(self, item: Node) -> Any:
        if item not in self.kept:
            self.kept[item] = self._computed(item) if item.args and item.op != "call" else self._leaf(item)
        self.readers[item] -= 1
        return self.kept[item] if self.readers[item] else self.kept.pop(item)

    def _computed(self, item: Node) -> Any:
        op = item.definition
        args = (self._argument(item, arg) for arg in item.args)  # lazy, so that a long sum has one in memory at a time
        if op.state is not None:
            columns = [on_each_row(arg, len(self.rows)) for arg in args]
            if isinstance(op.state, EpisodeState):
                return op.state.array(self.rows, self.carried.get(item), *columns)
            return op.state.array(self.carried.get(item), *columns)
        if op.shortcut is None:
            return _tidied(op.apply(map(widened, args), item.data))
        compact = list(args)
        quick = None if any(map(texts.is_text, compact)) else op.with_data(op.shortcut, item.data)(*compact)
        return _tidied(op.apply(map(widened, compact), item.data) if quick is None else quick)

    def _argument(self, item: Node, arg: Node) -> Any:
        value = self.value(arg)
        if arg.op == "signal" and item.definition.shape is None and texts.is_text(value):
            return self.rows.numbers(arg.data.name)  # which says what is wrong with the column
        return value

    def _leaf(self, item: Node) -> Any:
        match item.op:
            case "call":
                return self.rows.called(item, self.knobs)
            case "signal" if item in self.carried:
                return self.carried[item]
            case "signal":
                values = self._signal(item.data.name)
                if values is not None:
                    return values
                return np.float64(np.nan if item.data.default is None else item.data.default)
            case "present":
                values = self._signal(item.data.name)
                if values is None:
                    return np.False_
                return texts.present(values) if texts.is_text(values) else np.isfinite(values)
            case "first":
                return self.rows.first
            case "last":
                return self.rows.last
        return _fixed_leaf(item, self.knobs)

    def _signal(self, name: str) -> Any:
        values = self.rows.stored(name)
        if values is None:
            return None
        if not isinstance(values, np.ndarray):
            return values.to_numpy(zero_copy_only=False)
        return values if values.ndim == 1 else np.moveaxis(values, 0, -1)


def _fixed_leaf(leaf: Node, knobs: Mapping[str, float]) -> Any:
    """The value of a constant, a text or a knob."""
    if leaf.op == "text":
        return np.array(leaf.data, dtype=object)
    return np.float64(knobs[leaf.data] if leaf.op == "knob" else leaf.data)


def _tidied(values: Any) -> Any:
    """One value for every row has no axis, even if it was picked from a constant array."""
    return values.reshape(()) if values.shape == (1,) else values
