"""JSON and JSON Lines as a flat table."""

import json
from typing import Any

import pyarrow as pa

from rewards.core.errors import RewardError
from rewards.io.tables.json_shapes import rows_of

MAX_COLUMNS = 2_000


def read_records(text: str, skipped: int = 0) -> tuple[pa.Table, dict[str, Any]]:
    """The rows, with nested keys joined by '/', and the fields that stand beside them in an outer object."""
    rows, beside = rows_of(parse_json(text, skipped))
    return table_of(rows), beside


def table_of(rows: list[dict[str, Any]]) -> pa.Table:
    names = dict.fromkeys(key for row in rows for key in row)
    check_width(len(names))
    return pa.table({name: _column([row.get(name) for row in rows]) for name in names})


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise RewardError(
            f"it has {columns:,} columns, and a text file may have {MAX_COLUMNS:,}. "
            "Write one row a step, and leave out wide observations."
        )


def parse_json(text: str, skipped: int = 0) -> list[Any]:
    """Every top-level value: one for JSON, one a line for JSON Lines."""
    decoder, values, at = json.JSONDecoder(), list[Any](), 0
    try:
        while True:
            while at < len(text) and text[at].isspace():
                at += 1
            if at == len(text):
                return values
            value, at = decoder.raw_decode(text, at)
            values.append(value)
    except json.JSONDecodeError as error:
        at_end = error.pos >= len(text.rstrip()) or "\n" not in text[error.pos :]
        cut = " The file seems to be cut short." if at_end and not text.rstrip().endswith(("]", "}")) else ""
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise RewardError(
            f"line {skipped + error.lineno}, column {error.colno} is not valid JSON: {cause}.{cut}"
        ) from None
    except (RecursionError, ValueError):
        raise RewardError("the JSON is nested too deeply, or has a number that is too long.") from None


def _column(cells: list[Any]) -> pa.Array:
    kinds = set(map(type, cells)) - {type(None)}
    try:
        if kinds <= {bool, int, float}:
            return pa.array(cells if len(kinds) < 2 else [None if it is None else float(it) for it in cells])
    except OverflowError:
        pass
    texts = (it if it is None or isinstance(it, str) else json.dumps(it) for it in cells)
    return pa.array([it and it.encode(errors="replace") for it in texts], pa.string())
