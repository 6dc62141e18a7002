"""The lines of a spec's `require`: conditions on figures of a run, such as `share(alive) < 0.5`."""

import ast
import math
import operator
from collections.abc import Callable
from itertools import pairwise
from typing import Literal, NamedTuple

from rewards.core.errors import quoted

MATCHES_LOG = "matches_log"
_LONGEST = 500  # characters
_LEAST = {"alignment": -1, "share": 0}
_COMPARE: dict[type[ast.cmpop], Callable[[float, float], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class Figure(NamedTuple):
    """The alignment, or the share of the absolute reward that a term or bucket has."""

    kind: Literal["alignment", "share"]
    name: str = ""


class Requirement(NamedTuple):
    """Figures and numbers, with a comparison between each and the next."""

    operands: list[Figure | float]
    comparisons: list[Callable[[float, float], bool]]

    @property
    def figures(self) -> list[Figure]:
        return [operand for operand in self.operands if isinstance(operand, Figure)]

    def holds(self, values: dict[Figure, float]) -> bool:
        """Whether it is true of these values of its figures."""
        numbers = [values[operand] if isinstance(operand, Figure) else operand for operand in self.operands]
        return all(compare(*numbers[at : at + 2]) for at, compare in enumerate(self.comparisons))


def requirement(line: str) -> Requirement | None:
    """Read a line. `matches_log`, which compares nothing, gives None. A bad line raises `ValueError`.

    >>> requirement("0.1 < share(alive) <= 0.5").holds({Figure("share", "alive"): 0.5})
    True
    """
    if line.strip() == MATCHES_LOG:
        return None
    found = _comparison(line)
    for pair in pairwise(found.operands):
        for figure, bound in (pair, pair[::-1]):
            if isinstance(figure, Figure) and isinstance(bound, float) and not _LEAST[figure.kind] <= bound <= 1:
                raise ValueError(
                    f"{figure.kind} is between {_LEAST[figure.kind]} and 1, so {quoted(line)} would be the same for "
                    "every reward. Write 50% as 0.5"
                )
    return found


def _comparison(line: str) -> Requirement:
    try:
        tree = ast.parse(line.strip(), mode="eval").body if len(line) <= _LONGEST else None
        if isinstance(tree, ast.Compare):
            operands = [_operand(item) for item in (tree.left, *tree.comparators)]
            found = Requirement(operands, [_COMPARE[type(op)] for op in tree.ops])
            if found.figures:
                return found
    except (SyntaxError, ValueError, KeyError, OverflowError, RecursionError, MemoryError):
        pass
    raise ValueError(
        f"write {MATCHES_LOG}, or compare alignment or share(TERM) with a number by <, <=, > or >=, "
        f"as in 'share(alive) < 0.5', not {quoted(line)}"
    )


def _operand(item: ast.expr) -> Figure | float:
    match item:
        case ast.Name("alignment"):
            return Figure("alignment")
        case ast.Call(ast.Name("share"), [ast.Name(name) | ast.Constant(str(name))], []):
            return Figure("share", name)
        case ast.Constant(int(value) | float(value)) if math.isfinite(value):
            return float(value)
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value) | float(value))) if math.isfinite(value):
            return -float(value)
    raise ValueError
