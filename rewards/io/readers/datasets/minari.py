"""A Minari dataset in its HDF5 layout: a group of arrays for each episode."""

import json
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError
from rewards.io.building import Log
from rewards.io.combine import stacked
from rewards.io.hdf5 import open_hdf5
from rewards.io.libraries import weight_arguments
from rewards.io.options import Options
from rewards.io.reader import Reader, Source, refusal
from rewards.io.readers.step_table import read_step_table
from rewards.io.tables.array_notes import Shapes, fits, other_lengths_notes, too_large_notes
from rewards.io.tables.arrays_file import MAX_WIDTH, list_column, sheet_of_arrays
from rewards.io.tables.sheet import Sheet

_METADATA = "metadata.json"
_AS_STORED = ("observations", "actions")  # which are also given the names that a recording has for them


def _read(source: Source, options: Options) -> Log:
    sheet = replace(_steps(source.path), beside=_environment(source.path.with_name(_METADATA)))
    copies = tuple(name for name in sheet.table.column_names if name.partition("/")[0] in _AS_STORED)
    return read_step_table(replace(sheet, never_terms=copies), options, source.name)


def _steps(path: Path) -> Sheet:
    too_large: Shapes = {}
    other_lengths: list[str] = []
    with open_hdf5(path) as file:
        names = sorted((name for name in file if name.removeprefix("episode_").isdigit()), key=_episode_number)
        tables = [_episode(_episode_number(name), file[name], too_large, other_lengths) for name in names]
    if not tables:
        raise RewardError("this HDF5 file has no episode_N groups, so it is not a Minari dataset.", code="unreadable")
    return Sheet(stacked(tables), notes=too_large_notes(too_large) + other_lengths_notes(other_lengths))


def _episode_number(group_name: str) -> int:
    return int(group_name.removeprefix("episode_"))


def _episode(episode: int, group: Any, too_large: Shapes, other_lengths: list[str]) -> pa.Table:
    """One episode's steps. The arrays that can't be columns are added to `too_large` or `other_lengths`."""
    steps = len(group["rewards"])
    arrays = {key: group[key][:] for key in ("rewards", "terminations", "truncations")}
    transition = {"terminated": arrays["terminations"], "truncated": arrays["truncations"]}
    for name, item in _datasets(group).items():
        field, slash, key = name.partition("/")
        shape = item.shape[1:]
        if len(item) not in (steps, steps + 1):
            other_lengths.append(name)
        elif math.prod(shape) > MAX_WIDTH and not fits(shape):
            too_large[name] = shape
        elif field == "infos":
            arrays[name] = _values(item)[len(item) - steps :]  # an entry more than there are steps is the reset's
        elif field == "actions" and len(item) == steps:
            transition[name] = transition[f"action{slash}{key}"] = _values(item)
        elif field == "observations" and len(item) > steps:
            values = _values(item)
            transition[name] = transition[f"observation{slash}{key}"] = values[:-1]
            transition[f"next_observation{slash}{key}"] = values[1:]
        else:
            other_lengths.append(name)
    table = sheet_of_arrays({"episode": np.full(steps, episode), **arrays}).table
    of_infos = {name.removeprefix("infos/") for name in arrays if name.startswith("infos/")}
    for name, values in transition.items():
        if name not in of_infos and values.dtype.kind in "biufU":  # as in a recording, a key of `info` outranks them
            table = table.append_column(name, list_column(values))
    return table.rename_columns(["reward" if name == "rewards" else name for name in table.column_names])


def _datasets(group: Any) -> dict[str, Any]:
    """An episode's infos, actions and observations by their paths. A dict of them has an array for each key."""
    found = {}

    def take(name: str, item: Any) -> None:
        if getattr(item, "shape", None) and name.partition("/")[0] in ("infos", *_AS_STORED):
            found[name] = item

    group.visititems(take)
    return found


def _values(dataset: Any) -> Any:
    """A dataset's values in memory, with texts decoded."""
    import h5py

    if h5py.check_string_dtype(dataset.dtype):
        return dataset.asstr(errors="replace")[:].astype(str)
    return dataset[:].astype(dataset.dtype.newbyteorder("="), copy=False)


def _environment(metadata: Path) -> dict[str, Any]:
    """The environment's id, and the weights that were passed to gym.make."""
    if not metadata.exists():
        return {}
    try:
        environment = json.loads(json.loads(metadata.read_bytes()).get("env_spec") or "{}")
        arguments = environment.get("kwargs", {})
        weights = {key: value for key, value in arguments.items() if key in weight_arguments().values()}
        return {"env_id": environment.get("id"), "recorded_with": weights}
    except (ValueError, AttributeError, TypeError) as error:
        raise RewardError(f"{metadata.name} is damaged ({error}).", code="unreadable") from None


MINARI = Reader(
    "Minari",
    matches=lambda source: source.first_bytes().startswith(b"\x89HDF"),
    read=_read,
    scope="file",
    suffixes=(".hdf5", ".h5"),
    companions=(_METADATA, "namespace_metadata.json"),
)
MINARI_METADATA = refusal(
    "Minari's metadata",
    lambda source: source.sheet.has("minari_version", "total_episodes"),
    "this only describes a Minari dataset. Open its folder, or the main_data.hdf5 beside it.",
)
