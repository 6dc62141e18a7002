"""What is in a formula, for analyses whose reasoning holds only for some."""

import math
from collections.abc import Iterable, Sequence

from rewards.core.formula.nodes import Node, columns_read, walk
from rewards.core.formula.ops import Reach
from rewards.core.formula.running import Running
from rewards.core.formula.shapes import TEXT
from rewards.core.run.run import Run
from rewards.core.scoring.shapes import shape_of


def calls_in(roots: Iterable[Node]) -> list[Node]:
    """The calls of users' functions. They may be slow, so an analysis asks only for what scoring has asked for."""
    return [item for item in walk(roots) if item.op == "call"]


def runs_on(root: Node) -> bool:
    """Whether it keeps a running value, which may grow or stand still whatever its signals do on a step."""
    return any(isinstance(item.definition.state, Running) for item in walk([root]))


def reads_texts(root: Node, run: Run) -> bool:
    """Whether any of its signals is a text."""
    return any(run.store.shape_of(column.name) == TEXT for column in columns_read(root))


def elements_of(root: Node, run: Run) -> int:
    """How many numbers it has on a step."""
    shape = shape_of(root, run)
    return math.prod(shape) if isinstance(shape, tuple) else 0


def needs_whole_run(roots: Sequence[Node]) -> bool:
    """Whether some episodes alone won't do: a z-score reads others, and a function's results are kept for the run."""
    return bool(calls_in(roots)) or any(root.reach is Reach.RUN for root in roots)
