"""CSV and its relatives, as people and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from rewards.core.errors import RewardError, quoted

_SEPARATORS = ",;\t|"
_HEAD_LINES = 60
_CR_ENDS_FIRST_LINE = re.compile(r"[^\r\n]*\r++(?!\n)")


def layout_of(text: str) -> tuple[str, list[str], int]:
    """The separator, the columns' names, and where in `text` the header ends."""
    head = list(islice(io.StringIO(text[:1_000_000], newline="\n"), _HEAD_LINES))
    separator = max(_SEPARATORS, key=lambda candidate: _fit(head, candidate))
    header_lines, names = _header(head, separator)
    return separator, names, sum(map(len, head[:header_lines]))


def read_delimited(text: str, skipped: int = 0) -> tuple[pa.Table, str]:
    """The cells as text, and the separator. Title lines, comments and blank rows are left out.

    `skipped` lines of the file came before `text`, which matters only to messages.
    """
    if _CR_ENDS_FIRST_LINE.match(text):  # a line break inside a cell may still be \n
        text = re.sub(r"\r\n?", "\n", text)
    separator, names, start = layout_of(text)
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.strip(f' \t\r"{separator}') or row.text.startswith("#"):
            return "skip"
        ragged.append(row)
        return "error"

    body = text[start:]
    if not body.strip():
        raise RewardError("the file has a header but no rows.", code="missing-data")
    if body.count('"') % 2 and not body.endswith("\n") and body.rsplit("\n", 1)[-1].count('"') % 2:
        line = skipped + text.count("\n") + 1
        raise RewardError(f"line {line} ends inside quotes. The file seems to be cut short.", code="unreadable")
    keys = [str(index) for index in range(len(names))]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(body.encode()),
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=16 * 2**20),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=on_ragged),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise RewardError(f"this can't be read as a table: {error}", code="unreadable") from None
        raise RewardError(_ragged_message(ragged[0], text, len(names), skipped), code="unreadable") from None
    return table.rename_columns(names), separator


def _ragged_message(row: pyarrow.csv.InvalidRow, text: str, width: int, skipped: int) -> str:
    is_last = text.rstrip().endswith(row.text.rstrip())
    start = text.rfind(row.text) if is_last else text.find("\n" + row.text) + 1
    line = skipped + text.count("\n", 0, start) + 1
    message = f"line {line} has {row.actual_columns} fields where the header has {width}: {quoted(row.text)}."
    if is_last and row.actual_columns < width and not text.endswith("\n"):
        message += " The file seems to be cut short."
    return message


def _cells(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    """Each record that has something in it, with the line it ends on."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error:
        return []
    return [(line, row) for line, row in rows if any(row) and not _is_comment(row)]


def _is_comment(row: list[str]) -> bool:
    """A line that starts with '#' is one, unless it is a header as numpy's savetxt writes them."""
    if not row[0].startswith("#"):
        return False
    is_header = len(row) > 1 and all(cell.lstrip("# ").replace("/", "_").isidentifier() for cell in row[1:])
    return not is_header


def _width(rows: list[tuple[int, list[str]]]) -> int:
    """The commonest number of cells in a row; of several, the largest."""
    widths = Counter(len(row) for _, row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _fit(lines: list[str], separator: str) -> tuple[bool, int, int]:
    """How well a separator cuts the lines into rows of one width."""
    rows = _cells(lines, separator)
    width = _width(rows)
    # It is lines that count, as NumPy prints a matrix over many.
    lines_fitted = sum(1 + "".join(row).count("\n") for _, row in rows if len(row) == width)
    return width > 1, lines_fitted, width


def _header(lines: list[str], separator: str) -> tuple[int, list[str]]:
    """The line that the header ends on, and its names."""
    rows = _cells(lines, separator)
    width = _width(rows)
    for line, row in rows:
        named = [cell for cell in row if cell]
        if len(row) < width - 1 or len(named) < min(2, width) or len(named) < len(row) / 2:
            continue  # a title
        if sum(map(_is_number, named)) > len(named) / 2:
            raise RewardError(
                f"line {line} should be a header that names the columns, but holds numbers.", code="unreadable"
            )
        return line, [row[0].removeprefix("#").strip() or row[0], *row[1:]]
    raise RewardError("there is no header line that names the columns.", code="unreadable")


def _is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    return True
