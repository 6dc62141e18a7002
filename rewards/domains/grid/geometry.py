"""Cells and distances. A cell is (row, column), with row 0 at the top."""

from functools import lru_cache
from itertools import product

Cell = tuple[int, int]


def distance(a: Cell, b: Cell) -> int:
    """The steps from one cell to the other, with no diagonals and no regard to walls."""
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


def neighbours(cell: Cell) -> list[Cell]:
    """North, south, west and east."""
    row, column = cell
    return [(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)]


def window(centre: Cell, side: int, shape: tuple[int, int], border: int = 0) -> set[Cell]:
    """The cells of a map of `shape` in a square view, which starts side // 2 before its centre.

    `border` widens it by that many cells on each side. The set is the caller's to change.
    """
    return set(_window(centre, side, shape, border))


@lru_cache(2048)
def _window(centre: Cell, side: int, shape: tuple[int, int], border: int) -> frozenset[Cell]:
    top, left = centre[0] - side // 2, centre[1] - side // 2
    rows = range(max(0, top - border), min(shape[0], top + side + border))
    columns = range(max(0, left - border), min(shape[1], left + side + border))
    return frozenset(product(rows, columns))
