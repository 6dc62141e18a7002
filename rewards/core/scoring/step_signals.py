"""One step's signals, as an environment gives them, in the form that online pay computes with."""

import math
from collections.abc import Mapping, Sequence
from itertools import count, takewhile
from typing import Any

import numpy as np

from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.formula import shapes
from rewards.core.formula.nodes import Node
from rewards.core.formula.shapes import MAX_DIMENSIONS, TEXT, Shape
from rewards.core.run.values import ELEMENT_NAME
from rewards.core.spec.spec import Spec

_ABSENT = object()
_are_plain = frozenset({float, int, bool, type(None), np.float64, np.float32, np.int64, np.int32, np.bool_}).issuperset


class StepReader:
    """Reads the `signal` and `present` nodes of a `graph`, which lists every node after its arguments."""

    def __init__(self, spec: Spec, graph: Sequence[Node]) -> None:
        self._spec = spec
        self.leaves = [item for item in graph if item.op in ("signal", "present")]
        self._names = [item.data.name for item in self.leaves]
        self._may_be_texts, may_be_arrays = _beyond_numbers(graph)
        self.shaped = [place for place, item in enumerate(self.leaves) if item in may_be_arrays]  # a number may not do
        # An absent array may yet be there as its elements, and an element as its array. That takes a closer look.
        self._stand_ins = [
            _ABSENT if item in may_be_arrays or ELEMENT_NAME.fullmatch(name) else self._when_absent(item)
            for item, name in zip(self.leaves, self._names, strict=True)
        ]

    def read(self, signals: Mapping[str, Any]) -> tuple[list[Any], dict[int, Any]]:
        """A number or None for each of `leaves`, and by their places the arrays and texts, whose number is None.

        Those are laid out as `formula/axes.py` says, with one row. A signal that is absent without a default, or that
        no formula can read, raises `RewardError`.
        """
        numbers = list(map(signals.get, self._names, self._stand_ins))
        others = {}
        if not _are_plain(map(type, numbers)):
            for place, raw in enumerate(numbers):
                if not _are_plain([type(raw)]):
                    value = self._converted(self.leaves[place], raw, signals)
                    if isinstance(value, np.ndarray):
                        others[place], value = value, None
                    numbers[place] = value
        return numbers, others

    def _converted(self, item: Node, raw: Any, signals: Mapping[str, Any]) -> Any:
        name = item.data.name
        if raw is _ABSENT:
            raw = _assembled(name, signals)
        if raw is _ABSENT:
            raw = self._when_absent(item)
        if raw is _ABSENT:
            cause = f"there is no signal '{name}'.{suggest(name, signals)}"
            raise RewardError(cause, code="missing-data", place=self._place(item))
        if isinstance(raw, str) and item in self._may_be_texts:
            return np.array(raw.encode(errors="replace").decode(), dtype=object)  # Arrow takes no lone surrogate
        try:
            values = _as_floats(raw)
        except (TypeError, ValueError, OverflowError):
            values = None
        if values is None or values.ndim > MAX_DIMENSIONS:
            cause = f"the signal '{name}' should be a number, not {quoted(raw)}."
            raise RewardError(cause, code="bad-value", place=self._place(item))
        if not values.size:
            return math.nan
        return values[..., np.newaxis] if values.ndim else float(values)

    def _when_absent(self, item: Node) -> object:
        """What stands in for a signal that a step lacks."""
        if item.op == "present":
            return math.nan
        if item.data.default is not None:
            return item.data.default
        program = self._spec.program
        return _ABSENT if item.data in program.uses and item.data not in program.optional else math.nan

    def _place(self, item: Node) -> str:
        return self._spec.place(self._spec.program.uses.get(item.data, ("outcome",)))


def raw_signal(name: str, signals: Mapping[str, Any]) -> Any:
    """A signal with its own type, and a tensor as a list; None if the step lacks it."""
    raw = signals[name] if name in signals else _assembled(name, signals)
    if raw is _ABSENT:
        return None
    return raw.tolist() if hasattr(raw, "detach") else raw


def shape_read(value: Any) -> Shape:
    """The shape of one of the arrays or texts that `StepReader.read` gives."""
    shape: Shape = TEXT if value.dtype == object else value.shape[:-1]
    return shape


def _as_floats(raw: Any) -> Any:
    """A copy, since an environment may reuse its buffers. A tensor may be on any device, and need gradients."""
    return np.array(raw.tolist() if hasattr(raw, "detach") else raw, dtype=np.float64)


def _assembled(name: str, signals: Mapping[str, Any]) -> Any:
    """The array of a family such as x_0, x_1, or the element of an array."""
    members = list(takewhile(signals.__contains__, (f"{name}_{position}" for position in count())))
    if members:
        return [signals[member] for member in members]
    element = ELEMENT_NAME.fullmatch(name)
    if element is None or element["array"] not in signals:
        return _ABSENT
    whole = signals[element["array"]]
    if whole is None:
        return None
    try:
        values = _as_floats(whole)
        return values.flat[int(element["position"])] if values.ndim else _ABSENT
    except (TypeError, ValueError, IndexError):
        return _ABSENT


def _beyond_numbers(graph: Sequence[Node]) -> tuple[set[Node], set[Node]]:
    """The nodes that the formulas could use as texts, and those that they could use as arrays."""
    numbers: set[Node] = set()
    arrays: set[Node] = set()
    for item in reversed(graph):
        op = item.definition
        if op.shape is None or (item in numbers and op.shape in (shapes.same, shapes.where)):
            numbers.update(item.args)
        if item in arrays or (op.shape is not None and op.on_texts is None and op.state is None):
            arrays.update(item.args)
    return {item for item in graph if item not in numbers or item.op == "present"}, arrays
