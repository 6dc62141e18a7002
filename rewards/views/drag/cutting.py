"""Cut an expression graph in two: what some knobs can change, and the inputs that they can't.

The upper half is left with operations on plain numbers, so the browser needs to know nothing of arrays or texts.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from rewards.core.formula import axes
from rewards.core.formula.inference import Inference
from rewards.core.formula.nodes import ZERO, Node, const, node, signal, walk
from rewards.core.formula.shapes import TEXT

# What `web/drag/operations.js` computes. A knob under any other operation stays with Python.
IN_BROWSER = frozenset(
    {"add", "mul", "neg", "div", "floordiv", "mod", "pow", "lt", "le", "gt", "ge", "eq", "ne", "and", "or", "not"}
    | {"abs", "exp", "log", "sqrt", "tanh", "sin", "cos", "atan2", "sign", "floor", "min", "max", "clip", "where"}
    | {"finite", "true", "row", "pick", "prev", "cumsum", "cummin", "cummax", "since", "zscore"}
)
# Each reduction, with the operation that joins its elements.
_JOINED_BY = {"sum": "add", "mean": "add", "norm": "add", "amin": "min", "amax": "max", "any": "or", "all": "and"}
_SPELT_OUT = IN_BROWSER | {"knob", "index", "stack", *_JOINED_BY}

Elements = np.ndarray[Any, np.dtype[Any]]  # a node for each element of a step's value, with a last axis of one row


def needs_python(item: Node, inference: Inference) -> bool:
    """Whether only Python can apply this node's own operation: it runs a user's code or a model, or reads a text."""
    return item.op not in _SPELT_OUT or any(inference.shape(arg) == TEXT for arg in item.args)


class Cut:
    """Rewrites expressions for the `moving` knobs. `inputs` has each stand-in that it used, with what it stands for."""

    def __init__(self, moving: Collection[str], inference: Inference) -> None:
        self._moving = frozenset(moving)
        self._inference = inference
        self._elements: dict[Node, Elements] = {}
        self._stand_ins: dict[Node, Node] = {}
        self._above: dict[Node, Node] = {}

    @property
    def inputs(self) -> dict[Node, Node]:
        return {stand_in: item for item, stand_in in self._stand_ins.items()}

    def above(self, root: Node) -> Node:
        """`root`, which is one number a step, as operations on numbers, the moving knobs and stand-ins."""
        for item in walk([root]):
            if self._moves(item) and item not in self._elements:
                self._elements[item] = self._spelt_out(item)
        number: Node = self._elements_of(root).item()
        for item in walk([number]):
            if self._moves(item) and item not in self._above:
                self._above[item] = node(item.op, *map(self._argument, self._grouped(item)), data=item.data)
        return self._argument(number)

    def _moves(self, item: Node) -> bool:
        return not self._moving.isdisjoint(item.knobs)

    def _argument(self, item: Node) -> Node:
        if self._moves(item):
            return self._above[item]
        return self._stand_ins.setdefault(item, signal(str(len(self._stand_ins))))

    def _grouped(self, item: Node) -> Sequence[Node]:
        """A node's arguments. Of a sum or the like, all that stay still are joined into one, and plain numbers lead."""
        if not item.definition.folds:
            return item.args
        moving = [arg for arg in item.args if self._moves(arg)]
        still = [arg for arg in item.args if not self._moves(arg)]
        joined = [node(item.op, *still)] if len(still) > 1 else still
        return sorted([*moving, *joined], key=lambda arg: arg.varies)

    def _elements_of(self, item: Node) -> Elements:
        if self._moves(item):
            return self._elements[item]
        shape = self._inference.shape(item)
        if not isinstance(shape, tuple) or not shape:
            return _arranged([item], ())
        return _arranged((node("index", item, data=index) for index in np.ndindex(shape)), shape)

    def _spelt_out(self, item: Node) -> Elements:
        args = [self._elements_of(arg) for arg in item.args]
        if item.op == "knob":
            return _arranged([item], ())
        if item.op == "index":
            return np.asarray(axes.index(item.data, *args))
        if item.op == "stack":
            return np.asarray(axes.stack(*args))
        if item.op in _JOINED_BY:
            arrays = np.atleast_2d(args[0])[..., 0]
            along_last_axis = arrays.reshape(-1, arrays.shape[-1])
            return _arranged((_reduced(item.op, list(elements)) for elements in along_last_axis), arrays.shape[:-1])
        lined_up = np.broadcast_arrays(*args)
        elements = zip(*(arg.flat for arg in lined_up), strict=True)
        return _arranged((node(item.op, *each, data=item.data) for each in elements), lined_up[0].shape[:-1])


def _arranged(nodes: Iterable[Node], shape: tuple[int, ...]) -> Elements:
    return np.fromiter(nodes, dtype=object).reshape(*shape, 1)


def _reduced(op: str, elements: list[Node]) -> Node:
    """A reduction of an array with these elements."""
    if op == "norm":
        return node("sqrt", _reduced("sum", [node("mul", element, element) for element in elements]))
    if op == "mean":
        return node("div", _reduced("sum", elements), const(len(elements)))
    if len(elements) > 1:
        return node(_JOINED_BY[op], *elements)
    return node("ne", elements[0], ZERO) if op in ("any", "all") else elements[0]
