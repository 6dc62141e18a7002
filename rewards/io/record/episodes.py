"""The episodes that a recorder holds in memory.

Their values are in a few flat lists. A dict or a tuple for each step would take longer than all the rest of recording.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

Transition = tuple[Any, Any, Any, bool | None, bool | None]  # a packed value or a flag for each name in TRANSITION
NO_TRANSITION: Transition = (None, None, None, None, None)
_MEMBERS = len(NO_TRANSITION)
_BYTES_PER_VALUE = 60  # roughly what Python takes for a number or an empty array, with its place in a list


@dataclass(slots=True)
class InfoBlock:
    """The signals of consecutive rows whose `info` had the same keys."""

    first_row: int
    keys: tuple[Any, ...]
    values: list[Any] = field(default_factory=list)  # row after row


@dataclass(slots=True)
class BufferedEpisode:
    """What is not on disk yet of an episode. It has a row for each step of each agent."""

    number: int
    rewards: list[Any] = field(default_factory=list)
    infos: list[InfoBlock] = field(default_factory=lambda: [InfoBlock(0, ())])
    transitions: list[Any] = field(default_factory=list)  # the members of each `Transition`, row after row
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
    def row_bytes(self) -> int:
        """Roughly the memory that its latest row takes."""
        block = self.infos[-1]
        return sum(map(_size, [*block.values[len(block.values) - len(block.keys) :], *self.transitions[-_MEMBERS:]]))

    def member(self, position: int) -> list[Any]:
        """One member of each row's transition."""
        return self.transitions[position::_MEMBERS]

    def split_off(self) -> "BufferedEpisode":
        """Give up the rows so far, to be written. Each agent's latest stays, to tell how the episode ends."""
        cut = max(0, len(self.rewards) - max(1, len(self.done)))
        earlier = replace(self, rewards=self.rewards[:cut], transitions=self.transitions[: cut * _MEMBERS], images=[])
        del self.rewards[:cut], self.transitions[: cut * _MEMBERS]
        earlier.infos, blocks, self.infos = [], self.infos, []
        for block in blocks:
            end = max(0, cut - block.first_row) * len(block.keys)
            if end:
                earlier.infos.append(InfoBlock(block.first_row, block.keys, block.values[:end]))
            if end < len(block.values) or block is blocks[-1]:
                self.infos.append(InfoBlock(max(0, block.first_row - cut), block.keys, block.values[end:]))
        return earlier


def info_columns(episodes: Sequence[BufferedEpisode]) -> Iterator[tuple[Any, list[Any]]]:
    """Each key of the episodes' `info`, with its value in each of their rows or None."""
    places: dict[Any, list[tuple[int, InfoBlock, int]]] = {}  # by key: a first row, its block, and where the key is
    rows = 0
    for episode in episodes:
        for block in episode.infos:
            for position, key in enumerate(block.keys):
                places.setdefault(key, []).append((rows + block.first_row, block, position))
        rows += len(episode.rewards)
    for key, of_key in places.items():
        column: list[Any] = []
        for first_row, block, position in of_key:
            column += [None] * (first_row - len(column))
            column += block.values[position :: len(block.keys)]
        yield key, column + [None] * (rows - len(column)) if len(column) < rows else column


def _size(value: Any) -> int:
    if isinstance(value, dict):
        return sum(map(_size, chain(value, value.values())))
    if isinstance(value, np.ndarray):
        return 2 * _BYTES_PER_VALUE + value.nbytes
    return _BYTES_PER_VALUE + (len(value) if isinstance(value, str | bytes) else 0)
