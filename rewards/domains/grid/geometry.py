"""Cells and distances. A cell is (row, column), with row 0 at the top."""

from functools import lru_cache
from itertools import product

Cell = tuple[int, int]


def distance(a: Cell, b: Cell) -> int:
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


def neighbours(cell: Cell) -> list[Cell]:
    """North, south, west and east."""
    row, column = cell
    return [(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)]


def window(centre: Cell, side: int, shape: tuple[int, int], border: int = 0) -> set[Cell]:
    """The cells of a map of `shape` in a square view, which starts side // 2 before its centre."""
    return set(_window(centre, side, shape, border))


@lru_cache(2048)
def _window(centre: Cell, side: int, shape: tuple[int, int], border: int) -> frozenset[Cell]:
    rows, columns = (
        range(max(0, at - side // 2 - border), min(size, at - side // 2 + side + border))
        for at, size in zip(centre, shape, strict=True)
    )
    return frozenset(product(rows, columns))
