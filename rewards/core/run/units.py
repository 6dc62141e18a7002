"""A column of numbers or of arrays, multiplied by the units that the user gave."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, quoted
from rewards.core.run.columns import as_numbers, is_list

# Factors, each with the element of an array that it is for, counted row by row, or None for the whole value.
Unit = tuple[tuple[int | None, float], ...]


def in_unit(values: pa.ChunkedArray, unit: Unit, column: str, first_row: int = 0) -> pa.ChunkedArray:
    """`values` times `unit`, as floats. `column` and `first_row` are for the message if they are no numbers.

    >>> in_unit(pa.chunked_array([[[1, 2], None, [3, 4]]]), ((None, 10.0), (1, 0.5)), "speed").to_pylist()
    [[10.0, 10.0], None, [30.0, 20.0]]
    """
    if values.null_count == len(values):  # as in a part that lacks the column
        return values
    cells = values.combine_chunks()
    levels = []  # the lists around the numbers, outermost first
    while is_list(cells.type):
        levels.append(cells)
        cells = cells.flatten()
    numbers = as_numbers(pa.chunked_array([cells]), column, first_row).copy()
    offsets = [np.append(0, np.cumsum(pc.list_value_length(level).fill_null(0).to_numpy())) for level in levels]
    starts = np.arange(len(values) + 1)  # of each row among the numbers
    for level_offsets in offsets:
        starts = level_offsets[starts]
    for element, factor in unit:
        if element is None:
            numbers *= factor
        elif (rows := np.flatnonzero(np.diff(starts) > element)).size:
            numbers[starts[rows] + element] *= factor
        elif levels and numbers.size:
            raise RewardError(f"the array {quoted(column)} has no element {element}.", code="unknown-name")
    scaled = pa.array(numbers)
    for level, level_offsets in zip(reversed(levels), reversed(offsets), strict=True):
        scaled = pa.ListArray.from_arrays(level_offsets, scaled, mask=level.is_null())
    return pa.chunked_array([scaled])
