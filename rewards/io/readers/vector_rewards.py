"""A reward that is a list in each cell, as a column for each of its elements."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, counted, quoted
from rewards.core.questions import ask
from rewards.core.run.columns import leaf
from rewards.io.infer.names import END_FLAGS, REWARD_NAME
from rewards.io.tables.array_notes import array_dimensions, list_lengths
from rewards.io.tables.arrays_file import REWARD_ARRAYS
from rewards.io.tables.sheet import with_column


def split_vector_reward(table: pa.Table) -> pa.Table:
    """A reward column of lists, or of text such as '[ 0.  0. -0.02]', as reward_0, reward_1 and so on.

    A part of the reward whose lists hold one number each, as `tensor([0.5])` does, becomes that number.
    """
    for name, stem in reward_stems(table.column_names).items():
        table = _split(table, name, stem)
    for name in wrapped_parts(table):
        table = with_column(table, name, _unwrapped(table[name]))
    return table


def wrapped_parts(table: pa.Table) -> list[str]:
    """The columns named like a reward or an end flag that hold arrays of a single number."""
    named = (field for field in table.schema if REWARD_NAME.search(field.name) or field.name.lower() in END_FLAGS)
    arrays = (field.name for field in named if array_dimensions(field.type))
    return [name for name in arrays if all(most <= 1 for _, most in list_lengths(table[name]))]


def _unwrapped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    for _ in range(array_dimensions(column.type)):
        is_filled = pc.list_value_length(column).fill_null(0).to_numpy() > 0
        column = pc.list_flatten(column).take(pa.array(np.cumsum(is_filled) - 1, mask=~is_filled))
    return column


def reward_stems(columns: list[str]) -> dict[str, str]:
    """The columns that may hold a vector reward, and what their elements are named after."""
    stems = {}
    for name in columns:
        if leaf(name).lower() == "vector_reward":  # MO-Gymnasium's LinearReward keeps the parts there
            stems[name] = name
        elif name.lower() in REWARD_ARRAYS:
            stems[name] = "reward"
    return stems


def _split(table: pa.Table, name: str, stem: str) -> pa.Table:
    """`table` with the column `name`, if it holds vectors, replaced by one for each of their elements."""
    column = table[name]
    if pa.types.is_string(column.type) and pc.all(pc.starts_with(column, "[")).as_py():
        rows = [(text or "").strip("[]").replace(",", " ").split() for text in column.to_pylist()]
    elif pa.types.is_nested(column.type):
        rows = [vector or [] for vector in column.to_pylist()]
    else:
        return table
    width = Counter(map(len, rows)).most_common(1)[0][0] or 1
    values = np.empty((len(rows), width))
    for row, vector in enumerate(rows):
        try:
            values[row] = np.array(vector, dtype=np.float64).reshape(width)
        except (ValueError, TypeError):
            text = f"the reward in data row {row + 1} should be {counted(width, 'number')}, not {quoted(column[row])}."
            if len(vector) in (0, width) or stem != "reward":
                raise RewardError(text, code="bad-value") from None
            text += " A list is read as a step's objectives, which never vary in number. Is each a batch's rewards?"
            choices = {"iterations": "draw each list's mean as a point on a curve"}
            raise ask(text, "rows", choices, table).error("bad-value") from None
    table = table.drop_columns(name)
    for number in range(width):
        table = table.append_column(f"{stem}_{number}" if width > 1 else stem, pa.array(values[:, number]))
    return table
