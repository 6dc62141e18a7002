"""Which arrays formulas can read, and notes on those that they can't.

They can't read one whose length changes, one that is too large, or one that Parquet or Feather stores as text. A blank
cell is an array of missing values.
"""

import math
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import listed, quoted
from rewards.core.formula.shapes import MAX_DIMENSIONS, MAX_ELEMENTS
from rewards.core.notes import Note
from rewards.core.run.columns import is_numeric
from rewards.io.infer.names import is_part
from rewards.io.tables.cells.lists import looks_like_lists, parsed_lists
from rewards.io.tables.texts import meant_as_text

Shapes = dict[str, tuple[int, ...]]  # one step's, by the array's name

_LIMIT = f"an array may have two dimensions and {MAX_ELEMENTS:,} values a step"


def fits(shape: tuple[int, ...]) -> bool:
    """Whether a step's value of this shape can be an array."""
    return len(shape) <= MAX_DIMENSIONS and 0 < math.prod(shape) <= MAX_ELEMENTS


def array_dimensions(kind: pa.DataType) -> int:
    """How deep in lists a column's numbers are. 0 if it holds no lists, or lists of something else."""
    dimensions = 0
    while pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        kind = kind.value_type
        dimensions += 1
    return dimensions if is_numeric(kind) else 0


def float_type(dimensions: int) -> pa.DataType:
    """The type of floats that are so deep in lists."""
    return pa.list_(float_type(dimensions - 1)) if dimensions else pa.float64()


def too_large_notes(shapes: Shapes) -> tuple[Note, ...]:
    """A note on the arrays that a reader left out for their size, if there are any."""
    return (Note("array-too-large", f"Left out, as {_LIMIT}: {_with_shapes(shapes)}."),) if shapes else ()


def other_lengths_notes(names: Iterable[str]) -> tuple[Note, ...]:
    """A note on the arrays that a reader left out for their length, if there are any."""
    if not (distinct := list(dict.fromkeys(names))):
        return ()
    return (Note("array-left-out", f"Left out, for want of one entry a step: {listed(distinct)}."),)


def column_notes(table: pa.Table) -> list[Note]:
    """Notes on the columns that hold lists of numbers, and yet are no arrays."""
    notes = []
    too_large: Shapes = {}
    texts = {"episode", "agent", "group", "policy", *meant_as_text(table.column_names)}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name not in texts and looks_like_lists(column):
            notes.append(Note("lists-as-text", f"{quoted(name)} is a text and no array: {_why_text(column)}."))
        lengths = list_lengths(column)
        if uneven := [(least, most) for least, most in lengths if least != most]:
            least, most = uneven[0]
            text = f"Formulas can't read {quoted(name)} as an array: its lists have from {least:,} to {most:,} entries."
            notes.append(Note("ragged-array", text))
        elif lengths and all(shape := tuple(most for _, most in lengths)) and not fits(shape):
            too_large[name] = shape
        elif lengths and is_part(name) and f"{name}_0" not in table.column_names:
            text = f"{quoted(name)} holds several numbers a step, so it is not taken for a term. A formula can read it."
            notes.append(Note("array-not-a-term", text))
    if too_large:
        notes.append(Note("array-too-large", f"Formulas can't read {_with_shapes(too_large)}, as {_LIMIT}."))
    return notes


def list_lengths(column: pa.ChunkedArray) -> list[tuple[int, int]]:
    """For each dimension of a column of arrays, the least and the greatest length. Empty lists are blanks."""
    lengths = []
    for dimensions_left in reversed(range(array_dimensions(column.type))):
        counts = pc.list_value_length(column)
        extremes = pc.min_max(counts.filter(pc.greater(counts, 0))).as_py()
        lengths.append((extremes["min"] or 0, extremes["max"] or 0))
        if dimensions_left:
            column = pc.list_flatten(column)
    return lengths


def _why_text(column: pa.ChunkedArray) -> str:
    """Halving finds the first cell that keeps a column from being read as arrays."""
    if parsed_lists(column) is not None:
        return "the file stores it as one"
    good, bad = 0, len(column)
    while bad - good > 1:
        middle = (good + bad) // 2
        head = column[:middle]
        if parsed_lists(head) is not None:
            good = middle
        else:
            bad = middle
    cell = str(column[good])
    if "..." in cell:
        return "it was printed with '...' in place of most of its numbers"
    return f"{quoted(cell)} is not a list of numbers{' like those before it' if good else ''}, in one or two dimensions"


def _with_shapes(shapes: Shapes) -> str:
    return listed(f"{name} ({' × '.join(f'{size:,}' for size in shape)})" for name, shape in shapes.items())
