"""A DataFrame as a sheet. Its cells may hold lists, arrays or tensors, or be as `read_csv` leaves them."""

from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError
from rewards.io.tables.array_notes import Shapes, fits, too_large_notes
from rewards.io.tables.cells.lists import with_lists_parsed
from rewards.io.tables.sheet import Sheet
from rewards.io.tables.texts import meant_as_text
from rewards.io.tables.tidying import tidied


def sheet_of(frame: pd.DataFrame) -> Sheet:
    """A DataFrame's sheet. An index that has a name becomes a column."""
    too_large: Shapes = {}
    try:
        own = frame.reset_index(drop=not any(frame.index.names)).copy()  # Arrow would share the caller's memory
        try:
            table = pa.Table.from_pandas(own, preserve_index=False)
        except pa.ArrowException:  # it takes neither matrices nor tensors
            table = pa.Table.from_pandas(_with_plain_cells(own, too_large), preserve_index=False)
    except (pa.ArrowException, ValueError) as error:
        raise RewardError(f"its columns can't be read ({error}).", code="unreadable") from None
    sheet = tidied(table)
    names = sheet.table.column_names
    parsed = with_lists_parsed(sheet.table, meant_as_text(names))
    written_lists = tuple(name for name in names if parsed[name].type != sheet.table[name].type)
    return replace(sheet, table=parsed, written_lists=written_lists, notes=sheet.notes + too_large_notes(too_large))


def _with_plain_cells(frame: pd.DataFrame, too_large: Shapes) -> pd.DataFrame:
    """`frame` with lists for its arrays. Columns of larger ones, such as pictures, go into `too_large` instead."""
    for name in frame.columns[frame.dtypes == "object"]:
        shapes = (tuple(cell.shape) for cell in frame[name] if hasattr(cell, "shape"))
        shape = next(filter(None, shapes), ())
        if len(shape) > 1 and all(shape) and not fits(shape):
            too_large[str(name)] = shape
            del frame[name]
        else:
            frame[name] = pd.Series([_plain(cell) for cell in frame[name]], dtype=object)
    return frame


def _plain(value: Any) -> Any:
    """A value with its arrays and tensors as lists."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        if getattr(value, "dtype", None) != "object":
            return value.tolist()
        value = value.tolist()
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
