"""Evaluate an expression graph on many rows at once. Missing is NaN."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from rewards.core.formula.nodes import Node, add, const, node, walk
from rewards.core.formula.stateful import EpisodeState, RunState

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]

# What other pieces of a run pass on to each node with a state: `Resumed` along episodes, or a summary of earlier rows.
Carried = Mapping[Node, Any]


class Rows(Protocol):
    """Some rows of a run, in run order."""

    def __len__(self) -> int: ...

    def numbers(self, column: str) -> Floats | None:
        """A column's values, or None if the run lacks it."""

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
        yield np.broadcast_to(_floats(result), len(rows))


def compact_values(roots: Sequence[Node], knobs: Mapping[str, float], rows: Rows, carried: Carried) -> Iterator[Any]:
    """`evaluate`, but a result may be booleans, small integers, or one number for every row."""
    evaluation = _Evaluation(roots, knobs, rows, carried)
    for root in roots:
        with np.errstate(all="ignore"):
            result = evaluation.value(root)
        yield result


def constant(root: Node, knobs: Mapping[str, float]) -> float:
    """The value of an expression that reads no row."""
    if root.op == "const":
        return float(root.data)
    values: dict[Node, Any] = {}
    with np.errstate(all="ignore"):
        for item in walk([root]):
            if item.args:
                values[item] = item.definition.apply([values[arg] for arg in item.args], item.data)
            else:
                values[item] = _number(item, knobs)
    return float(values[root])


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

    def value(self, item: Node) -> Any:
        if item not in self.kept:
            self.kept[item] = self._computed(item) if item.args else self._leaf(item)
        self.readers[item] -= 1
        return self.kept[item] if self.readers[item] else self.kept.pop(item)

    def _computed(self, item: Node) -> Any:
        op = item.definition
        args = (self.value(arg) for arg in item.args)  # lazy, so that a long sum has one operand in memory at a time
        if op.state is not None:
            columns = [np.broadcast_to(_floats(arg), len(self.rows)) for arg in args]
            if isinstance(op.state, EpisodeState):
                return op.state.array(self.rows, self.carried.get(item), *columns)
            return op.state.array(self.carried.get(item), *columns)
        if op.shortcut is None:
            return op.apply(map(_floats, args), item.data)
        compact = list(args)
        quick = op.with_data(op.shortcut, item.data)(*compact)
        return op.apply(map(_floats, compact), item.data) if quick is None else quick

    def _leaf(self, item: Node) -> Any:
        match item.op:
            case "signal":
                values = self.rows.numbers(item.data.name)
                if values is not None:
                    return values
                return np.float64(np.nan if item.data.default is None else item.data.default)
            case "present":
                values = self.rows.numbers(item.data.name)
                return np.False_ if values is None else np.isfinite(values)
            case "first":
                return self.rows.first
            case "last":
                return self.rows.last
        return _number(item, self.knobs)


def _number(leaf: Node, knobs: Mapping[str, float]) -> np.float64:
    """The value of a constant or a knob."""
    return np.float64(knobs[leaf.data] if leaf.op == "knob" else leaf.data)


def _floats(values: Any) -> Any:
    return np.asarray(values, dtype=np.float64)
