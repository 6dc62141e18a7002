"""Where a run's signals leave the ranges that a spec declares, and on which its bounds rest."""

from typing import NamedTuple

import numpy as np

from rewards.core.errors import counted
from rewards.core.formula.arrays import Floats
from rewards.core.formula.nodes import Node, const, every, node, signal
from rewards.core.notes import Note
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.run.values import ColumnReader
from rewards.core.spec.spec import Spec


class _DeclaredRange(NamedTuple):
    """At least one of the limits is given."""

    column: str
    low: float | None
    high: float | None
    dimensions: int  # of its array; 0 for a number

    def in_words(self) -> str:
        if self.low is None:
            return f"up to {self.high:g}"
        if self.high is None:
            return f"from {self.low:g}"
        return f"{self.low:g} to {self.high:g}"

    def exceeded(self) -> Node:
        """True on the steps where the column, or an element of it, is outside it."""
        value = signal(self.column)
        sides = []
        if self.low is not None:
            sides.append(node("lt", value, const(self.low - _slack(self.low))))
        if self.high is not None:
            sides.append(node("gt", value, const(self.high + _slack(self.high))))
        outside = every(node("finite", value), node("or", *sides) if len(sides) > 1 else sides[0])
        for _ in range(self.dimensions):
            outside = node("any", outside)
        return outside

    def farthest(self, values: Floats) -> float:
        """The one of a step's values that lies farthest outside it."""
        return float(values.flat[np.nanargmax(np.abs(values - np.clip(values, self.low, self.high)))])


def _slack(limit: float) -> float:
    """Single precision can put a value a little past its limit."""
    return 1e-9 + 1e-6 * abs(limit)


def range_notes(run: Run, spec: Spec) -> list[Note]:
    """A note for each recorded column that the reward reads and that is out of range. `spec` must fit `run`."""
    read = {column.name for column in spec.program.uses}
    ranges = []
    for name, declared in spec.model.signals.items():
        column = declared.column or name
        has_limit = declared.min is not None or declared.max is not None
        if declared.is_recorded and column in read and has_limit:
            shape = run.store.shape_of(column)
            if isinstance(shape, tuple):
                ranges.append(_DeclaredRange(column, declared.min, declared.max, len(shape)))
    return run.cached(("ranges", *ranges), lambda: _notes(run, ranges), lambda _: 0)


def _notes(run: Run, ranges: list[_DeclaredRange]) -> list[Note]:
    notes = []
    answers = run.reduce([Query("peak", declared.exceeded()) for declared in ranges], {})
    for declared, (steps, _, first_row) in zip(ranges, answers, strict=True):
        if steps:
            row = run.store.slice(int(first_row), 1, run.columns_of(declared.column))
            reader = ColumnReader(run.store.catalog, row.column, run.store.array_shape)
            value = declared.farthest(reader.stored(declared.column))
            text = (
                f"The signal '{declared.column}' is outside its declared range ({declared.in_words()}) on "
                f"{counted(int(steps), 'step')}, first at {run.place(int(first_row))}, where it is {value:.7g}. "
                "It is used as it is, so a step can pay beyond the bounds."
            )
            notes.append(Note("out-of-range", text))
    return notes
