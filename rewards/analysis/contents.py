"""What is in a formula, for analyses whose reasoning holds only for some."""

import math
from collections.abc import Iterable

from rewards.core.formula.nodes import Node, columns_read, walk
from rewards.core.run.run import Run
from rewards.core.scoring.shapes import TEXT, shape_of

_RUNNING = ("cumsum", "cummin", "cummax", "since")


def calls_in(roots: Iterable[Node]) -> list[Node]:
    """The calls of users' functions. They may be slow, so an analysis asks only for what scoring has asked for."""
    return [item for item in walk(roots) if item.op == "call"]


def runs_on(root: Node) -> bool:
    """Whether it keeps a running value, which may grow or stand still whatever its signals do on a step."""
    return any(item.op in _RUNNING for item in walk([root]))


def reads_texts(root: Node, run: Run) -> bool:
    """Whether any of its signals is a text."""
    return any(run.store.shape_of(column.name) == TEXT for column in columns_read(root))


def elements_of(root: Node, run: Run) -> int:
    """How many numbers it has on a step."""
    shape = shape_of(root, run)
    return math.prod(shape) if isinstance(shape, tuple) else 0
