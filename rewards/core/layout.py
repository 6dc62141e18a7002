"""How a run's rows group into episodes. With several agents, each agent's episode counts as one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.arrays import Flags, Floats, Ints
from rewards.core.errors import RewardError


@dataclass(frozen=True, eq=False)
class Layout:
    episode_of: Ints  # for each row; episodes are numbered in order of first appearance
    order: Ints  # the rows by episode, then by step
    starts: Ints  # where each episode begins in `order`, and then its length

    @classmethod
    def of(cls, keys: list[pa.ChunkedArray], step: Floats | None) -> "Layout":
        """Group rows by `keys`, and order each group by `step` or else as it stands."""
        codes = np.zeros(len(keys[0]), dtype=np.intp)
        for index, key in enumerate(keys):
            own, count = _codes(key)
            codes = _codes(pa.chunked_array([codes * count + own]))[0] if index else own
        order = np.argsort(codes, kind="stable")
        same = np.diff(codes[order]) == 0
        if step is not None and (np.diff(step[order])[same] <= 0).any():
            order = np.lexsort((step, codes))
            for at in np.flatnonzero(same & (np.diff(step[order]) == 0))[:1]:
                a, b = order[at], order[at + 1]
                raise RewardError(
                    f"data rows {a + 1} and {b + 1} are both step {step[a]:g} of episode {keys[0][a]}. "
                    "Each row needs its own episode, step and agent. Name such a column with --read episode=COLUMN, "
                    "step=COLUMN or agent=COLUMN."
                )
        return cls(codes, order, np.append(0, np.cumsum(np.bincount(codes))))

    @property
    def count(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @cached_property
    def first_rows(self) -> Ints:
        return self.order[self.starts[:-1]]

    @cached_property
    def last_rows(self) -> Ints:
        return self.order[self.starts[1:] - 1]

    @cached_property
    def position(self) -> Ints:
        """How many steps of its episode come before each row."""
        result = np.empty_like(self.order)
        result[self.order] = np.arange(len(result)) - np.repeat(self.starts[:-1], self.lengths)
        return result

    @cached_property
    def previous(self) -> Ints:
        """The row of the step before; on a first step, the row itself."""
        result = np.empty_like(self.order)
        result[self.order] = np.roll(self.order, 1)
        result[self.first_rows] = self.first_rows
        return result

    @cached_property
    def first(self) -> Flags:
        return np.asarray(self.position == 0)

    @cached_property
    def last(self) -> Flags:
        return np.asarray(self.position == self.lengths[self.episode_of] - 1)

    def rows(self, episode: int) -> Ints:
        """One episode's rows, in step order."""
        return self.order[self.starts[episode] : self.starts[episode + 1]]

    def discounts(self, discount: float) -> Floats | None:
        """Each row's discount factor; None where all are 1."""
        return None if discount == 1 else (discount ** np.arange(self.lengths.max()))[self.position]

    def sums(self, values: Floats, discounts: Floats | None = None) -> Floats:
        """Each episode's sum of `values`."""
        with np.errstate(all="ignore"):
            weighted = values if discounts is None else values * discounts
            return np.add.reduceat(weighted if self._in_order else weighted[self.order], self.starts[:-1])

    def counts(self, flags: Flags) -> Floats:
        """How many of each episode's rows are flagged."""
        return self.sums(flags.astype(np.float64))

    def ends(self, values: Floats) -> Floats:
        """Each episode's last value."""
        return values[self.last_rows]

    @cached_property
    def _in_order(self) -> bool:
        return bool((np.diff(self.order) == 1).all())


def _codes(key: pa.ChunkedArray) -> tuple[Ints, int]:
    encoded = pc.dictionary_encode(key).combine_chunks()
    return encoded.indices.to_numpy().astype(np.intp), len(encoded.dictionary)
