"""A Minari dataset in its HDF5 layout: a group of arrays for each episode."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError
from rewards.io.combine import stacked
from rewards.io.infer.spec_writer import MUJOCO
from rewards.io.tables.arrays_file import MAX_WIDTH, table_of
from rewards.io.tables.sheet import Sheet


def read_minari(path: Path) -> Sheet:
    """Its `beside` has the environment's id, and the weights that were passed to gym.make."""
    try:
        import h5py
    except ImportError:
        raise RewardError("reading HDF5 needs h5py. In the Reward Desk folder, run: pip install '.[minari]'.") from None
    try:
        with h5py.File(path) as file:
            names = sorted(
                (it for it in file if it.removeprefix("episode_").isdigit()), key=lambda it: int(it.split("_")[-1])
            )
            tables = [_episode(name, file[name]) for name in names]
    except RewardError:
        raise
    except (OSError, KeyError, ValueError, TypeError) as error:
        raise RewardError(f"the HDF5 file is cut short or damaged ({error}).") from None
    if not tables:
        raise RewardError("this HDF5 file has no episode_N groups, so it is not a Minari dataset.")
    return Sheet(stacked(tables), _environment(path.with_name("metadata.json")))


def _episode(name: str, group: Any) -> pa.Table:
    steps = len(group["rewards"])
    arrays = {key: group[key][:] for key in ("rewards", "terminations", "truncations")}

    def take(key: str, item: Any) -> None:
        if getattr(item, "shape", None) and len(item) in (steps, steps + 1) and item.size <= len(item) * MAX_WIDTH:
            arrays[f"infos/{key}"] = item[len(item) - steps :]  # an entry more than there are steps is the reset's

    if "infos" in group:
        group["infos"].visititems(take)
    table = table_of({"episode": np.full(steps, int(name.split("_")[-1])), **arrays})
    return table.rename_columns(["reward" if it == "rewards" else it for it in table.column_names])


def _environment(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        environment = json.loads(json.loads(path.read_bytes()).get("env_spec") or "{}")
        passed = {key: value for key, value in environment.get("kwargs", {}).items() if key in MUJOCO.values()}
        return {"env_id": environment.get("id"), "recorded_with": passed}
    except (ValueError, AttributeError, TypeError) as error:
        raise RewardError(f"{path.name} is damaged ({error}).") from None
