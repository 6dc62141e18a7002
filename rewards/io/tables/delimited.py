"""CSV and its relatives, as people and spreadsheets save them.

Cells are parted by commas, semicolons, tabs, bars or spaces. A row with more or fewer cells than the header is refused,
but for the cases that the functions here mend. A last line that stops halfway is left out, though a cut within its last
cell can't be seen.
"""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv

from rewards.core.errors import RewardError, listed, quoted
from rewards.core.notes import Note
from rewards.io.infer.names import is_key_or_reward
from rewards.io.tables.json_shapes import BARE_COLUMN

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=([,;\t|:])"?[,;\t]*\r?\n', re.IGNORECASE)  # which tells Excel
# A list or tuple of numbers that was written into a cell without quotes, as DeepRacer's actions are.
_BARE_LIST = re.compile(r"(?m)(?<![^,\n])[\[(][-+.\deE ]++(?:,[-+.\deE ]++)++[\])](?=,|\r?$)")
HEAD_LINES = 60
_CR_ENDS_FIRST_LINE = re.compile(r"[^\r\n]*\r++(?!\n)")


class Header(NamedTuple):
    """How a file's rows are laid out."""

    separator: str
    names: list[str]
    end: int  # where in the text the rows start
    comment: str  # the first line above the names that starts with '#'
    is_made_up: bool = False  # the file starts with a row of numbers


def has_bare_returns(text: str) -> bool:
    """Whether its lines end in a carriage return alone. A line break inside a cell may still be a line feed."""
    return bool(_CR_ENDS_FIRST_LINE.match(text))


def header_of(text: str) -> Header:
    """The header of a file that starts with `text`. Title lines, comments and blank rows may come before it."""
    hint = _SEPARATOR_LINE.match(text)
    head = list(islice(io.StringIO(text[:1_000_000], newline="\n"), HEAD_LINES))
    lines = ["\n", *head[1:]] if hint else list(io.StringIO(_with_lists_quoted("".join(head)), newline="\n"))
    separator = hint[1] if hint else max(_SEPARATORS, key=lambda candidate: _fit(lines, candidate))
    rows = _cells(lines, separator)
    if not hint and _width(rows) == 1 and (spaced := _spaced_rows(lines)):
        separator, rows = " ", spaced
    last_line, names = header_among(rows)
    comment = next((line.rstrip("\r\n") for line in head[:last_line] if line.startswith("#")), "")
    return Header(separator, names, sum(map(len, head[:last_line])), comment, len(names) > 1 and last_line < rows[0][0])


def header_notes(header: Header) -> tuple[Note, ...]:
    """A note if the columns had to be given names."""
    text = f"There is no header, so the columns are called {listed(header.names, 5)}."
    return (Note("no-header", text),) if header.is_made_up else ()


def cut_line(text: str, header: Header) -> str:
    """The last of several lines if it has no line end, and too few cells or an open quotation. Else nothing."""
    before, _, last = text.rpartition("\n")
    if not before.strip() or not last.strip() or (before.count('"') % 2 and last.count('"') % 2):
        return ""
    is_open = bool(re.search(f'(^|[{header.separator}])"[^"]*$', last)) and last.count('"') % 2 == 1
    rows = _cells([last.strip(" ")], header.separator)
    return last if is_open or (rows and len(rows[0][1]) < len(header.names) and not before.count('"') % 2) else ""


def without_remarks(text: str, header: Header) -> tuple[str, list[str]]:
    """Rows with blank lines in place of those such as `Training finished`, which have words and no separator."""
    if len(header.names) < 2 or header.separator == " " or '"' in text:
        return text, []
    remark = re.compile(rf"\n([-=*\[ ]*+[^\W\d]{{3}}[^\n{re.escape(header.separator)}]*+)(?=\n)")
    remarks = remark.findall(text)
    return (remark.sub("\n", text) if remarks else text), [line.strip() for line in remarks]


