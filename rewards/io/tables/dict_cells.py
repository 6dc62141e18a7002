"""Columns such as `info` whose cells hold JSON or a printed Python dict, as a column for each key."""

import ast
import json
import re
import warnings
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, quoted
from rewards.core.run.columns import is_text
from rewards.io.tables.json_shapes import flat
from rewards.io.tables.list_cells import with_lists_parsed
from rewards.io.tables.records import table_of
from rewards.io.tables.texts import is_dataset_field

_NAMES = re.compile(r"info|rew|terms|components|parts|metrics|extras", re.IGNORECASE)
_WORDS = {"nan": float("nan"), "inf": float("inf"), "True_": True, "False_": False}
_WRAPPERS = re.compile(r"(float|u?int|bool|str)\d*_?|array|tensor")
_OBJECT = re.compile(r"<[^<>]*>")


def with_dicts_expanded(table: pa.Table) -> pa.Table:
    """`table` with each such column replaced by one named COLUMN/KEY for each key. Only likely names are tried."""
    for name in table.column_names:
        if not _NAMES.search(name) or not is_text(table[name].type):
            continue
        cells = pc.utf8_trim_whitespace(table[name])
        if not _are_mostly_dicts(cells):
            continue
        records = [flat(_parsed(cell, name, row), f"{name}/") for row, cell in enumerate(cells.to_pylist())]
        expanded = table_of(records, keeps_lists=is_dataset_field(f"{name}/"))
        expanded = with_lists_parsed(expanded, list(filter(is_dataset_field, expanded.column_names)))
        for key in expanded.column_names:
            if key in table.column_names:
                raise RewardError(f"two columns are named {quoted(key)}. Rename one.", code="ambiguous")
            table = table.append_column(key, expanded[key])
        table = table.drop_columns([name])
    return table


def _are_mostly_dicts(cells: pa.ChunkedArray) -> bool:
    filled = cells.filter(pc.not_equal(cells, ""))
    return (pc.mean(pc.starts_with(filled, "{")).as_py() or 0) > 0.5


def _parsed(text: str | None, column: str, row: int) -> dict[str, Any]:
    """One cell's dict, which is empty for a blank. `column` and `row` are for the message if it holds none."""
    if not text or text.lower() in ("nan", "none", "null"):
        return {}
    for parse in (json.loads, _printed, _printed_with_objects):
        try:
            if isinstance(value := parse(text), dict):
                return value
        except (ValueError, SyntaxError, RecursionError, MemoryError):
            continue
    message = f"{quoted(column)} should hold JSON or a Python dict, but data row {row + 1} has {quoted(text)}."
    raise RewardError(message, code="bad-value")


def _printed(text: str) -> Any:
    """The value that Python printed as `text`."""
    with warnings.catch_warnings(action="ignore"):
        return _value(ast.parse(text, mode="eval").body)


def _printed_with_objects(text: str) -> Any:
    """The same, with None for each object that printed as <…>."""
    return _printed(_OBJECT.sub("None", text))


def _value(node: ast.expr | None) -> Any:
    """Nothing is executed: np.float64(…) and its like stand for their argument, and any other object for None."""
    match node:
        case ast.Constant(value=bool() | int() | float() | str() as value):
            return value
        case ast.Dict(keys=keys, values=values):
            return {str(_value(key)): _value(value) for key, value in zip(keys, values, strict=True)}
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item) for item in items]
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -number if isinstance(number := _value(operand), int | float) else None
        case ast.Name(id=word) | ast.Attribute(attr=word):
            return _WORDS.get(word)
        case ast.Call(func=ast.Name(id=word) | ast.Attribute(attr=word), args=[first, *_]) if _WRAPPERS.fullmatch(word):
            return _value(first)
    return None
