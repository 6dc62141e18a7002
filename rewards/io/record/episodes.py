"""The episodes that a recorder holds in memory."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

Transition = tuple[Any, Any, Any, bool | None, bool | None]  # a packed value or a flag for each name in TRANSITION
NO_TRANSITION: Transition = (None, None, None, None, None)
_MEMBERS = len(NO_TRANSITION)
_BYTES_PER_VALUE = 100  # roughly what Python takes for a number or an empty array, with its place in a dict


@dataclass(slots=True)
class BufferedEpisode:
    """What is not on disk yet of an episode. `rewards` and `infos` have an entry for each step of each agent."""

    number: int
    rewards: list[Any] = field(default_factory=list)
    infos: list[dict[str, Any]] = field(default_factory=list)
    transitions: list[Any] = field(default_factory=list)  # the members of each `Transition`, one after another
    images: list[str] = field(default_factory=list)  # JPEG, in base 64
    takes_images: bool = True  # until one is lacking, since later ones would be shown on the wrong steps
    labels: dict[str, Any] | None = None  # fixed when it ends, or when its first steps are written
    finished: bool = False
    done: dict[Hashable, bool] = field(default_factory=dict)  # by agent
    steps_written: Counter[str | None] = field(default_factory=Counter)  # by agent

    @property
    def all_done(self) -> bool:
        """Whether it has agents, and each of them is done."""
        return bool(self.done) and all(self.done.values())

    @property
    def step_bytes(self) -> int:
        """Roughly the memory that its latest step takes."""
        return _size(self.infos[-1]) + sum(map(_size, self.transitions[-_MEMBERS:]))

    def split_off(self) -> "BufferedEpisode":
        """Give up the steps so far, to be written. Each agent's latest stays, to tell how the episode ends."""
        cut = max(0, len(self.rewards) - max(1, len(self.done)))
        transitions = self.transitions[: cut * _MEMBERS]
        earlier = replace(self, rewards=self.rewards[:cut], infos=self.infos[:cut], transitions=transitions, images=[])
        del self.rewards[:cut], self.infos[:cut], self.transitions[: cut * _MEMBERS]
        return earlier


def _size(value: Any) -> int:
    if isinstance(value, dict):
        return _BYTES_PER_VALUE + sum(map(_size, value.values()))
    if isinstance(value, np.ndarray):
        return _BYTES_PER_VALUE + value.nbytes
    return _BYTES_PER_VALUE + (len(value) if isinstance(value, str | bytes) else 0)
