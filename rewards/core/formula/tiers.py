"""Tier tables: which row an input lands in, and which rows no input can reach."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

TOLERANCE = 1e-9  # numbers this close are equal, in tier tables and in rankings

# Each works on numbers and on arrays.
MATCHES: dict[str, Callable[[Any, Any], Any]] = {
    ">=": lambda x, threshold: x >= threshold - TOLERANCE,
    ">": lambda x, threshold: x > threshold + TOLERANCE,
    "<=": lambda x, threshold: x <= threshold + TOLERANCE,
    "<": lambda x, threshold: x < threshold - TOLERANCE,
    "==": lambda x, threshold: abs(x - threshold) <= TOLERANCE,
}


def first_match(x: float, ops: Sequence[str], thresholds: Sequence[float]) -> int:
    """The index of the first row that `x` matches; the number of rows if none does."""
    for index, (op, threshold) in enumerate(zip(ops, thresholds, strict=True)):
        if MATCHES[op](x, threshold):
            return index
    return len(ops)


@dataclass(frozen=True)
class Stair:
    """A stretch of inputs that all land in one row. It is a single point where `low == high`."""

    low: float
    high: float
    row: int


def staircase(ops: Sequence[str], thresholds: Sequence[float]) -> list[Stair]:
    """The number line from left to right, cut wherever the matching row changes.

    `ops` and `thresholds` are the rows' comparisons, such as ">=", and their numbers. A row that is in no stair can
    never match.
    """
    pieces = []  # the stretches between thresholds, and the thresholds themselves
    for low, high in pairwise([-math.inf, *sorted(set(thresholds)), math.inf]):
        inside = low / 2 + high / 2 if thresholds else 0.0
        pieces.append(Stair(low, high, first_match(inside, ops, thresholds)))
        if high != math.inf:
            pieces.append(Stair(high, high, first_match(high, ops, thresholds)))
    stairs: list[Stair] = []
    for piece in pieces:
        if stairs and stairs[-1].row == piece.row:
            stairs[-1] = Stair(stairs[-1].low, piece.high, piece.row)
        else:
            stairs.append(piece)
    return stairs
