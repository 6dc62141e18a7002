"""robomimic's layout: a group `data/demo_N` for each episode, and lists of their names in `mask`.

Each mask is a flag such as mask/train. The masks train, valid and test also give the label `split`, and better, okay
and worse the label `policy`. A spec reads a next observation by naming its column, such as next_obs/object.
"""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError, listed, located
from rewards.core.notes import Note
from rewards.io.combine import stacked
from rewards.io.readers.datasets.steps import (
    Arrays,
    LeftOut,
    arrays_in,
    columns_under,
    count_notes,
    in_memory,
    reward_columns,
)
from rewards.io.tables.arrays_file import list_column
from rewards.io.tables.sheet import Sheet

_DEMO = re.compile(r"demo_([0-9]{1,15})")
_STATE = ("obs", "next_obs", "states", "actions", "action_dict")  # never taken for terms
# The masks that robomimic's own datasets divide their demos by, under the label that each set becomes.
_LABELS = {"split": ("train", "valid", "test"), "policy": ("better", "okay", "worse")}
_SPARSE = Note(
    "sparse-reward",
    "The rewards only mark success. robomimic stores the environment's dense reward if it is extracted with --shaped.",
)


def is_layout_of(file: Any) -> bool:
    return hasattr(file.get("data"), "keys") and any(_DEMO.fullmatch(str(name)) for name in file["data"])


def sheet_of(file: Any) -> Sheet:
    """The steps. `dones` may be set on every successful step, so only its group marks an episode."""
    data = file["data"]
    demos = sorted((int(match[1]), name) for name in data if (match := _DEMO.fullmatch(str(name))))
    left_out = LeftOut()
    masks = _masks(file, left_out)
    tables = []
    for number, name in demos:
        with located(f"data/{name}"):
            if not hasattr(data[name], "visititems"):
                raise RewardError("it should be a group of arrays.", code="unreadable")
            tables.append(_steps(number, arrays_in(data[name]), _described(name, masks), left_out))
    table = stacked(tables)

    notes = left_out.notes() + count_notes(len(table), data.attrs.get("total"), "The attribute `total`")
    if others := [str(name) for name in data if not _DEMO.fullmatch(str(name))]:
        notes += (Note("array-left-out", f"Left out of `data`, as not named demo_N: {listed(others)}."),)
    if "reward" in table.column_names and np.isin(table["reward"].to_numpy(), (0, 1)).all():
        notes += (_SPARSE,)
    return Sheet(table, never_terms=columns_under(table, (*_STATE, "mask", "dones")), notes=notes)


def _steps(number: int, arrays: Arrays, described: dict[str, Any], left_out: LeftOut) -> pa.Table:
    """A demo that was only just collected has states and actions, and no rewards yet."""
    counted_by = next((arrays[name] for name in ("rewards", "actions") if name in arrays and arrays[name].shape), None)
    if counted_by is None:
        raise RewardError("it has neither rewards nor actions.", code="missing-data")
    steps = len(counted_by)
    columns = {"episode": np.full(steps, number), "finished": np.ones(steps, dtype=bool)}
    columns |= reward_columns(arrays["rewards"]) if "rewards" in arrays else {}
    for name, array in arrays.items():
        if name != "rewards" and (values := left_out.values(name, array, steps)) is not None:
            is_number = name.partition("/")[0] not in _STATE and values.size == len(values)
            column = list_column(values.reshape(-1) if is_number else values)
            columns[f"{name}_column" if name in columns else name] = column
    if "actions" in columns:
        columns.setdefault("action", columns["actions"])
    return pa.table(
        columns | {name: pa.repeat(value, steps) for name, value in described.items() if name not in columns}
    )


def _masks(file: Any, left_out: LeftOut) -> dict[str, set[str]]:
    """The demos that each mask lists."""
    masks = {}
    for key, array in (arrays_in(file["mask"]) if hasattr(file.get("mask"), "visititems") else {}).items():
        if array.shape:
            masks[key] = set(map(str, in_memory(array).reshape(-1)))
        else:
            left_out.other_lengths.append(f"mask/{key}")
    return masks


def _described(demo: str, masks: dict[str, set[str]]) -> dict[str, Any]:
    """A flag for each mask, and labels for those that divide the demos."""
    described: dict[str, Any] = {f"mask/{key}": demo in names for key, names in masks.items()}
    for label, keys in _LABELS.items():
        if masks.keys() & keys:
            described[label] = " and ".join(key for key in keys if demo in masks.get(key, ())) or "other"
    return described
