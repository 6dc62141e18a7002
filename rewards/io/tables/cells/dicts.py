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
from rewards.io.tables.cells.lists import with_lists_parsed
from rewards.io.tables.cells.readings import BadCells
from rewards.io.tables.json_shapes import flat
from rewards.io.tables.records import table_of
from rewards.io.tables.texts import is_dataset_field

DICT_NAMES = re.compile(r"info|rew|terms|components|parts|metrics|extras", re.IGNORECASE)
_WORDS = {"nan": float("nan"), "inf": float("inf"), "True_": True, "False_": False}
_WRAPPERS = re.compile(r"(float|u?int|bool|str)\d*_?|[aA]rray|[tT]ensor")
_OBJECT = re.compile(r"<[^<>]*>")


def with_dicts_expanded(table: pa.Table) -> tuple[pa.Table, dict[str, BadCells]]:
    """`table` with each such column replaced by one named COLUMN/KEY for each key, and the cells that hold no dict.

    Only likely names are tried. The reward stays text if none of its cells can be read, so that it is refused.
    """
    bad = {}
    for name in table.column_names:
        if not DICT_NAMES.search(name) or not is_text(table[name].type):
            continue
        cells = pc.utf8_trim_whitespace(table[name])
        if not _are_mostly_dicts(cells):
            continue
        dicts = [_parsed(cell) for cell in cells.to_pylist()]
        if None in dicts:
            row = dicts.index(None)
            bad[name] = BadCells(row, str(cells[row]), dicts.count(None))
            if not any(dicts) and (name.lower() in ("reward", "rewards") or table.num_columns == 1):
                continue
        records = [flat(found or {}, f"{name}/") for found in dicts]
        expanded = table_of(records, keeps_lists=is_dataset_field(f"{name}/"))
        expanded = with_lists_parsed(expanded, list(filter(is_dataset_field, expanded.column_names)))
        for key in expanded.column_names:
            if key in table.column_names:
                raise RewardError(f"two columns are named {quoted(key)}. Rename one.", code="ambiguous")
            table = table.append_column(key, expanded[key])
        table = table.drop_columns([name])
    return table, bad


def _are_mostly_dicts(cells: pa.ChunkedArray) -> bool:
    filled = cells.filter(pc.not_equal(cells, ""))
    return (pc.mean(pc.starts_with(filled, "{")).as_py() or 0) > 0.5


def _parsed(text: str | None) -> dict[str, Any] | None:
    """One cell's dict, which is empty for a blank. None if it holds something else."""
    if not text or text.lower() in ("nan", "none", "null"):
        return {}
    for parse in (json.loads, _printed, _printed_with_objects):
        try:
            if isinstance(value := parse(text), dict):
                return value
        except (ValueError, SyntaxError, RecursionError, MemoryError):
            continue
    return None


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
