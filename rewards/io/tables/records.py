"""JSON and JSON Lines as a flat table."""

import json
from collections.abc import Container
from contextlib import suppress
from typing import Any

import pyarrow as pa

from rewards.core.errors import RewardError

MAX_COLUMNS = 2_000


def table_of(rows: list[dict[str, Any]], *, keeps_lists: bool = False, as_text: Container[str] = ()) -> pa.Table:
    """Flat records as a table, with a column for each key that any of them has.

    Lists become JSON text, unless `keeps_lists`: a reward function expects a dataset's as they were.
    """
    names = dict.fromkeys(key for row in rows for key in row)
    check_width(len(names))
    columns = {}
    for name in names:
        cells = [row.get(name) for row in rows]
        written = _encodable(name).decode()
        columns[written] = _texts(cells) if written.strip() in as_text else _column(cells, keeps_lists)
    return pa.table(columns)


def check_width(columns: int) -> None:
    """Raise if a text file has more columns than can be read in reasonable time."""
    if columns > MAX_COLUMNS:
        raise RewardError(
            f"it has {columns:,} columns, and a text file may have {MAX_COLUMNS:,}. "
            "Write one row a step, and leave out wide observations.",
            code="too-large",
        )


def parse_json(text: str, skipped: int = 0) -> list[Any]:
    """Every top-level value: one for JSON, one a line for JSON Lines. `skipped` lines came before, for messages."""
    decoder = json.JSONDecoder()
    values: list[Any] = []
    position = 0
    try:
        while True:
            while position < len(text) and text[position].isspace():
                position += 1
            if position == len(text):
                return values
            value, position = decoder.raw_decode(text, position)
            values.append(value)
    except json.JSONDecodeError as error:
        raise RewardError(_described(error, text, skipped), code="unreadable") from None
    except (RecursionError, ValueError):
        message = "the JSON is nested too deeply, or has a number that is too long."
        raise RewardError(message, code="unreadable") from None


def cut_record(text: str) -> str:
    """The last line of JSON Lines if it stops in the middle of a record, and else nothing."""
    before, _, last = text.rpartition("\n")
    is_cut = last.startswith("{") and _is_record(before.rstrip().rpartition("\n")[2]) and not _is_record(last)
    is_cut = is_cut and text.lstrip().startswith("{")  # and so is no list of records
    return last if is_cut else ""


def _is_record(line: str) -> bool:
    """Whether it starts with a whole object."""
    try:
        return isinstance(json.JSONDecoder().raw_decode(line)[0], dict) and line.rstrip().endswith("}")
    except (ValueError, RecursionError):
        return False


def _described(error: json.JSONDecodeError, text: str, skipped: int) -> str:
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    message = f"line {skipped + error.lineno}, column {error.colno} is not valid JSON: {cause}."
    on_last_line = error.pos >= len(text.rstrip()) or "\n" not in text[error.pos :]
    if on_last_line and not text.rstrip().endswith(("]", "}")):
        message += " The file seems to be cut short."
    return message


def _column(cells: list[Any], keeps_lists: bool) -> pa.Array:
    """Numbers or flags if all cells are, as floats if their kinds are mixed. Else text, with the others as JSON."""
    kinds = set(map(type, cells)) - {type(None)}
    if keeps_lists and kinds == {list}:
        with suppress(pa.ArrowException, OverflowError, UnicodeError):
            lists = pa.array(cells)
            if "struct<>" not in str(lists.type):  # which Parquet can't store
                return lists
    if kinds <= {bool, int, float}:
        with suppress(OverflowError):
            if len(kinds) < 2:
                return pa.array(cells)
            if all(abs(cell) < 2**63 for cell in cells if type(cell) is int):  # else it may be a seed
                return pa.array([None if cell is None else float(cell) for cell in cells])
    return _texts(cells)


def _texts(cells: list[Any]) -> pa.Array:
    texts = (cell if cell is None or isinstance(cell, str) else json.dumps(cell) for cell in cells)
    return pa.array([None if text is None else _encodable(text) for text in texts], pa.string())


def _encodable(text: str) -> bytes:
    """JSON can hold half of a surrogate pair, and UTF-8 can't."""
    return text.encode(errors="replace")
