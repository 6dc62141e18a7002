"""JSON and JSON Lines as a flat table."""

import json
from typing import Any

import pyarrow as pa

from rewards.core.errors import RewardError, quoted

_ROW_KEYS = ("trades", "steps", "rows", "records", "data")


def read_records(text: str) -> tuple[pa.Table, dict[str, Any]]:
    """The rows, with nested keys joined by '/', and the fields that stand beside them in an outer object."""
    values = parse_json(text)
    beside: dict[str, Any] = {}
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    elif len(values) == 1 and isinstance(values[0], dict):
        outer = _flat(values[0])
        lists = [key for key, it in outer.items() if isinstance(it, list) and all(isinstance(x, dict) for x in it)]
        named = [key for key in lists if key.lower().rsplit("/", 1)[-1] in _ROW_KEYS]
        filled = named or [key for key in lists if outer[key]]
        if len(filled) > 1:
            raise RewardError(f"both {quoted(filled[0])} and {quoted(filled[1])} could be the rows. Keep one.")
        if filled:
            values, beside = outer.pop(filled[0]), outer
    if not values:
        raise RewardError("there are no rows.")
    columns: dict[str, list[Any]] = {}
    for row, record in enumerate(values):
        if not isinstance(record, dict):
            raise RewardError(f"record {row + 1} should be an object with named fields, not {quoted(record)}.")
        for key, value in _flat(record).items():
            if key not in columns:
                columns[key] = [None] * len(values)
            columns[key][row] = value
    return pa.table({key: _column(cells) for key, cells in columns.items()}), beside


def parse_json(text: str) -> list[Any]:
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
        raise RewardError(f"line {error.lineno}, column {error.colno} is not valid JSON: {cause}.{cut}") from None
    except (RecursionError, ValueError):
        raise RewardError("the JSON is nested too deeply, or has a number that is too long.") from None


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and prefix.count("/") < 20:
            flat |= _flat(value, f"{prefix}{key}/")
        else:
            flat[prefix + key] = value
    return flat


def _column(cells: list[Any]) -> pa.Array:
    kinds = set(map(type, cells)) - {type(None)}
    try:
        if kinds <= {bool, int, float}:
            return pa.array(cells if len(kinds) < 2 else [None if it is None else float(it) for it in cells])
    except OverflowError:
        pass
    texts = (it if it is None or isinstance(it, str) else json.dumps(it) for it in cells)
    return pa.array([it and it.encode(errors="replace") for it in texts], pa.string())
