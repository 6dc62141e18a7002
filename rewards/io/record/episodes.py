"""The episodes that a recorder holds in memory, and the table that it writes of them."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from numbers import Real
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa

# A key of `info` with one of these names is written as info/NAME, so that it is not taken for that column.
_RESERVED_COLUMNS = ("episode", "step", "reward", "finished", "terminated", "truncated", "done")


@dataclass
class BufferedEpisode:
    """An episode that is not on disk yet. `rewards` and `infos` have an entry for each step of each agent."""

    number: int
    rewards: list[Any] = field(default_factory=list)
    infos: list[dict[str, Any]] = field(default_factory=list)
    images: list[str] = field(default_factory=list)  # JPEG, in base 64
    labels: dict[str, Any] = field(default_factory=dict)
    done: dict[Hashable, bool] = field(default_factory=dict)  # by agent

    @property
    def all_done(self) -> bool:
        """Whether it has agents, and each of them is done."""
        return bool(self.done) and all(self.done.values())


def step_table(episodes: list[BufferedEpisode]) -> pa.Table:
    """A row for each step: the episode's number, the reward, the episode's labels, and the keys of `info`."""
    lengths = [len(episode.infos) for episode in episodes]
    columns = {"episode": pa.array(np.repeat([episode.number for episode in episodes], lengths))}
    columns |= _reward_columns(episodes)
    columns |= _label_columns(episodes, lengths)
    infos = [info for episode in episodes for info in episode.infos]
    distinct_key_lists = dict.fromkeys(map(tuple, infos))  # few, as most steps have the same keys
    for key in dict.fromkeys(key for keys in distinct_key_lists for key in keys):
        name = f"info/{key}" if key in _RESERVED_COLUMNS or key in columns else str(key)
        columns[name] = _numbers_or_texts([info.get(key) for info in infos])
    return pa.table(columns)


def _reward_columns(episodes: list[BufferedEpisode]) -> dict[str, pa.Array]:
    """`reward`, or `reward_0`, `reward_1` and so on for a vector. There are none if no step had a reward."""
    steps = [reward for episode in episodes for reward in episode.rewards]
    rewards = np.array(steps, dtype=np.float64).reshape(len(steps), -1)
    if np.isnan(rewards).all():
        return {}
    if rewards.shape[1] == 1:
        return {"reward": pa.array(rewards[:, 0])}
    return {f"reward_{index}": pa.array(values) for index, values in enumerate(rewards.T)}


def _label_columns(episodes: list[BufferedEpisode], lengths: list[int]) -> dict[str, pa.Array]:
    """Each label on every step of its episode: as text, but for the flag `finished`."""
    episode_of_row = np.repeat(np.arange(len(episodes)), lengths)
    columns = {}
    for label in dict.fromkeys(label for episode in episodes for label in episode.labels):
        values = [episode.labels.get(label) for episode in episodes]
        if label != "finished":
            values = _as_texts(values)
        columns[label] = pa.array(values).take(episode_of_row)
    return columns


def _numbers_or_texts(values: list[Any]) -> pa.Array:
    """Floats if each value is a number, a flag or None, and otherwise text."""
    if all(issubclass(kind, Real | np.bool_ | NoneType) for kind in set(map(type, values))):
        return pa.array(np.array(values, dtype=np.float64))
    return pa.array(_as_texts(values), pa.string())


def _as_texts(values: list[Any]) -> list[str | None]:
    return [None if value is None else str(value) for value in values]
