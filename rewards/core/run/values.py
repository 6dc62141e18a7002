"""How a name in a formula finds a number, an array or a text among a table's columns.

An array is a column of lists, or a family of columns `x_0`, `x_1` and so on. Either is read as `x`, and its elements
as `x_0` and so on. A real column of the name comes first.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, counted, quoted
from rewards.core.formula.arrays import Floats
from rewards.core.formula.shapes import ARRAY_LIMITS, MAX_ELEMENTS, is_too_large
from rewards.core.run.columns import as_numbers, find_column, is_list, is_numeric, is_text

ELEMENT_NAME = re.compile(r"(?P<array>.+)_(?P<position>0|[1-9][0-9]{0,5})")

__all__ = ["ELEMENT_NAME", "MAX_ELEMENTS", "Catalog", "ColumnReader", "Held", "array_shape", "is_array"]


class Held(NamedTuple):
    """The columns that hold a signal."""

    columns: tuple[str, ...]
    is_family: bool = False
    element: int | None = None  # its place in the one column's arrays, counted row by row


def is_array(kind: pa.DataType) -> bool:
    """Whether a column of this type holds lists of numbers, or lists of such lists."""
    return is_list(kind) and (is_numeric(kind.value_type) or is_array(kind.value_type))


class Catalog:
    """The signals that a table's columns offer."""

    def __init__(self, schema: pa.Schema) -> None:
        self.schema = schema
        self._found: dict[str, Held | None] = {}

    @cached_property
    def lists(self) -> list[str]:
        """The columns whose type is an array's."""
        return [field.name for field in self.schema if is_array(field.type)]

    @cached_property
    def families(self) -> dict[str, tuple[str, ...]]:
        """The columns of each family, by the array's name. They must count from 0, without a gap."""
        members: dict[str, dict[int, str]] = {}
        for field in self.schema:
            if (element := ELEMENT_NAME.fullmatch(field.name)) and is_numeric(field.type):
                members.setdefault(element["array"], {})[int(element["position"])] = field.name
        taken = set(self.schema.names)
        return {
            name: tuple(columns[position] for position in range(len(columns)))
            for name, columns in members.items()
            if name not in taken and max(columns) + 1 == len(columns) <= MAX_ELEMENTS
        }

    def held(self, name: str) -> Held | None:
        """Where the signal that a formula means by `name` is; None if there is none."""
        if name not in self._found:
            self._found[name] = self._look_up(name)
        return self._found[name]

    def _look_up(self, name: str) -> Held | None:
        if self.schema.get_field_index(name) >= 0:  # at once, however many columns there are
            return Held((name,))
        if column := find_column(name, self.schema.names):
            return Held((column,))
        if family := find_column(name, list(self.families)):
            return Held(self.families[family], is_family=True)
        element = ELEMENT_NAME.fullmatch(name)
        if element and (column := find_column(element["array"], self.lists)):
            return Held((column,), element=int(element["position"]))
        return None


@dataclass(frozen=True)
class ColumnReader:
    """Reads signals from some rows. `column` gives one of their columns, and `first_row` is for messages.

    `run_shape` gives the shape of a column of lists in the whole run, for rows on which it is blank throughout.
    """

    catalog: Catalog
    column: Callable[[str], pa.ChunkedArray]
    run_shape: Callable[[str], tuple[int, ...] | None]
    first_row: int = 0

    def numbers(self, name: str) -> Floats | None:
        """A signal that must be one number a row, or None if there is no such column or element."""
        held = self.catalog.held(name)
        if held is None or held.is_family:
            return None
        if held.element is not None:
            return np.asarray(self.stored(name), dtype=np.float64)
        return as_numbers(self.column(held.columns[0]), held.columns[0], self.first_row)

    def stored(self, name: str) -> Any:
        """A signal with the row as its first axis, or None if there is none.

        Texts are an Arrow array. Arrays in single precision stay so, and are not copied.
        """
        held = self.catalog.held(name)
        if held is None:
            return None
        if held.is_family:
            return np.stack([as_numbers(self.column(member), member, self.first_row) for member in held.columns]).T
        (column,) = held.columns
        values = self.column(column)
        if is_text(values.type):
            return values
        if not is_array(values.type):
            return as_numbers(values, column, self.first_row)
        shape = array_shape(values, column, self.first_row) or self.run_shape(column)
        array = np.full(len(values), np.nan) if shape is None else _unpacked(values, shape, column)
        if held.element is None or array.ndim == 1:
            return array
        return array.reshape(len(array), -1)[:, held.element] if held.element < array[0].size else None


def array_shape(values: pa.ChunkedArray, column: str, first_row: int = 0) -> tuple[int, ...] | None:
    """The shape of each array in a column of lists; None if all are blank. Raises if they differ, or are too large."""
    shape: list[int] = []
    while is_list(values.type):
        lengths = _lengths(values)
        filled = np.flatnonzero(lengths)
        if not len(filled):
            return None
        width = int(lengths[filled[0]])
        if len(others := filled[lengths[filled] != width]):
            place = "another" if shape else f"data row {first_row + others[0] + 1}"
            sizes = f"one list has {counted(width, 'element')}, and {place} has {lengths[others[0]]:,}"
            raise RewardError(f"the column {quoted(column)} should have one shape, but {sizes}.", code="bad-value")
        shape.append(width)
        values = pc.list_flatten(values)
    if is_too_large(shape):
        cause = f"the column {quoted(column)} has the shape {tuple(shape)}, and {ARRAY_LIMITS}."
        raise RewardError(cause, code="too-large")
    return tuple(shape)


def _unpacked(values: pa.ChunkedArray, shape: tuple[int, ...], column: str) -> Any:
    """A column of lists as floats, with NaN for what is blank."""
    if not shape:
        return values.to_numpy() if pa.types.is_float32(values.type) else as_numbers(values, column)
    filled = _unpacked(pc.list_flatten(values), shape[1:], column).reshape(-1, *shape)
    if len(filled) == len(values):
        return filled
    result = np.full((len(values), *shape), np.nan, dtype=filled.dtype)
    result[_lengths(values) > 0] = filled
    return result


def _lengths(lists: pa.ChunkedArray) -> Any:
    """An empty list counts as blank."""
    return pc.list_value_length(lists).fill_null(0).to_numpy()
