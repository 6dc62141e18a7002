"""The expression graph that formulas compile to.

Nodes are interned: equal expressions are one object. That makes them cheap cache keys, and lets a derived
signal be shared by many terms without being copied or computed twice.

| op | args | data |
|---|---|---|
| const, text, knob | | the number, the text, the knob's name |
| signal, present | | a `Column` |
| first, last | | |
| bucket | | a bucket's name, or None for their sum. It holds a place in `total`, and is never evaluated |
| call | what a user's function is given | a `Call`, from `core/code` |
| add, mul, min, max, and, or | two or more | |
| row | input, then one threshold a row | the rows' comparisons. Gives the index of the first match |
| pick | index, then the choices | |
| zscore | input, and the rows that count | |
| finite, true | one | never missing: whether it is a number, and a non-zero one |
| index | an array | an `Index` |
| stack | the items of a list | |
| contains | a text to look for, and a text | |
| matches, count, extract | a text | the pattern |
| model, model_cut | a text, and perhaps its prompt | a `RewardModel` |
| amin, amax | an array: `min` and `max` of one argument | |

The rest are the operators and functions of the formula language, under their own names. `ops.py` defines them all.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from rewards.core.formula.ops import OPS, Op, Reach


class Column(NamedTuple):
    """A recorded column, and the value that stands in when a run lacks it."""

    name: str
    default: float | None = None


@dataclass(frozen=True, eq=False)
class Node:
    """One operation on its arguments. Build it with `node`, never directly.

    `knobs`, `reach`, `varies` and `depth` speak of the whole expression, arguments included.
    """

    op: str
    args: tuple[Node, ...]
    data: Any
    knobs: frozenset[str]
    reach: Reach
    varies: bool  # from row to row
    depth: int

    @property
    def definition(self) -> Op:
        """Ask this what the operation does, in place of comparing `op` with names."""
        return OPS[self.op]

    def __reduce__(self) -> tuple[Any, ...]:
        return _intern, (self.op, self.args, self.data)

    def __repr__(self) -> str:
        return f"<{self.op} of {len(self.args)}>" if self.args else f"<{self.op} {self.data}>"


_interned: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()
_lock = threading.Lock()


def _intern(op: str, args: tuple[Node, ...], data: Any) -> Node:
    with _lock:
        found = _interned.get((op, args, data))
        if found is None:
            knobs = frozenset([data]) if op == "knob" else frozenset().union(*(arg.knobs for arg in args))
            reach = max([OPS[op].reach, *(arg.reach for arg in args)])
            depth = 1 + max((arg.depth for arg in args), default=0)
            found = _interned[op, args, data] = Node(op, args, data, knobs, reach, bool(reach), depth)
        return found


def node(op: str, *args: Node, data: Any = None) -> Node:
    """The one node that applies the operation named `op` to `args`."""
    return _intern(op, args, data)


def const(value: float) -> Node:
    """A fixed number."""
    return node("const", data=float(value))


def knob(name: str) -> Node:
    """A knob's value, which is looked up when the graph is evaluated."""
    return node("knob", data=name)


def signal(column: str) -> Node:
    """A recorded column without a default."""
    return node("signal", data=Column(column))


ZERO, ONE = const(0), const(1)
MISSING = node("div", ZERO, ZERO)
LOGGED = signal("reward")
PI = node("signal", data=Column("pi", math.pi))  # a column of that name comes first


def _fold(op: str, identity: Node, args: Iterable[Node]) -> Node:
    kept = [arg for arg in args if arg is not identity]
    if len(kept) > 1:
        return node(op, *kept)
    return kept[0] if kept else identity


def add(*args: Node) -> Node:
    """The sum of any number of nodes, leaving out zeros."""
    return _fold("add", ZERO, args)


def mul(*args: Node) -> Node:
    """The product of any number of nodes, leaving out ones."""
    return _fold("mul", ONE, args)


def every(*flags: Node) -> Node:
    """Whether all of some 0-or-1 values hold."""
    return _fold("and", ONE, flags)


def only(flag: Node, value: Node) -> Node:
    """`value` where `flag` holds, else 0."""
    return value if flag is ONE else node("where", flag, value, ZERO)


def walk(roots: Iterable[Node]) -> list[Node]:
    """Every node under `roots` once, each after its arguments."""
    seen: dict[Node, None] = {}

    def visit(item: Node) -> None:
        if item not in seen:
            for arg in item.args:
                visit(arg)
            seen[item] = None

    for root in roots:
        visit(root)
    return list(seen)


def columns_read(root: Node | None) -> list[Column]:
    """The recorded columns whose values an expression reads, if there is one."""
    if root is None:
        return []
    return [item.data for item in walk([root]) if item.op == "signal"]


def columns_named(roots: Iterable[Node]) -> list[Column]:
    """The recorded columns that some expressions read, or test with has()."""
    return [item.data for item in walk(roots) if item.op in ("signal", "present")]


def substitute(root: Node, replacements: Mapping[Node, Node]) -> Node:
    """`root` with other nodes in place of some of its own."""
    rebuilt: dict[Node, Node] = {}
    for item in walk([root]):
        if item in replacements:
            rebuilt[item] = replacements[item]
        else:
            rebuilt[item] = node(item.op, *(rebuilt[arg] for arg in item.args), data=item.data)
    return rebuilt[root]


def with_knobs(root: Node, knobs: Mapping[str, float]) -> Node:
    """`root` with its knobs fixed at these values."""
    return substitute(root, {knob(name): const(knobs[name]) for name in root.knobs})