def with_short_rows_filled(text: str, header: Header) -> tuple[str, str]:
    """Rows with blanks for the last cells that they lack, as before a loop has its first loss. And the first such row.

    Which cell is missing can't be seen. So this is only for a table whose keys and rewards all come before the other
    columns, where no missing signal can move them.
    """
    needed = [is_key_or_reward(name) for name in header.names]
    fewest, mark = sum(needed), re.escape(header.separator)
    if not 1 < fewest < len(needed) or not all(needed[:fewest]) or header.separator == " " or '"' in text:
        return text, ""
    cell = rf"[^\r\n{mark}]*+"
    short = re.compile(rf"(?m)^(?!#)(?=.*\d){cell}(?:{mark}{cell}){{{fewest - 1},{len(needed) - 2}}}(?=\r?$)")
    first = short.search(text)
    if first is None:
        return text, ""
    filled = short.sub(lambda row: row[0] + header.separator * (len(needed) - 1 - row[0].count(header.separator)), text)
    return filled, first[0]


def read_rows(text: str, header: Header, skipped: int) -> pa.Table:
    """The cells of some rows, as text. `skipped` lines of the file came before them, which matters only to messages."""
    separator, names = header.separator, header.names
    if separator == " ":
        text = _single_spaced(text)
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.strip(f' \t\r"{separator}') or row.text.startswith("#"):
            return "skip"
        ragged.append(row)
        return "error"

    if not text.endswith("\n") and text.count('"') % 2 and text.rsplit("\n", 1)[-1].count('"') % 2:
        line = skipped + text.count("\n") + 1
        raise RewardError(f"line {line} ends inside quotes. The file seems to be cut short.", code="unreadable")
    keys = [str(index) for index in range(len(names))]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode() or b"\n"),
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=16 * 2**20),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=on_ragged),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise RewardError(f"this can't be read as a table: {error}", code="unreadable") from None
        if separator == "," and (mended := _with_lists_quoted(text)) != text:
            return read_rows(mended, header, skipped)
        if (trimmed := _without_last_separators(text, header)) != text:
            return read_rows(trimmed, header, skipped)
        raise RewardError(_ragged_message(ragged[0], text, len(names), skipped), code="unreadable") from None
    return table.rename_columns(names)


def _with_lists_quoted(text: str) -> str:
    """Only if it has no quotes, since a list may stand inside those."""
    return text if '"' in text else _BARE_LIST.sub(r'"\g<0>"', text)


def _without_last_separators(text: str, header: Header) -> str:
    """A loop that writes a separator after every cell leaves a blank one beyond the header's."""
    mark = re.escape(header.separator)
    row = rf'(?m)^((?:[^\n"{mark}]*+{mark}){{{len(header.names) - 1}}}[^\n"{mark}]*+){mark}[ {mark}]*+(?=\r?$)'
    return re.sub(row, r"\1", text)


def _ragged_message(row: pyarrow.csv.InvalidRow, text: str, width: int, skipped: int) -> str:
    is_last = text.rstrip().endswith(row.text.rstrip())
    start = text.rfind(row.text) if is_last else f"\n{text}".find(f"\n{row.text}")
    line = skipped + text.count("\n", 0, start) + 1
    message = f"line {line} has {row.actual_columns} fields where the header has {width}: {quoted(row.text)}."
    if is_last and row.actual_columns < width and not text.endswith("\n"):
        message += " The file seems to be cut short."
    elif row.actual_columns > width:
        message += (
            " Nothing shows which of them the header's names belong to. If the script changed its columns here, "
            "move the rows from this line on to a file with a header of their own."
        )
    return message


