"""What can be asked of all of a run's steps, and the answer for one block of them.

A run in memory is one block. A run on disk is many, whose answers are added up.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from rewards.core.errors import RewardError
from rewards.core.formula.arrays import Carried, Flags, Floats, Ints, compact_values
from rewards.core.formula.nodes import Node
from rewards.core.formula.shapes import TEXT, Shape, described, is_number
from rewards.core.formula.stateful import EpisodeState, Resumed
from rewards.core.formula.texts import is_text
from rewards.core.run.layout import Layout
from rewards.core.run.values import ColumnReader


class Query(NamedTuple):
    """A question about an expression's values on every step.

    | kind | gives |
    |---|---|
    | sum | each episode's discounted sum |
    | count | each episode's plain sum |
    | end | each episode's last value |
    | peak | for the whole run: the sum, the largest value, and the first row that has it |
    """

    kind: Literal["sum", "count", "end", "peak"]
    root: Node

    def key(self, knobs: Mapping[str, float]) -> Hashable:
        """What to cache the answer under."""
        return self, self.settings(knobs)

    def settings(self, knobs: Mapping[str, float]) -> tuple[float, ...]:
        """The values of the knobs that the answer depends on."""
        discount = knobs["discount"] if self.kind == "sum" else 1.0
        return *(knobs[name] for name in sorted(self.root.knobs)), discount


def joined_peak(peaks: Floats, first_rows: Ints) -> Floats:
    """The answer to a "peak" query, from a line for each of some consecutive blocks, and the rows they start on."""
    sums, largest, rows = peaks.T
    block = int(largest.argmax())
    with np.errstate(all="ignore"):
        return np.array([sums.sum(), largest[block], first_rows[block] + rows[block]])


@dataclass(frozen=True)
class Edges:
    """How the episodes in a block go on in other blocks."""

    offsets: Ints  # for each, how many steps came before
    closes: Flags  # and whether its last step is here
    starts: Ints | None  # those of the block's `Layout`, if its rows stand in order
    # As `Block.carried`, but where that has the rows that resume episodes, this has those episodes' numbers.
    carried: Carried = field(default_factory=dict)


@dataclass(frozen=True)
class Block:
    """Rows for formulas to read. Without `edges`, its episodes are whole."""

    columns: ColumnReader
    layout: Layout
    edges: Edges | None = None
    calls: Callable[[Node, Mapping[str, float]], Floats] | None = None  # a piece on disk is sent their values instead

    def __len__(self) -> int:
        return int(self.layout.starts[-1])

    def numbers(self, column: str) -> Floats | None:
        return self.columns.numbers(column)

    def stored(self, name: str) -> Any:
        return self.columns.stored(name)

    def values(self, name: str) -> Any:
        """A signal as floats with the row as the first axis, or as an Arrow array of texts; None if there is none."""
        stored = self.stored(name)
        return stored.astype(np.float64, copy=False) if isinstance(stored, np.ndarray) else stored

    def called(self, item: Node, knobs: Mapping[str, float]) -> Floats:
        assert self.calls is not None
        return self.calls(item, knobs)

    @property
    def starts(self) -> Ints:
        return self.layout.starts

    @property
    def shuffled(self) -> Ints | None:
        return self.layout.shuffled

    @property
    def previous(self) -> Ints:
        return self.layout.previous

    @cached_property
    def first(self) -> Flags:
        layout = self.layout
        return layout.first if self.edges is None else layout.flags(layout.first_rows[self.edges.offsets == 0])

    @cached_property
    def last(self) -> Flags:
        layout = self.layout
        return layout.last if self.edges is None else layout.flags(layout.last_rows[self.edges.closes])

    @cached_property
    def position(self) -> Ints:
        """How many steps of its episode come before each row, in this block or another."""
        layout = self.layout
        return layout.position if self.edges is None else layout.position + layout.spread(self.edges.offsets)

    @property
    def carried(self) -> Carried:
        """What other blocks pass on to each node with a state."""
        carried = dict(self.edges.carried) if self.edges else {}
        for item in carried:
            if isinstance(item.definition.state, EpisodeState):
                episodes, values = carried[item]
                carried[item] = Resumed(self.layout.first_rows[episodes], values)
        return carried

    def reduce(self, queries: Sequence[Query], knobs: Mapping[str, float]) -> list[Floats]:
        """This block's answer to each query. A sum is discounted from its episode's true start."""
        discount = knobs["discount"] if any(query.kind == "sum" for query in queries) else 1.0
        discounts = self.layout.discounts(discount)
        results = []
        values = compact_values([query.root for query in queries], knobs, self, self.carried)
        for query, found in zip(queries, values, strict=True):
            numbers = self._one_a_row(query.root, found)
            result = self._answer(query.kind, numbers, discounts if query.kind == "sum" else None)
            if query.kind == "sum" and self.edges and discount != 1:
                with np.errstate(all="ignore"):
                    result = result * discount**self.edges.offsets
            results.append(result)
        return results

    def _one_a_row(self, root: Node, values: Any) -> Any:
        """Compact `values` without the axes of an array of one element. Any other array, or a text, is an error."""
        if is_text(values) and root.op == "signal":
            return self.numbers(root.data.name)  # which says what is wrong with the column
        shape: Shape = TEXT if is_text(values) else values.shape[:-1]
        if not is_number(shape):
            raise RewardError(f"one number a step is needed here, not {described(shape)}.", code="bad-formula")
        if not shape:
            return values
        return values.reshape(-1) if values.size > 1 else values.reshape(())

    def _answer(self, kind: str, values: Any, discounts: Floats | None) -> Floats:
        """`values` is compact: it may be booleans, or one number for every row."""
        if kind == "peak":
            with np.errstate(all="ignore"):
                total = np.count_nonzero(values) if values.dtype == bool else values.sum(dtype=np.float64)
                return np.array([total if values.ndim else total * len(self), values.max(), values.argmax()], float)
        if kind == "end":
            return self.layout.ends(np.broadcast_to(values, len(self))).astype(np.float64)
        if not values.ndim and discounts is None:
            with np.errstate(all="ignore"):
                return self.layout.lengths.astype(np.float64) * float(values)
        return self.layout.sums(values if values.ndim else np.broadcast_to(values, len(self)), discounts)
