"""How a run's rows group into episodes. With several agents, each agent's episode counts as one."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rewards.core.errors import RewardError
from rewards.core.formula.arrays import Flags, Floats, Ints

T = TypeVar("T", bound=np.generic)


class RepeatedStep(RewardError):
    """Two rows claim one step."""

    def __init__(self, *args: object) -> None:
        super().__init__(*args, code="ambiguous")


@dataclass(frozen=True, eq=False)
class Layout:
    """Episodes are numbered in order of first appearance."""

    starts: Ints  # where each episode begins in `order`, and then its length
    shuffled: Ints | None = None  # `order`, unless the rows stand in it already

    @classmethod
    def of(cls, keys: list[pa.ChunkedArray], step: Floats | None, first_row: int = 0) -> "Layout":
        """Group rows by `keys`, and order each group by `step` or else as it stands.

        Raises `RepeatedStep` if a group has a step twice. `first_row`, the number of rows in the file before these, is
        for that message.
        """
        starts = _stretches(keys)
        codes = _codes([key.take(starts[:-1]) for key in keys])
        each_in_one_stretch = codes[-1] == len(codes) - 1
        if each_in_one_stretch and _ascends(step, starts):
            return cls(starts)
        codes = np.repeat(codes, np.diff(starts))
        order = np.argsort(codes, kind="stable")
        starts = np.append(0, np.cumsum(np.bincount(codes)))
        if step is not None and not _ascends(step[order], starts):
            order = np.lexsort((step, codes))
            repeats = np.flatnonzero((np.diff(codes[order]) == 0) & (np.diff(step[order]) == 0))
            if len(repeats):
                row, repeat = order[repeats[0]], order[repeats[0] + 1]
                raise RepeatedStep(
                    f"data rows {first_row + row + 1} and {first_row + repeat + 1} are both step {step[row]:g} of "
                    f"episode {keys[0][row]}. Each row needs its own episode, step and agent. Name such a column with "
                    "--read episode=COLUMN, step=COLUMN, agent=COLUMN or, if it tells runs apart, policy=COLUMN."
                )
        return cls(starts, order)

    @cached_property
    def order(self) -> Ints:
        """The rows by episode, then by step."""
        return np.arange(self.starts[-1]) if self.shuffled is None else self.shuffled

    @cached_property
    def episode_of(self) -> Ints:
        """Each row's episode."""
        return self.spread(np.arange(self.count))

    @property
    def count(self) -> int:
        """The number of episodes."""
        return len(self.starts) - 1

    @cached_property
    def lengths(self) -> Ints:
        """Each episode's number of rows."""
        lengths = np.diff(self.starts)
        lengths.flags.writeable = False
        return lengths

    @cached_property
    def first_rows(self) -> Ints:
        """The row of each episode's first step."""
        return self._rows_at(self.starts[:-1])

    @cached_property
    def last_rows(self) -> Ints:
        """The row of each episode's last step."""
        return self._rows_at(self.starts[1:] - 1)

    @cached_property
    def position(self) -> Ints:
        """How many steps of its episode come before each row."""
        return self._by_row(np.arange(self.starts[-1]) - np.repeat(self.starts[:-1], self.lengths))

    @cached_property
    def previous(self) -> Ints:
        """The row of the step before; on a first step, the row itself."""
        result = self._by_row(np.roll(self.order, 1))
        result[self.first_rows] = self.first_rows
        return result

    @cached_property
    def first(self) -> Flags:
        """Whether each row starts its episode."""
        return self.flags(self.first_rows)

    @cached_property
    def last(self) -> Flags:
        """Whether each row ends its episode."""
        return self.flags(self.last_rows)

    def flags(self, rows: Ints) -> Flags:
        """A flag for each row, which is set on `rows`."""
        result = np.zeros(self.starts[-1], dtype=bool)
        result[rows] = True
        return result

    def rows(self, episode: int) -> Ints:
        """One episode's rows, in step order."""
        return self._rows_at(np.arange(self.starts[episode], self.starts[episode + 1]))

    def spread(self, values: NDArray[T]) -> NDArray[T]:
        """A value for each episode, on each of its rows."""
        return self._by_row(np.repeat(values, self.lengths))

    def discounts(self, discount: float) -> Floats | None:
        """Each row's discount factor; None where all are 1."""
        return None if discount == 1 else (discount ** np.arange(self.lengths.max()))[self.position]

    def sums(self, values: Floats | Flags, discounts: Floats | None = None) -> Floats:
        """Each episode's sum of `values`."""
        with np.errstate(all="ignore"):
            weighted = values if discounts is None else values * discounts
            ordered = weighted if self.shuffled is None else weighted[self.shuffled]
            if ordered.dtype == bool and self.lengths.max() < 2**16:  # several times faster than as floats
                return np.add.reduceat(ordered.view(np.uint8), self.starts[:-1], dtype=np.uint16).astype(np.float64)
            return np.add.reduceat(ordered, self.starts[:-1], dtype=np.float64)

    def ends(self, values: Floats) -> Floats:
        """Each episode's last value."""
        return values[self.last_rows]

    def _rows_at(self, places: Ints) -> Ints:
        """The rows at some places in `order`."""
        return places if self.shuffled is None else self.shuffled[places]

    def _by_row(self, ordered: NDArray[T]) -> NDArray[T]:
        """Values that stand in `order`, moved to their rows."""
        if self.shuffled is None:
            return ordered
        result = np.empty_like(ordered)
        result[self.shuffled] = ordered
        return result


def _stretches(keys: list[pa.ChunkedArray]) -> Ints:
    """The rows on which a key changes, the first included, and then the number of rows."""
    is_start = np.zeros(len(keys[0]) + 1, dtype=bool)
    is_start[[0, -1]] = True
    for key in keys:
        is_start[1:-1] |= changes(key)
    return np.flatnonzero(is_start)


def changes(values: pa.ChunkedArray) -> Flags:
    """For each row but the first, whether it differs from the row above. None may be blank."""
    if len(values) < 2:
        return np.zeros(0, dtype=bool)
    if pa.types.is_integer(values.type):  # Arrow packs its answer into bits, which takes several times as long
        numbers = values.to_numpy()
        return np.asarray(numbers[1:] != numbers[:-1])
    return np.asarray(pc.not_equal(values[1:], values[:-1]).to_numpy())


def _ascends(step: Floats | None, starts: Ints) -> bool:
    """Whether `step` rises within each stretch of rows."""
    if step is None:
        return True
    rises = step[1:] > step[:-1]
    rises[starts[1:-1] - 1] = True
    return bool(rises.all())


def _codes(keys: list[pa.ChunkedArray]) -> Ints:
    """A number for each combination of keys, in order of first appearance."""
    encoded = pc.dictionary_encode(keys[-1]).combine_chunks()
    last_codes: Ints = encoded.indices.to_numpy().astype(np.intp)
    if len(keys) == 1:
        return last_codes
    combined = _codes(keys[:-1]) * len(encoded.dictionary) + last_codes
    return _codes([pa.chunked_array([combined])])