def _cells(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    """Each record that has something in it, with the line it ends on."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = []
    with suppress(csv.Error):  # at a cell of over 128 KiB, the rows before it have to do
        for row in reader:
            rows.append((reader.line_num, [cell.strip() for cell in row]))
    return filled_rows(rows)


def _single_spaced(text: str) -> str:
    """Columns that were lined up with spaces, with one between each two."""
    return re.sub(r"(?m)^ +| +(?=\r?$)", "", re.sub(r"  +", " ", text))


def _spaced_rows(lines: list[str]) -> list[tuple[int, list[str]]]:
    """The rows if spaces part them into columns, some of numbers. The header may follow a '#', as NumPy writes it."""
    lines = [_single_spaced(line) for line in lines]
    filled = [number for number, line in enumerate(lines) if line.strip() and not line.startswith("#")]
    if not filled:
        return []
    first = lines[filled[0]].split()
    if (
        filled[0]
        and all(map(_is_number, first))
        and len(above := lines[filled[0] - 1].lstrip("# ").split()) == len(first)
    ):
        lines[filled[0] - 1] = " ".join(above)
    rows = _cells(["\n" if line.startswith("#") else line for line in lines], " ")
    if len(rows) < 2 or not len(rows[0][1]) == _width(rows) > 1 or not any(map(_is_number, rows[1][1])):
        return []
    if all(len(row) == 1 for _, row in rows[1:]):  # under one name, such as Total Reward
        return []
    return rows if len({_is_number(cell) for cell in rows[0][1]}) == 1 else []


def filled_rows(rows: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    """Numbered rows, less those that are blank or comments."""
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


def header_among(rows: list[tuple[int, list[str]]]) -> tuple[int, list[str]]:
    """The line that the header ends on, and its names. `rows` are a file's first, as `filled_rows` gives them."""
    width = _width(rows)
    if width == 1 and _is_number(rows[0][1][0]):
        return _header_of_numbers(rows), [BARE_COLUMN]
    if rows and len(rows[0][1]) == width and _starts_with_data(rows):
        return _header_of_columns(rows), [str(number) for number in range(width)]
    for (line, row), (_, below) in zip(rows, [*rows[1:], (0, [""])], strict=False):
        if len(row) == width and _is_from_pandas(row, below):
            return line, row
        named = [cell for cell in row if cell]
        if len(row) < width - 1 or len(named) < min(2, width) or len(named) < len(row) / 2:
            continue  # a title
        if sum(map(_is_number, named)) > len(named) / 2:
            raise RewardError(
                f"line {line} should be a header that names the columns, but holds numbers.", code="unreadable"
            )
        return line, [row[0].removeprefix("#").strip() or row[0], *row[1:]]
    raise RewardError("there is no header line that names the columns.", code="unreadable")


def _starts_with_data(rows: list[tuple[int, list[str]]]) -> bool:
    """Whether the first row is all numbers, or is mostly numbers and has them where the next row does."""
    first, *below = ([_is_number(cell) for cell in row] for _, row in rows[:2])
    return all(first) or (below == [first] and sum(first) > len(first) / 2)


def _header_of_numbers(rows: list[tuple[int, list[str]]]) -> int:
    """The line before a bare column of numbers starts. pandas heads one with "0", which stands out among floats."""
    line, (first, *_) = rows[0]
    is_name = first == BARE_COLUMN and len(rows) > 1 and not any(row[0].lstrip("-").isdecimal() for _, row in rows[1:])
    return line if is_name else line - 1


def _header_of_columns(rows: list[tuple[int, list[str]]]) -> int:
    """The same for several columns, which pandas heads with 0, 1 and so on."""
    line, first = rows[0]
    columns = zip(*(row for _, row in rows[1:]), strict=False)
    has_fractions = any(not any(cell.lstrip("-").isdecimal() for cell in column) for column in columns)
    return line if has_fractions and first == [str(number) for number in range(len(first))] else line - 1


def _is_from_pandas(row: list[str], below: list[str]) -> bool:
    """Whether it is a header with a blank for the index, and then one name or the columns' numbers."""
    index, *names = row
    are_numbered = names == [str(number) for number in range(len(names))]
    return not index and below[0].isdecimal() and (are_numbered or (len(names) == 1 and not _is_number(names[0])))


def _is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", ".").strip("()−-"))
    except ValueError:
        return False
    return True
