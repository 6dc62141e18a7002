"""Cells and distances. A cell is (row, column), with row 0 at the top."""

Cell = tuple[int, int]
STEPS: tuple[Cell, ...] = ((-1, 0), (1, 0), (0, -1), (0, 1))  # north, south, west, east


def distance(a: Cell, b: Cell) -> int:
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


def neighbours(cell: Cell) -> list[Cell]:
    return [(cell[0] + down, cell[1] + right) for down, right in STEPS]


def window(centre: Cell, side: int, shape: tuple[int, int], border: int = 0) -> set[Cell]:
    """The cells of a map of `shape` in a square view, which starts side // 2 before its centre."""
    rows, columns = (
        range(max(0, at - side // 2 - border), min(size, at - side // 2 + side + border))
        for at, size in zip(centre, shape, strict=True)
    )
    return {(row, column) for row in rows for column in columns}
