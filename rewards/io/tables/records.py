"""JSON and JSON Lines as a flat table."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

import pyarrow as pa

from rewards.core.errors import RewardError
from rewards.io.tables.json_shapes import rows_of
from rewards.io.tables.texts import holds_completions

MAX_COLUMNS = 2_000


class Records(NamedTuple):
    """What a JSON file holds."""

    table: pa.Table  # with nested keys joined by '/'
    beside: dict[str, Any]  # the fields that stand beside the rows in an outer object
    left_out: list[str]  # an episode's lists that don't have an entry a step


def read_records(text: str, skipped: int = 0, *, is_dataset: bool = False) -> Records:
    """The records in JSON text. `skipped` lines of the file came before it, which matters only to messages."""
    rows, beside, left_out = rows_of(parse_json(text, skipped))
    keeps_lists = is_dataset or holds_completions(rows[0] if rows else ())
    return Records(table_of(rows, keeps_lists=keeps_lists), beside, left_out)


def table_of(rows: list[dict[str, Any]], *, keeps_lists: bool = False) -> pa.Table:
    """Flat records as a table, with a column for each key that any of them has.

    Lists become JSON text, unless `keeps_lists`: a reward function expects a dataset's as they were.
    """
    names = dict.fromkeys(key for row in rows for key in row)
    check_width(len(names))
    return pa.table({name: _column([row.get(name) for row in rows], keeps_lists) for name in names})


def check_width(columns: int) -> None:
    """Raise if a text file has more columns than can be read in reasonable time."""
    if columns > MAX_COLUMNS:
        raise RewardError(
            f"it has {columns:,} columns, and a text file may have {MAX_COLUMNS:,}. "
            "Write one row a step, and leave out wide observations.",
            code="too-large",
        )


def parse_json(text: str, skipped: int = 0) -> list[Any]:
    """Every top-level value: one for JSON, one a line for JSON Lines."""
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
            return pa.array([None if cell is None else float(cell) for cell in cells])
    texts = (cell if cell is None or isinstance(cell, str) else json.dumps(cell) for cell in cells)
    # JSON can hold half of a surrogate pair, and UTF-8 can't.
    return pa.array([None if text is None else text.encode(errors="replace") for text in texts], pa.string())
