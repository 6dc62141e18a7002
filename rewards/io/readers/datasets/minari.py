"""A Minari dataset: the arrays of each episode, which has an observation and an `info` more than it has steps.

Terms are inferred from `infos`, less the entry of the reset. `metadata.json` gives the environment and the weights that
were passed to `gym.make`. Each episode's rewards are checked against its stored `rewards_sum`.
"""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError, listed, located
from rewards.core.notes import Note
from rewards.io.combine import stacked
from rewards.io.libraries import libraries
from rewards.io.reader import Source, refusal
from rewards.io.readers.datasets.steps import (
    Arrays,
    LeftOut,
    arrays_in,
    columns_under,
    count_notes,
    one_a_step,
    read_metadata,
    reward_columns,
)
from rewards.io.tables.arrays_file import columns_of, list_column
from rewards.io.tables.sheet import Sheet

METADATA = "metadata.json"
_AS_STORED = ("observations", "actions")  # which are also given the names that a recording has for them
_FLAGS = {"terminations": "terminated", "truncations": "truncated"}
_GROUP = re.compile(r"episode_([0-9]{1,15})")


class StoredEpisode(NamedTuple):
    """An episode as either storage holds it."""

    number: int
    arrays: Arrays
    stated_return: object  # its `rewards_sum`, if it has one


def metadata_in(folder: Path, source: Source) -> dict[str, Any]:
    """A dataset's or an episode's metadata. Empty if the log came without."""
    path = folder / METADATA
    return read_metadata(path) if source.may_read(path) and path.is_file() else {}


def is_layout_of(file: Any) -> bool:
    """Whether an HDF5 file has a group for each episode."""
    return any(_GROUP.fullmatch(str(name)) for name in file)


def sheet_of_hdf5(file: Any, metadata: Mapping[str, Any]) -> Sheet:
    """The steps of `main_data.hdf5`."""
    groups = sorted((int(match[1]), name) for name in file if (match := _GROUP.fullmatch(str(name))))
    for _, name in groups:
        if not hasattr(file[name], "visititems"):
            raise RewardError(f"{name} should be a group of arrays, as in a Minari dataset.", code="unreadable")
    episodes = (
        StoredEpisode(number, arrays_in(file[name]), file[name].attrs.get("rewards_sum")) for number, name in groups
    )
    return sheet_of(episodes, metadata)


def sheet_of(episodes: Iterable[StoredEpisode], metadata: Mapping[str, Any]) -> Sheet:
    """The steps of `episodes`, checked against the totals that the dataset states."""
    left_out = LeftOut()
    tables, differing = [], []
    for episode in episodes:
        with located(f"episode {episode.number}"):
            tables.append(_steps(episode, left_out))
        if _return_differs(tables[-1], episode.stated_return):
            differing.append(str(episode.number))
    table = stacked(tables)
    notes = left_out.notes() + count_notes(len(table), metadata.get("total_steps"), METADATA)
    if differing:
        text = f"The rewards don't add up to the episode's stored rewards_sum, in episode {listed(differing)}."
        notes += (Note("stored-total-differs", text),)
    return Sheet(table, _environment(metadata), never_terms=columns_under(table, _AS_STORED), notes=notes)


def _steps(episode: StoredEpisode, left_out: LeftOut) -> pa.Table:
    arrays = episode.arrays
    if "rewards" not in arrays:
        raise RewardError("there is no array 'rewards'.", code="missing-data")
    rewards = reward_columns(arrays["rewards"])
    steps = len(arrays["rewards"])
    flags = {name: one_a_step(name, arrays, steps) for name in _FLAGS}
    columns = {"episode": np.full(steps, episode.number), **rewards, **flags}
    transition = {usual: flags[name] for name, usual in _FLAGS.items()}
    for name, array in arrays.items():
        field, slash, key = name.partition("/")
        if name in ("rewards", *_FLAGS):
            continue
        lengths = {"observations": (steps + 1,), "actions": (steps,)}.get(field, (steps, steps + 1))
        if (values := left_out.values(name, array, *lengths)) is None or not steps:
            continue
        if field == "actions":
            transition[name] = transition[f"action{slash}{key}"] = values
        elif field == "observations":
            transition[name] = transition[f"observation{slash}{key}"] = values[:-1]
            transition[f"next_observation{slash}{key}"] = values[1:]
        else:
            for column, entries in columns_of(name, values[-steps:]).items():  # one entry more is the reset's
                columns.setdefault(column, entries)
    of_infos = {name.removeprefix("infos/") for name in arrays if name.startswith("infos/")}
    # As in a recording, a key of `info` outranks these.
    columns |= {name: list_column(values) for name, values in transition.items() if name not in of_infos}
    return pa.table({**columns, "finished": np.logical_or(*flags.values())})


def _return_differs(steps: pa.Table, stated: object) -> bool:
    if not isinstance(stated, float | np.floating) or "reward" not in steps.column_names:
        return False
    rewards = steps["reward"].to_numpy().astype(float)
    with np.errstate(all="ignore"):
        return bool(abs(rewards.sum() - stated) > 1e-4 * (1 + np.abs(rewards).sum()))


def _environment(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """The environment's id, and the weights that were passed to gym.make."""
    if not metadata:
        return {}
    try:
        environment = json.loads(metadata.get("env_spec") or "{}")
        arguments = environment.get("kwargs", {})
        weights = {key: value for library in libraries() for key, value in library.weights_among(arguments).items()}
        return {"env_id": environment.get("id"), "recorded_with": {key: float(weights[key]) for key in weights}}
    except (ValueError, AttributeError, TypeError, OverflowError, RecursionError) as error:
        raise RewardError(f"the env_spec in {METADATA} is damaged ({error}).", code="unreadable") from None


MINARI_METADATA = refusal(
    "Minari's metadata",
    lambda source: source.sheet.has("minari_version", "total_episodes"),
    "this only describes a Minari dataset. Open its folder, or the main_data.hdf5 beside it.",
)
