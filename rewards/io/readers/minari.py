"""A Minari dataset in its HDF5 layout: a group of arrays for each episode."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError
from rewards.io.building import Log
from rewards.io.combine import stacked
from rewards.io.libraries import weight_arguments
from rewards.io.options import Options
from rewards.io.reader import Reader, Source, refusal
from rewards.io.readers.step_table import read_step_table
from rewards.io.tables.arrays_file import MAX_WIDTH, table_of
from rewards.io.tables.sheet import Sheet

_METADATA = "metadata.json"


def _read(source: Source, options: Options) -> Log:
    sheet = Sheet(_steps(source.path), _environment(source.path.with_name(_METADATA)))
    return read_step_table(sheet, options, source.name)


def _steps(path: Path) -> pa.Table:
    try:
        import h5py
    except ImportError:
        raise RewardError(
            "reading HDF5 needs h5py. In the Reward Desk folder, run: pip install '.[minari]'.", code="missing-extra"
        ) from None
    try:
        with h5py.File(path) as file:
            names = sorted((name for name in file if name.removeprefix("episode_").isdigit()), key=_episode_number)
            tables = [_episode(_episode_number(name), file[name]) for name in names]
    except RewardError:
        raise
    except (OSError, KeyError, ValueError, TypeError) as error:
        raise RewardError(f"the HDF5 file is cut short or damaged ({error}).", code="unreadable") from None
    if not tables:
        raise RewardError("this HDF5 file has no episode_N groups, so it is not a Minari dataset.", code="unreadable")
    return stacked(tables)


def _episode_number(group_name: str) -> int:
    return int(group_name.removeprefix("episode_"))


def _episode(episode: int, group: Any) -> pa.Table:
    """One episode's rewards, done flags, and those of its infos that have a few values a step."""
    steps = len(group["rewards"])
    arrays = {key: group[key][:] for key in ("rewards", "terminations", "truncations")}

    def take(key: str, item: Any) -> None:
        if getattr(item, "shape", None) and len(item) in (steps, steps + 1) and item.size <= len(item) * MAX_WIDTH:
            arrays[f"infos/{key}"] = item[len(item) - steps :]  # an entry more than there are steps is the reset's

    if "infos" in group:
        group["infos"].visititems(take)
    table = table_of({"episode": np.full(steps, episode), **arrays})
    return table.rename_columns(["reward" if name == "rewards" else name for name in table.column_names])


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
