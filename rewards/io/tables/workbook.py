"""One sheet of an Excel workbook, read by openpyxl. A formula gives the value that was saved with it.

The table may have a title above it and blank columns beside it. Cells are read as stored, not as displayed, so dates
are never ambiguous. Macros and links to other files are never followed.
"""

import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date, time
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from rewards.core.errors import RewardError, listed, quoted, suggest
from rewards.core.notes import Note
from rewards.core.questions import ask
from rewards.io.infer.names import is_part, is_total
from rewards.io.options import Options
from rewards.io.tables.delimited import HEAD_LINES, filled_rows, header_among
from rewards.io.tables.file_bytes import zip_members
from rewards.io.tables.records import check_width
from rewards.io.tables.sheet import Sheet, plain
from rewards.io.tables.text import sheet_of_cells
from rewards.io.tables.tidying import check_rows

MAX_BYTES = 2**28  # unpacked. That is about 6,000,000 cells, and most of a minute
MAX_CELLS = 20_000_000  # rows × columns, blank or not
_MOST_ROWS = 2**20  # Excel's own limit
_PROFITS = ("pnl", "profit", "netprofit")
_LOOKS_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def is_workbook(path: Path) -> bool:
    """Whether a zip file is an Excel workbook."""
    return any(member.filename == "xl/workbook.xml" for member in zip_members(path))


def read_workbook(path: Path, options: Options, *, as_text: Collection[str] = (), is_dataset: bool = False) -> Sheet:
    """The sheet that the setting `sheet` names, or else the first visible one that has a log, or else a table.

    The keywords are those of `TextTable`.
    """
    if sum(member.file_size for member in zip_members(path)) > MAX_BYTES:
        raise RewardError("a workbook may unpack to 256 MiB at most. Save the sheet as CSV.", code="too-large")
    with _opened(path, saved_values=True) as book:
        name, notes = _chosen_sheet(book, options.get("sheet"))
        rows = list(_rows(book[name]))
    _refuse_unsaved_formulas(path, name, rows)
    sheet = sheet_of_cells(_table(rows), options, as_text=as_text, is_dataset=is_dataset)
    return replace(sheet, notes=(*notes, *sheet.notes))


@contextmanager
def _opened(path: Path, *, saved_values: bool) -> Iterator[Any]:
    try:
        from openpyxl import load_workbook
    except ImportError:
        message = "reading a workbook needs openpyxl. In the Reward Desk folder, run: pip install '.[xlsx]'."
        raise RewardError(message, code="missing-extra") from None
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # a path would have to end in .xlsx
        try:
            with closing(load_workbook(file, read_only=True, data_only=saved_values, keep_links=False)) as book:
                yield book
        except RewardError:
            raise
        except Exception as error:  # openpyxl has no error of its own, and raises whatever the damage leads to
            raise RewardError(f"the workbook is cut short or damaged ({quoted(error)}).", code="unreadable") from None


def _chosen_sheet(book: Any, wanted: str | None) -> tuple[str, tuple[Note, ...]]:
    names: list[str] = [sheet.title for sheet in book.worksheets]
    if wanted is not None:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        chosen = (numbered | {name.strip().lower(): name for name in names}).get(wanted.lower())
        if chosen is None:
            raise RewardError(f"there is no sheet {quoted(wanted)}.{suggest(wanted, names)}", code="unknown-name")
        return chosen, ()
    heads = {name: _text_rows(list(islice(_rows(book[name]), HEAD_LINES))) for name in names}
    filled = [name for name in names if heads[name]]
    check_rows(len(filled))
    chosen = max(filled, key=lambda name: (book[name].sheet_state == "visible", _likeness(heads[name])))
    if others := [name for name in filled if name != chosen]:
        text = f"The sheet {quoted(chosen)} is read, and not {listed(map(quoted, others))}."
        return chosen, (ask(text, "sheet", dict.fromkeys(others, "")).note("sheet-chosen"),)
    return chosen, ()


def _likeness(rows: list[tuple[int, list[str]]]) -> int:
    """How like a log a sheet is. Remarks have no header with numbers under it, and settings have no reward."""
    try:
        header_line, header = header_among(rows)
    except RewardError:
        return 0
    below = [row for line, row in rows if line > header_line]
    if not any(re.fullmatch(r"-?[\d.]+", cell) for row in below for cell in row):
        return 0
    is_paid = any(is_total(name) or is_part(name) or plain(name) in _PROFITS for name in header)
    has_keys = any(plain(name).startswith(("episode", "step")) for name in header)
    return 1 + (len(below) > 1) * (2 * is_paid + has_keys)


def _rows(sheet: Any) -> Iterator[list[Any]]:
    """Each row's values, up to its last."""
    sheet.reset_dimensions()  # some writers state them wrongly
    cells = 0
    for number, stored in enumerate(sheet.iter_rows(values_only=True)):
        cells += len(stored)
        if cells > MAX_CELLS or number >= _MOST_ROWS:
            raise RewardError(f"a sheet may have {MAX_CELLS:,} cells at most. Save it as CSV.", code="too-large")
        yield list(stored)


def _refuse_unsaved_formulas(path: Path, name: str, rows: list[list[Any]]) -> None:
    """A program that writes a formula doesn't work it out. Its cell is blank until a spreadsheet saves the file."""
    if not any(None in row for row in rows):
        return
    with _opened(path, saved_values=True) as saved, _opened(path, saved_values=False) as written:
        saved[name].reset_dimensions()
        written[name].reset_dimensions()
        for values, formulas in zip(saved[name].iter_rows(), written[name].iter_rows(), strict=True):
            for value, formula in zip(values, formulas, strict=True):
                if formula.data_type == "f" and value.value is None and value.data_type != "str":
                    raise RewardError(
                        f"the formula in {formula.coordinate} of the sheet {quoted(name)} was saved without its "
                        "value. Open the workbook in a spreadsheet, and save it again.",
                        code="missing-data",
                    )


def _text_rows(rows: list[list[Any]]) -> list[tuple[int, list[str]]]:
    """As a CSV file would have them, less the blank columns at either side."""
    texts = [[_text(value).strip() for value in row] for row in rows]
    used = [position for row in texts for position, cell in enumerate(row) if cell]
    first, last = min(used, default=0), max(used, default=-1)
    return filled_rows([(line, (row + [""] * (last + 1))[first : last + 1]) for line, row in enumerate(texts, 1)])


def _table(rows: list[list[Any]]) -> pa.Table:
    """The columns under the header, as text."""
    head = rows[:HEAD_LINES]
    line, names = header_among(_text_rows(head))
    check_width(len(names))
    if (len(rows) - line) * len(names) > MAX_CELLS:
        raise RewardError(f"a sheet may have {MAX_CELLS:,} cells at most. Save it as CSV.", code="too-large")
    first = min(position for row in head for position, value in enumerate(row) if _text(value).strip())
    columns = [
        pa.array([_text(row[position]) if position < len(row) else "" for row in rows[line:]], pa.string())
        for position in range(first, first + len(names))
    ]
    return pa.table(columns, names)


def _text(value: Any) -> str:
    """A cell as text that can be read in one way only."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float) and _LOOKS_GROUPED.fullmatch(repr(value)):
        return f"{value!r}0"
    return "" if value is None else str(value)
