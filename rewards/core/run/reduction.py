"""What can be asked of all of a run's steps, and the answer for one block of them.

A run in memory is one block. A run on disk is many, whose answers are added up.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from rewards.core.formula.arrays import Carried, Flags, Floats, Ints, compact_values
from rewards.core.formula.nodes import Node
from rewards.core.run.layout import Layout


class Query(NamedTuple):
    """| kind | gives |
    |---|---|
    | sum | each episode's discounted sum |
    | count | each episode's plain sum |
    | end | each episode's last value |
    | peak | for the whole run: the sum, the largest value, and the first row that has it |
    """

    kind: Literal["sum", "count", "end", "peak"]
    root: Node

    def key(self, knobs: Mapping[str, float]) -> Hashable:
        return self, self.settings(knobs)

    def settings(self, knobs: Mapping[str, float]) -> tuple[float, ...]:
        """The values of the knobs that the answer depends on."""
        return *(knobs[name] for name in sorted(self.root.knobs)), knobs["discount"] if self.kind == "sum" else 1.0


@dataclass(frozen=True)
class Edges:
    """How the episodes in a block go on in other blocks."""

    offsets: Ints  # for each, how many steps came before
    closes: Flags  # and whether its last step is here
    carried: Carried = field(default_factory=dict)


@dataclass(frozen=True)
class Block:
    """Rows for formulas to read."""

    read: Callable[[str], Floats | None]
    layout: Layout
    edges: Edges | None = None

    def __len__(self) -> int:
        return int(self.layout.starts[-1])

    def numbers(self, column: str) -> Floats | None:
        return self.read(column)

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
        layout = self.layout
        return layout.position if self.edges is None else layout.position + layout.spread(self.edges.offsets)

    @property
    def carried(self) -> Carried:
        """With the rows that resume an episode, where `edges` names the episodes."""
        return {
            item: (self.layout.first_rows[it[0]], it[1]) if item.op == "prev" else it  # type: ignore[misc]
            for item, it in (self.edges.carried if self.edges else {}).items()
        }

    def reduce(self, queries: Sequence[Query], knobs: Mapping[str, float]) -> list[Floats]:
        discount = knobs["discount"] if any(it.kind == "sum" for it in queries) else 1.0
        discounts = self.layout.discounts(discount)
        results = []
        values = compact_values([it.root for it in queries], knobs, self, self.carried)
        for query, found in zip(queries, values, strict=True):
            result = self._answer(query.kind, found, discounts if query.kind == "sum" else None)
            if query.kind == "sum" and self.edges and discount != 1:
                with np.errstate(all="ignore"):
                    result = result * discount**self.edges.offsets
            results.append(result)
        return results

    def _answer(self, kind: str, values: Any, discounts: Floats | None) -> Floats:
        if kind == "peak":
            with np.errstate(all="ignore"):
                total = np.count_nonzero(values) if values.dtype == bool else values.sum(dtype=np.float64)
                return np.array([total if values.ndim else total * len(self), values.max(), values.argmax()], float)
        if kind == "end":
            return self.layout.ends(np.broadcast_to(values, len(self))).astype(np.float64)
        if not values.ndim and discounts is None:
            with np.errstate(all="ignore"):
                return self.layout.lengths.astype(np.float64) * float(values)
        return self.layout.sums(np.broadcast_to(values, len(self)), discounts)
