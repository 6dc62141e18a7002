"""Arrays as table columns: NumPy archives, and vectors printed in a cell."""

import zipfile
import zlib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, counted, quoted
from rewards.core.run.columns import leaf

MAX_WIDTH = 32  # wider arrays, such as observations of pixels, are left out
MAX_BYTES = 4 * 2**30
_REWARDS = ("reward", "rewards")


def read_npz(path: Path) -> pa.Table:
    """An npz file's arrays as a table, as `table_of` lays them out."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
        if not all(member.filename.endswith(".npy") for member in members):
            raise RewardError(
                "this is a zip archive, such as .xlsx, but not a NumPy one. Save it as CSV or Parquet.",
                code="unsupported",
            )
        if sum(member.file_size for member in members) > MAX_BYTES:
            raise RewardError("an npz file may unpack to 4 GiB at most. Save it as Parquet.", code="too-large")
        with np.load(path, allow_pickle=False) as arrays:
            return table_of(dict(arrays))
    except RewardError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise RewardError("the npz file is cut short or damaged.", code="unreadable") from None
    except ValueError:
        raise RewardError(
            "it holds pickled objects, which are never opened. Save each field as its own array.", code="unsupported"
        ) from None


def table_of(arrays: Mapping[str, Any]) -> pa.Table:
    """One row for each reward. Arrays shaped (steps, environments) throughout are a vector environment's.

    An array with several values a row gives the columns NAME_0, NAME_1 and so on. One that is wider than `MAX_WIDTH`,
    or of another length than the rewards, is left out.
    """
    arrays = {name: np.asarray(values) for name, values in arrays.items() if np.ndim(values)}
    if not arrays:
        raise RewardError("there are no arrays.", code="missing-data")
    rewards = [values for name, values in arrays.items() if name.lower() in _REWARDS]
    main = rewards[0] if rewards else next(iter(arrays.values()))
    if not main.size:
        raise RewardError("there are no rows.", code="missing-data")
    flags = [values for name, values in arrays.items() if name.lower().startswith(("done", "termina"))]
    if flags and flags[0].ndim == 2 and flags[0].shape[1] > 1:
        return table_of(_unrolled(arrays, flags[0]))
    columns: dict[str, Any] = {}
    for name, values in arrays.items():
        if len(values) == len(main) and values.dtype.kind in "biufU" and 0 < values[:1].size <= MAX_WIDTH:
            columns |= _columns_of(name, values.reshape(len(values), -1))
    return pa.table(columns)


def _unrolled(arrays: Mapping[str, Any], done: Any) -> dict[str, Any]:
    """The arrays that share the two axes of `done`, with those joined into one, and a key that tells them apart."""
    rows, width = done.shape
    if done[:, -1].all() and not done[:, :-1].any():  # each row is one whole episode
        unrolled = {"episode": np.repeat(np.arange(rows), width)}
    else:
        unrolled = {"env_id": np.tile(np.arange(width), rows)}
    for name, values in arrays.items():
        if values.shape[:2] == done.shape:
            unrolled[name] = values.reshape(-1, *values.shape[2:])
    return unrolled


def _columns_of(name: str, matrix: Any) -> dict[str, Any]:
    if matrix.shape[1] == 1:
        return {name: matrix[:, 0]}
    stem = "reward" if name.lower() in _REWARDS else name
    return {f"{stem}_{number}": column for number, column in enumerate(matrix.T)}


def split_vector_reward(table: pa.Table) -> pa.Table:
    """A reward column of lists, or of text such as '[ 0.  0. -0.02]', as reward_0, reward_1 and so on."""
    for name in table.column_names:
        if leaf(name).lower() == "vector_reward":  # MO-Gymnasium's LinearReward keeps the parts there
            table = _split(table, name, name)
        elif name.lower() in _REWARDS:
            table = _split(table, name, "reward")
    return table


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
            raise RewardError(
                f"the reward in data row {row + 1} should be {counted(width, 'number')}, not {quoted(column[row])}.",
                code="bad-value",
            ) from None
    table = table.drop_columns(name)
    for number in range(width):
        table = table.append_column(f"{stem}_{number}" if width > 1 else stem, pa.array(values[:, number]))
    return table
