"""What the datasets share: arrays become columns, and the format itself says where each episode ends."""

import json
import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError, counted, listed, quoted
from rewards.core.notes import Note
from rewards.core.run.steps import TableSteps
from rewards.io.building import Log
from rewards.io.options import Options
from rewards.io.readers.column_roles import with_usual_names
from rewards.io.readers.step_table import step_log
from rewards.io.readers.vector_rewards import split_vector_reward
from rewards.io.tables.array_notes import Shapes, fits, other_lengths_notes, too_large_notes
from rewards.io.tables.arrays_file import MAX_WIDTH
from rewards.io.tables.sheet import Sheet

Arrays = dict[str, Any]  # by path: NumPy's arrays, or h5py's datasets, which are read only if they are wanted


@dataclass
class LeftOut:
    """The arrays of a dataset that can't be columns, by the cause."""

    too_large: Shapes = field(default_factory=dict)
    other_lengths: list[str] = field(default_factory=list)
    other_kinds: list[str] = field(default_factory=list)

    def values(self, name: str, array: Any, *lengths: int) -> Any | None:
        """The array in memory, if it has one of `lengths` and can be a column. Else it is noted, and this is None."""
        if not array.shape or array.shape[0] not in lengths:
            self.other_lengths.append(name)
            return None
        shape = array.shape[1:]
        if math.prod(shape) > MAX_WIDTH and not fits(shape):
            self.too_large[name] = shape
            return None
        values = in_memory(array)
        if values.dtype.kind not in "biufU" or not math.prod(shape):
            self.other_kinds.append(name)
            return None
        return values

    def notes(self) -> tuple[Note, ...]:
        notes = too_large_notes(self.too_large) + other_lengths_notes(self.other_lengths)
        if self.other_kinds:
            names = listed(dict.fromkeys(self.other_kinds))
            notes += (Note("array-left-out", f"Left out, as pictures or otherwise not numbers or texts: {names}."),)
        return notes


def arrays_in(group: Any) -> Arrays:
    """Every dataset below a group of an HDF5 file."""
    found = {}

    def take(name: str | bytes, item: Any) -> None:
        if hasattr(item, "shape"):
            found[name if isinstance(name, str) else name.decode(errors="replace")] = item

    group.visititems(take)
    return found


def in_memory(array: Any) -> Any:
    """An array's values as Arrow takes them: texts decoded, and numbers in a usual type and byte order."""
    if not isinstance(array, np.ndarray):
        import h5py

        array = array.asstr(errors="replace")[()].astype(str) if h5py.check_string_dtype(array.dtype) else array[()]
    if array.dtype.kind == "f" and array.dtype.itemsize not in (4, 8):
        return array.astype(np.float64)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def one_a_step(name: str, arrays: Arrays, steps: int | None = None) -> Any:
    """An array that the format needs, with a number for each step. It may be shaped (N, 1)."""
    if name not in arrays:
        raise RewardError(f"there is no array {quoted(name)}.", code="missing-data")
    shape = arrays[name].shape or ()
    if not shape or math.prod(shape[1:]) != 1 or steps not in (None, shape[0]):
        wanted = "each step" if steps is None else f"each of {counted(steps, 'step')}"
        raise RewardError(
            f"{quoted(name)} should have one number for {wanted}, but has the shape {shape}.", code="bad-value"
        )
    return numbers(name, arrays[name]).reshape(-1)


def numbers(name: str, array: Any) -> Any:
    """An array that has to hold a number or several for each step, in memory."""
    if not array.shape or array.dtype.kind not in "biuf" or not math.prod(array.shape[1:]):
        raise RewardError(f"{quoted(name)} should hold numbers for each step.", code="bad-value")
    return in_memory(array)


def reward_columns(array: Any) -> dict[str, Any]:
    """The column `reward`, or for a vector of objectives `reward_0`, `reward_1` and so on."""
    values = numbers("rewards", array)
    if math.prod(values.shape[1:]) > MAX_WIDTH:
        raise RewardError(f"'rewards' has the shape {values.shape}, which is too wide for rewards.", code="bad-value")
    matrix = values.reshape(len(values), math.prod(values.shape[1:]))
    if matrix.shape[1] == 1:
        return {"reward": matrix[:, 0]}
    return {f"reward_{index}": column for index, column in enumerate(matrix.T)}


def columns_under(table: pa.Table, fields: Collection[str]) -> tuple[str, ...]:
    """The columns that are one of `fields`, or nested in one."""
    return tuple(name for name in table.column_names if name.replace(".", "/").partition("/")[0] in fields)


def read_metadata(path: Path) -> dict[str, Any]:
    """The object in a JSON file that describes a dataset."""
    try:
        metadata = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise RewardError(f"{path.name} is damaged ({error}).", code="unreadable") from None
    if not isinstance(metadata, dict):
        raise RewardError(f"{path.name} is damaged (it holds no object).", code="unreadable")
    return metadata


def count_notes(steps: int, stated: object, stated_in: str) -> tuple[Note, ...]:
    """A note if a dataset's metadata gives another number of steps than were found, as after half a download."""
    if not isinstance(stated, int | np.integer) or stated == steps:
        return ()
    text = f"{stated_in} says that the dataset has {counted(int(stated), 'step')}, but {steps:,} were found."
    return (Note("steps-missing", text),)


def dataset_log(sheet: Sheet, options: Options, name: str, kind: str) -> Log:
    """The log of a table that has `episode` and `finished` already, so that none of its rows is taken for a reset."""
    if not len(sheet.table):
        raise RewardError("the dataset has no steps.", code="missing-data")
    table = split_vector_reward(sheet.table)
    if len(set(table.column_names)) < table.num_columns:
        raise RewardError("two of its arrays are each a vector of rewards. Rename one.", code="ambiguous")
    named, notes = with_usual_names(Sheet(table).in_units(options), options)
    log = step_log(TableSteps(named.table), sheet, options, name, notes)
    origin = f"{kind} dataset: {counted(len(sheet.table), 'step')}"
    return replace(log, recorded=log.recorded.replace(origin=origin))
