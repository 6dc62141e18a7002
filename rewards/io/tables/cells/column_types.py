"""What each column of text holds, decided on all its cells, whether they come at once or a block at a time.

The decimal mark is the one that the file's columns of numbers need: 0,125 needs a comma, and 1,125 needs neither. If
nothing settles it, the user is asked. Outside files with semicolons, 1.125 alone is taken for a decimal. Ids stay as
written, so 007 is not 7, and so do those too long for 64 bits.
"""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import quoted
from rewards.core.questions import Question, ask
from rewards.core.run.columns import is_text
from rewards.io.tables.cells.lists import NEVER_ARRAYS
from rewards.io.tables.cells.readings import BadCells, Cells, CellType, is_mostly_numbers

_MARKS = {"point": CellType.POINT, "comma": CellType.COMMA}
_NUMBERS = frozenset(_MARKS.values())


class Typed(NamedTuple):
    """A block with its columns converted."""

    table: pa.Table
    readings: dict[str, CellType | None]  # of each column that was text. None if it still is
    bad: dict[str, BadCells]


class ColumnTypes:
    """The readings that fit each column so far. A later block may rule out one that an earlier block was read by.

    `separator` is that of a delimited file, or None for a format such as JSON, which has a decimal point and in which
    the spaces around a text count. `decimal` is the user's word on the mark, "point" or "comma".
    """

    def __init__(self, separator: str | None, decimal: str | None) -> None:
        self._separator = separator
        self._given_mark = _MARKS.get(decimal or ("" if separator else "point"))
        self._fitting: dict[str, set[CellType]] = {}
        self._ambiguous: dict[str, str] = {}  # a column's first number that either mark would explain
        self._is_padded: bool | None = None

    def typed(self, table: pa.Table, ids: Collection[str], exact: Collection[str]) -> Typed:
        """`table` with each text column that holds only numbers, flags or arrays converted. Those in `ids` stay text.

        The spaces around a text count in the columns `exact`, unless the file pads every cell.
        """
        written = dict(zip(table.column_names, table.columns, strict=True))
        texts = {name: column for name, column in written.items() if is_text(column.type)}
        if self._is_padded is None:
            others = (column for name, column in texts.items() if name not in exact)
            self._is_padded = bool(self._separator and exact) and any(map(_is_padded, others))
        surveyed = {name: Cells(name, column, is_id=name in ids) for name, column in texts.items()}
        for name, cells in surveyed.items():
            self._narrow(cells, may_be_arrays=name not in exact and not NEVER_ARRAYS.fullmatch(name))
        readings = self.readings(surveyed)
        bad: dict[str, BadCells] = {}
        for name, cells in surveyed.items():
            if (reading := readings[name]) is not None:
                written[name] = cells.fits[reading]
                bad |= {name: cells.bad} if cells.bad else {}
            elif not (name in exact and not self._is_padded) and (self._separator or name in ids):
                written[name] = cells.text
        return Typed(pa.table(written), readings, bad)

    def readings(self, columns: Collection[str]) -> dict[str, CellType | None]:
        """The best reading of each of some columns, by all the blocks so far. None is text."""
        mark, undecided = self._mark(), self.undecided()
        return {name: None if name in undecided else self._best(name, mark) for name in columns}

    def undecided(self) -> dict[str, str]:
        """The columns whose numbers depend on a decimal mark that nothing settles, each with the first such number."""
        if self._mark():
            return {}
        return {
            name: value
            for name, value in self._ambiguous.items()
            if self._fitting[name] >= _NUMBERS and ("," in value or self._separator == ";")
        }

    def _narrow(self, cells: Cells, may_be_arrays: bool) -> None:
        fitting = self._fitting.setdefault(cells.name, set(CellType))
        fitting.intersection_update(cells.fits)
        if not may_be_arrays:
            fitting -= {CellType.VECTORS, CellType.MATRICES}
        if cells.name not in self._ambiguous and (value := cells.ambiguous_number):
            self._ambiguous[cells.name] = value

    def _mark(self) -> CellType | None:
        """The file's decimal mark: the one that more of its columns need."""
        needs = Counter(frozenset(fitting & _NUMBERS) for fitting in self._fitting.values())
        point, comma = needs[frozenset([CellType.POINT])], needs[frozenset([CellType.COMMA])]
        return self._given_mark or (None if point == comma else CellType.POINT if point > comma else CellType.COMMA)

    def _best(self, column: str, mark: CellType | None) -> CellType | None:
        fitting = self._fitting[column]
        if mark is CellType.POINT:  # among decimal points, 1,5 may as well be a pair
            fitting = fitting - {CellType.COMMA}
        elif mark is CellType.COMMA and CellType.COMMA in fitting:
            fitting = fitting - {CellType.POINT}
        return next((reading for reading in CellType if reading in fitting), None)


def which_mark(column: str, value: str, then: str = "") -> Question:
    """The question on one of the `undecided` columns. `then` is what follows from the doubt, if it stops nothing."""
    text = f"{quoted(value)} in the column {quoted(column)} could be a decimal or have a thousands mark{then}."
    return ask(text, "decimal", list(_MARKS), pa.table({column: [value]}))


def _is_padded(written: pa.ChunkedArray) -> bool:
    """Whether a column's first cells are numbers with spaces around each."""
    trimmed = pc.utf8_trim_whitespace(written[:100])
    return bool(pc.all(pc.not_equal(written[:100], trimmed)).as_py()) and is_mostly_numbers(trimmed)
