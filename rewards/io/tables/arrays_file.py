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
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
        if not all(member.filename.endswith(".npy") for member in members):
            raise RewardError("this is a zip archive, such as .xlsx, but not a NumPy one. Save it as CSV or Parquet.")
        if sum(member.file_size for member in members) > MAX_BYTES:
            raise RewardError("an npz file may unpack to 4 GiB at most. Save it as Parquet.")
        with np.load(path, allow_pickle=False) as arrays:
            return table_of(dict(arrays))
    except RewardError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise RewardError("the npz file is cut short or damaged.") from None
    except ValueError:
        raise RewardError(
            "it holds pickled objects, which are never opened. Save each field as its own array."
        ) from None


def table_of(arrays: Mapping[str, Any]) -> pa.Table:
    """One row for each reward. Arrays shaped (steps, environments) throughout are a vector environment's."""
    arrays = {name: np.asarray(it) for name, it in arrays.items() if np.ndim(it)}
    if not arrays:
        raise RewardError("there are no arrays.")
    main = next((it for name, it in arrays.items() if name.lower() in _REWARDS), next(iter(arrays.values())))
    if not main.size:
        raise RewardError("there are no rows.")
    flags = [it for name, it in arrays.items() if name.lower().startswith(("done", "termina"))]
    if flags and flags[0].ndim == 2 and flags[0].shape[1] > 1:
        shape = flags[0].shape
        if flags[0][:, -1].all() and not flags[0][:, :-1].any():  # each row is one whole episode
            keys = {"episode": np.repeat(np.arange(shape[0]), shape[1])}
        else:
            keys = {"env_id": np.tile(np.arange(shape[1]), shape[0])}
        arrays = {name: it.reshape(-1, *it.shape[2:]) for name, it in arrays.items() if it.shape[:2] == shape}
        return table_of(keys | arrays)
    columns: dict[str, Any] = {}
    for name, values in arrays.items():
        if len(values) == len(main) and values.dtype.kind in "biufU" and 0 < values[:1].size <= MAX_WIDTH:
            flat = values.reshape(len(values), -1)
            stem = "reward" if name.lower() in _REWARDS else name
            columns |= {name if flat.shape[1] == 1 else f"{stem}_{at}": flat[:, at] for at in range(flat.shape[1])}
    return pa.table(columns)


def split_vector_reward(table: pa.Table) -> pa.Table:
    """A reward column of lists, or of text such as '[ 0.  0. -0.02]', as reward_0, reward_1 and so on."""
    for name in table.column_names:
        if leaf(name).lower() == "vector_reward":  # MO-Gymnasium's LinearReward keeps the parts there
            table = _split(table, name, name)
        elif name.lower() in _REWARDS:
            table = _split(table, name, "reward")
    return table


def _split(table: pa.Table, name: str, stem: str) -> pa.Table:
    column = table[name]
    if pa.types.is_string(column.type) and pc.all(pc.starts_with(column, "[")).as_py():
        rows = [(text or "").strip("[]").replace(",", " ").split() for text in column.to_pylist()]
    elif pa.types.is_nested(column.type):
        rows = [it or [] for it in column.to_pylist()]
    else:
        return table
    width = Counter(map(len, rows)).most_common(1)[0][0] or 1
    values = np.empty((len(rows), width))
    for at, row in enumerate(rows):
        try:
            values[at] = np.array(row, dtype=np.float64).reshape(width)
        except (ValueError, TypeError):
            raise RewardError(
                f"the reward in data row {at + 1} should be {counted(width, 'number')}, not {quoted(column[at])}."
            ) from None
    table = table.drop_columns(name)
    for at in range(values.shape[1]):
        table = table.append_column(f"{stem}_{at}" if width > 1 else stem, pa.array(values[:, at]))
    return table
