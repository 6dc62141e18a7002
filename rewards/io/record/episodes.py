"""The episodes that a recorder holds in memory.

Their values are in a few flat lists. A dict for each step would take several times the memory, and longer to write.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from rewards.core.run.transitions import TRANSITION

Transition = tuple[Any, Any, Any, bool | None, bool | None]  # a packed value or a flag for each name in TRANSITION
NO_TRANSITION: Transition = (None, None, None, None, None)
_FIXED = 1 + len(NO_TRANSITION)  # the values that each row starts with
_BYTES_PER_VALUE = 60  # roughly what Python takes for a number or an empty array, with its place in a list


@dataclass(slots=True)
class RowBlock:
    """Consecutive rows whose `info` had the same keys. A row is a reward, a `Transition`, and those keys' values."""

    first_row: int
    keys: tuple[Any, ...]
    values: list[Any] = field(default_factory=list)  # row after row
    room: int = 0  # how many rows a wrapper may still add by itself

    @property
    def width(self) -> int:
        return _FIXED + len(self.keys)


@dataclass(slots=True)
class BufferedEpisode:
    """What is not on disk yet of an episode. It has a row for each step of each agent."""

    number: int
    blocks: list[RowBlock] = field(default_factory=lambda: [RowBlock(0, ())])
    images: list[str] = field(default_factory=list)  # JPEG, in base 64
    takes_images: bool = True  # until one is lacking, since later ones would be shown on the wrong steps
    labels: dict[str, Any] | None = None  # fixed when it ends, or when its first steps are written
    finished: bool = False
    done: dict[Hashable, bool] = field(default_factory=dict)  # by agent
    steps_written: Counter[str | None] = field(default_factory=Counter)  # by agent

    @property
    def rows(self) -> int:
        block = self.blocks[-1]
        return block.first_row + len(block.values) // block.width

    @property
    def all_done(self) -> bool:
        """Whether it has agents, and each of them is done."""
        return bool(self.done) and all(self.done.values())

    @property
    def row_bytes(self) -> int:
        """Roughly the memory that its latest row takes."""
        block = self.blocks[-1]
        return sum(map(_size, block.values[-block.width :]))

    def add(self, reward: Any, transition: Transition, signals: dict[Any, Any]) -> RowBlock:
        """Add a row. Gives the block that it went in."""
        block = self.blocks[-1]
        if tuple(signals) != block.keys:
            block.room = 0
            block = RowBlock(self.rows, tuple(signals))
            self.blocks.append(block)
        block.values += (reward, *transition, *signals.values())
        return block

    def split_off(self) -> "BufferedEpisode":
        """Give up the rows so far, to be written. Each agent's latest stays, to tell how the episode ends."""
        cut = max(0, self.rows - max(1, len(self.done)))
        earlier = replace(self, blocks=[RowBlock(0, ())], images=[])
        blocks, self.blocks = self.blocks, [RowBlock(0, ())]
        for block in blocks:
            block.room = 0
            end = max(0, cut - block.first_row) * block.width
            if block.values[:end]:
                earlier.blocks.append(RowBlock(block.first_row, block.keys, block.values[:end]))
            if block.values[end:]:
                self.blocks.append(RowBlock(max(0, block.first_row - cut), block.keys, block.values[end:]))
        return earlier


def reward_column(episodes: Sequence[BufferedEpisode]) -> list[Any]:
    """The reward in each of the episodes' rows."""
    return _fixed_column(episodes, 0)


def transition_column(episodes: Sequence[BufferedEpisode], name: str) -> list[Any]:
    """The value of a name in TRANSITION in each of the episodes' rows."""
    return _fixed_column(episodes, 1 + TRANSITION.index(name))


def info_columns(episodes: Sequence[BufferedEpisode]) -> Iterator[tuple[Any, list[Any]]]:
    """Each key of the episodes' `info`, with its value in each of their rows or None."""
    places: dict[Any, list[tuple[int, RowBlock, int]]] = {}  # by key: a first row, its block, and where the key is
    rows = 0
    for episode in episodes:
        for block in episode.blocks:
            for position, key in enumerate(block.keys, _FIXED):
                places.setdefault(key, []).append((rows + block.first_row, block, position))
        rows += episode.rows
    for key, of_key in places.items():
        column: list[Any] = []
        for first_row, block, position in of_key:
            column += [None] * (first_row - len(column))
            column += block.values[position :: block.width]
        column += [None] * (rows - len(column))
        yield key, column


def _fixed_column(episodes: Sequence[BufferedEpisode], position: int) -> list[Any]:
    column = []
    for episode in episodes:
        for block in episode.blocks:
            if block.values:
                column += block.values[position :: block.width]
    return column


def _size(value: Any) -> int:
    if isinstance(value, dict):
        return sum(map(_size, chain(value, value.values())))
    if isinstance(value, np.ndarray):
        return 2 * _BYTES_PER_VALUE + value.nbytes
    return _BYTES_PER_VALUE + (len(value) if isinstance(value, str | bytes) else 0)
