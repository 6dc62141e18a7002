"""Arrays as table columns: those of NumPy archives and HDF5 files."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError
from rewards.io.tables.array_notes import fits, other_lengths_notes, too_large_notes
from rewards.io.tables.file_bytes import zip_members
from rewards.io.tables.json_shapes import BARE_COLUMN
from rewards.io.tables.sheet import Sheet
from rewards.io.tables.tidying import without_clutter

MAX_WIDTH = 32  # the most values a step that each get a column of their own
MAX_BYTES = 4 * 2**30
REWARD_ARRAYS = ("reward", "rewards")


def is_npz(path: Path) -> bool:
    """Whether a zip file holds only NumPy's arrays."""
    return {Path(member.filename).suffix for member in zip_members(path)} == {".npy"}


def read_npy(path: Path) -> Sheet:
    """One array: of a number a row, or of records."""
    try:
        values = np.load(path, mmap_mode="r", allow_pickle=False)
    except Exception as error:  # NumPy raises whatever the damage leads to
        raise _unreadable("npy", error) from None
    if values.ndim != 1 and values.shape[1:] != (1,):
        raise RewardError(
            f"it holds one array of shape {values.shape}, with no names. Save named arrays with numpy.savez.",
            code="unsupported",
        )
    fields = {name: values[name] for name in values.dtype.names} if values.dtype.names else {BARE_COLUMN: values}
    sheet = sheet_of_arrays({name: np.array(field) for name, field in fields.items()})
    return without_clutter(sheet)


def read_npz(path: Path) -> Sheet:
    """An npz file's arrays, as `sheet_of_arrays` lays them out."""
    members = zip_members(path)
    if not members:
        raise RewardError("the npz file, workbook or zip archive is cut short or damaged.", code="unreadable")
    if not is_npz(path):
        raise RewardError("this zip archive is neither an Excel workbook nor NumPy's.", code="unsupported")
    if sum(member.file_size for member in members) > MAX_BYTES:
        raise RewardError("an npz file may unpack to 4 GiB at most. Save it as Parquet.", code="too-large")
    try:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
    except Exception as error:  # NumPy and zipfile raise whatever the damage leads to
        raise _unreadable("npz", error) from None
    sheet = sheet_of_arrays(arrays)
    return without_clutter(sheet)


def _unreadable(kind: str, error: Exception) -> RewardError:
    if re.search("allow_pickle|Python objects", str(error)):
        message = "it holds pickled objects, which are never opened. Save each field as its own array."
        return RewardError(message, code="unsupported")
    return RewardError(f"the {kind} file is cut short or damaged.", code="unreadable")


def sheet_of_arrays(arrays: Mapping[str, Any]) -> Sheet:
    """One row for each reward. Arrays shaped (steps, environments) throughout are a vector environment's.

    Those that can't be columns are left out, with a note.
    """
    arrays = {name: np.asarray(values) for name, values in arrays.items() if np.ndim(values)}
    if not arrays:
        raise RewardError("there are no arrays.", code="missing-data")
    rewards = [values for name, values in arrays.items() if name.lower() in REWARD_ARRAYS]
    main = rewards[0] if rewards else next(iter(arrays.values()))
    if not main.size:
        raise RewardError("there are no rows.", code="missing-data")
    flags = [values for name, values in arrays.items() if name.lower().startswith(("done", "termina"))]
    if flags and flags[0].ndim == 2 and flags[0].shape[1] > 1 and len(flags[0]) and flags[0].dtype.kind in "biuf":
        unrolled = _unrolled(arrays, flags[0])
        sheet = sheet_of_arrays(unrolled)
        return replace(
            sheet, notes=sheet.notes + other_lengths_notes([name for name in arrays if name not in unrolled])
        )
    columns: dict[str, Any] = {}
    too_large, other_lengths = {}, []
    for name, values in arrays.items():
        if len(values) != len(main):
            other_lengths.append(name)
        elif found := columns_of(name, values):
            columns |= found
        elif values.dtype.kind in "biuf" and values.size:
            too_large[name] = values.shape[1:]
    return Sheet(pa.table(columns), notes=too_large_notes(too_large) + other_lengths_notes(other_lengths))


def _unrolled(arrays: Mapping[str, Any], done: Any) -> dict[str, Any]:
    """The arrays that share the two axes of `done`, with those joined into one, and a key that tells them apart."""
    rows, width = done.shape
    if done[:, -1].all() and not done[:, :-1].any():  # each row is one whole episode
        unrolled = {"episode": np.repeat(np.arange(rows), width)}
    else:
        unrolled = {"env_id": np.tile(np.arange(width), rows)}
    for name, values in arrays.items():
        if values.shape[:2] == done.shape:
            unrolled[name] = values.reshape(done.size, *values.shape[2:])
    return unrolled


def columns_of(name: str, values: Any) -> dict[str, Any]:
    """An array whose first axis is the step, as columns: none if it is too large, or no numbers or texts.

    Up to `MAX_WIDTH` values a step are the columns NAME_0, NAME_1 and so on, among which terms are looked for. More, or
    a matrix, are a list column.
    """
    width = values[:1].size
    if values.dtype.kind == "S":
        values = np.char.decode(values, errors="replace")
    if values.dtype.kind not in "biufU" or not width:
        return {}
    is_long_double = values.dtype.kind == "f" and values.itemsize > 8  # which Arrow lacks
    values = values.astype(np.float64 if is_long_double else values.dtype.newbyteorder("="), copy=False)
    matrix = values.reshape(len(values), -1)
    if width == 1:
        return {name: matrix[:, 0]}
    columns = {}
    if width <= MAX_WIDTH:
        stem = "reward" if name.lower() in REWARD_ARRAYS else name
        columns = {f"{stem}_{number}": column for number, column in enumerate(matrix.T)}
    if values.dtype.kind != "U" and name.lower() not in REWARD_ARRAYS and (values.ndim > 2 or not columns):
        columns |= {name: list_column(values)} if fits(values.shape[1:]) else {}
    return columns


def list_column(values: Any) -> pa.Array:
    """An array whose first axis is the step, as a column of fixed-size lists."""
    column = pa.array(values.reshape(-1))
    for size in reversed(values.shape[1:]):
        column = pa.FixedSizeListArray.from_arrays(column, size)
    return column
