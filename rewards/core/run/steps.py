"""Where a run's steps are kept. `TableSteps` holds them in memory, and `parts.steps.PartSteps` leaves them on disk."""

import hashlib
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import chain, repeat
from typing import cast

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.cache import Cache
from rewards.core.code.running import user_code
from rewards.core.formula.arrays import Floats, Ints, evaluate_numbers
from rewards.core.formula.nodes import Node, columns_named, signal, walk
from rewards.core.formula.ops import Reach
from rewards.core.formula.shapes import TEXT, Shape
from rewards.core.run.calls import Called, call_key, running
from rewards.core.run.columns import UNEXPLAINED_COLUMN, as_numbers, find_column, is_numeric, is_text, with_keys
from rewards.core.run.layout import Layout
from rewards.core.run.reduction import Block, Query, joined_peak
from rewards.core.run.values import Catalog, ColumnReader, array_shape, is_array

SAMPLE_STRETCHES = 32
THREADS = min(os.cpu_count() or 1, 4)  # each needs memory of its own
_WORTH_THREADS = 20_000_000  # steps × queries
_BLOCK_ROWS = 2**18
_STORED_UNEXPLAINED = signal(UNEXPLAINED_COLUMN)


class Steps(ABC):
    """A run's rows, and the answers to queries about them. An episode's `position` is its number in `layout`."""

    schema: pa.Schema
    layout: Layout  # on disk, only its `count` and `lengths` hold

    def __init__(self) -> None:
        self._answers = Cache(entries=2048, budget=512 * 2**20)
        self._called = Cache(entries=256, budget=1024 * 2**20)
        self._found: dict[str, str | None] = {}
        self._array_shapes: dict[str, tuple[int, ...] | None] = {}

    def __len__(self) -> int:
        return int(self.layout.starts[-1])

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.schema.names)

    @cached_property
    def keys(self) -> list[str]:
        """The columns that tell one episode from another."""
        return [key for key in ("episode", "agent") if key in self.names]

    @property
    def unexplained(self) -> Node | None:
        """What the run's own spec leaves of the logged reward, if anything."""
        return _STORED_UNEXPLAINED if UNEXPLAINED_COLUMN in self.names else None

    def find(self, name: str) -> str | None:
        """The column that a formula means by `name`, if there is one."""
        if name not in self._found:
            self._found[name] = find_column(name, self.names)
        return self._found[name]

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.schema)

    def has_signal(self, name: str) -> bool:
        """Whether a formula can read `name`: a column of any kind, a family of them, or an element of an array."""
        held = self.catalog.held(name)
        if held is None or held.element is None:
            return held is not None
        shape = self.array_shape(held.columns[0])
        return shape is None or held.element < math.prod(shape)

    def shape_of(self, name: str) -> Shape:
        """What a signal is on one step; None if it is absent or all blank. Raises if no formula can read it."""
        held = self.catalog.held(name)
        if held is None or not self.has_signal(name):
            return None
        if held.is_family:
            return (len(held.columns),)
        column = held.columns[0]
        kind = self.schema.field(column).type
        if is_array(kind):
            return self.array_shape(column) if held.element is None else ()
        if is_text(kind):
            return TEXT
        self.check_numbers(column)
        return None if pa.types.is_null(kind) else ()

    def array_shape(self, column: str) -> tuple[int, ...] | None:
        """The shape that every array in a column of lists has; None if all are blank. Raises if they differ."""
        if column not in self._array_shapes:
            self._array_shapes[column] = self._array_shape(column)
        return self._array_shapes[column]

    def reduce(self, queries: Sequence[Query], knobs: Mapping[str, float]) -> list[Floats]:
        """The answers, from one pass over the steps for those that are not known yet."""
        keys = {query: query.key(knobs) for query in queries}
        found = {query: self._answers.get(key) for query, key in keys.items()}
        if wanted := [query for query, answer in found.items() if answer is None]:
            for query, answer in zip(wanted, self._reduce(wanted, knobs), strict=True):
                self._answers.put(keys[query], answer, answer.nbytes)
                found[query] = answer
        return [found[query] for query in queries]

    def knows(self, query: Query, knobs: Mapping[str, float]) -> bool:
        """Whether `reduce` can be expected to answer without reading the steps."""
        return self._answers.get(query.key(knobs)) is not None

    def called(self, item: Node, knobs: Mapping[str, float]) -> Called:
        """What a `call` node gives on every row. The user's function runs once for each setting of its knobs."""
        key = call_key(item, knobs)
        if found := self._called.get(key):
            return cast(Called, found)
        with user_code():  # a thread that waited here finds the other's answer
            return self._called.cached(key, lambda: self._call_function(item, knobs), lambda it: it.values.nbytes)

    def keep_called(self, item: Node, knobs: Mapping[str, float], called: Called) -> None:
        """Take what a `call` node gave these very rows elsewhere, so that the function need not run again."""
        self._called.put(call_key(item, knobs), called, called.values.nbytes)

    def episode_rows(self, position: int) -> Block:
        """One episode for formulas to read, as if it were the whole run."""
        columns = ColumnReader(self.catalog, lambda name: self.episode(position, [name])[0], self.array_shape)

        def calls(item: Node, knobs: Mapping[str, float]) -> Floats:
            return self.called(item, knobs).values[self._row_numbers(position)]

        return Block(columns, Layout(np.array([0, self.layout.lengths[position]])), calls=calls)

    def episode_values(self, roots: Sequence[Node], knobs: Mapping[str, float], position: int) -> list[Floats]:
        """The roots, which are one number a step, on each step of one episode."""
        if any(root.reach is Reach.RUN for root in roots):
            return self.values_in(roots, knobs, np.array([position]))
        return list(evaluate_numbers(roots, knobs, self.episode_rows(position)))

    def sample(self, most: int, among: Ints | None = None) -> pa.Table:
        """About `most` steps: stretches of neighbouring episodes, spread over the run. Only a long one is cut.

        `among` are the positions to draw from, by default all.
        """
        among = np.arange(self.layout.count) if among is None else among
        if self.layout.lengths[among].sum() <= most:
            return self._extract(among, most)
        return self._extract(self.stretches(most, among), most // min(SAMPLE_STRETCHES, len(among)))

    def stretches(self, most: int, among: Ints) -> Ints:
        """The positions of a `sample`'s episodes. Where they are long, they have far more than `most` steps."""
        starts = np.append(0, np.cumsum(self.layout.lengths[among]))
        stretch_steps = max(1, most // SAMPLE_STRETCHES)
        firsts = np.unique(np.arange(SAMPLE_STRETCHES) * len(among) // SAMPLE_STRETCHES)
        stops = np.searchsorted(starts, starts[firsts] + stretch_steps, side="right") - 1
        stops = np.maximum(stops, firsts + 1)  # at least one episode each
        stretches = [np.arange(first, stop) for first, stop in zip(firsts, stops, strict=True)]
        return np.asarray(among[np.unique(np.concatenate(stretches))])

    @abstractmethod
    def values_in(self, roots: Sequence[Node], knobs: Mapping[str, float], positions: Ints) -> list[Floats]:
        """The roots, which are one number a step, on the steps of one episode after another. `positions` must rise."""

    @abstractmethod
    def with_unexplained(self, unexplained: Node | None) -> "Steps":
        """The same steps with another unexplained reward, which names no knob."""

    @property
    @abstractmethod
    def unexplained_id(self) -> str | None:
        """A digest of the unexplained reward, if there is one."""

    @abstractmethod
    def ends(self, columns: Sequence[str]) -> pa.Table:
        """Each episode's last row."""

    @abstractmethod
    def episode(self, position: int, columns: Sequence[str]) -> pa.Table:
        """One episode's rows, in step order."""

    @abstractmethod
    def slice(self, row: int, count: int, columns: Sequence[str]) -> pa.Table:
        """Up to `count` rows from `row`, in run order."""

    @abstractmethod
    def check_numbers(self, column: str) -> None:
        """Raise if the column holds something else."""

    @abstractmethod
    def tables(self) -> Iterator[pa.Table]:
        """Every row, in run order and with one schema."""

    @abstractmethod
    def _array_shape(self, column: str) -> tuple[int, ...] | None:
        """`array_shape`, worked out from the steps."""

    @abstractmethod
    def _reduce(self, queries: Sequence[Query], knobs: Mapping[str, float]) -> list[Floats]:
        """The answers, worked out from the steps."""

    @abstractmethod
    def _call_function(self, item: Node, knobs: Mapping[str, float]) -> Called:
        """`called`, worked out from the steps."""

    @abstractmethod
    def _row_numbers(self, position: int) -> Ints:
        """Where one episode's steps are among the run's rows."""

    @abstractmethod
    def _extract(self, positions: Ints, longest: int) -> pa.Table:
        """The first `longest` steps of some episodes, in run order."""


class TableSteps(Steps):
    """Steps in memory. A table without episode ids or step numbers is given them."""

    def __init__(self, steps: pa.Table | pd.DataFrame, layout: Layout | None = None) -> None:
        super().__init__()
        if isinstance(steps, pd.DataFrame):
            # Arrow shares the frame's memory. While we hold this view, pandas copies it before the caller writes to it.
            self._frame = steps.copy(deep=False)
            given = pa.Table.from_pandas(_with_nested_lists(steps), preserve_index=False)
        else:
            given = steps
        table = with_keys(given)
        numbered = "step" in table.column_names
        if layout is None:
            # Ids that came as whole numbers are quicker to group by than their text.
            integers = {field.name: given[field.name] for field in given.schema if pa.types.is_integer(field.type)}
            keys = [integers.get(key, table[key]) for key in ("episode", "agent") if key in table.column_names]
            layout = Layout.of(keys, as_numbers(table["step"], "step") if numbered else None)
        self.table = table if numbered else table.append_column("step", pa.array(layout.position))
        self.schema = self.table.schema
        self.layout = layout

    @property
    def rows(self) -> Block:
        """Every row, for formulas to read."""
        columns = ColumnReader(self.catalog, self.table.column, self.array_shape)
        return Block(columns, self.layout, calls=lambda item, knobs: self.called(item, knobs).values)

    def numbers(self, column: str) -> Floats | None:
        """A column as floats, or None if the run lacks it."""
        return self.rows.numbers(column)

    def with_unexplained(self, unexplained: Node | None) -> "TableSteps":
        """It is computed once, and stored as a column."""
        if unexplained is None and self.unexplained is None:
            return self
        table = self.table.drop_columns([UNEXPLAINED_COLUMN] if self.unexplained else [])
        if unexplained is not None:
            values = next(evaluate_numbers([unexplained], {}, self.rows))
            table = table.append_column(UNEXPLAINED_COLUMN, pa.array(values))
        other = TableSteps(table, self.layout)
        other._called = self._called
        return other

    @cached_property
    def unexplained_id(self) -> str | None:
        values = self.numbers(UNEXPLAINED_COLUMN) if self.unexplained else None
        return None if values is None else hashlib.sha256(values.tobytes()).hexdigest()

    def ends(self, columns: Sequence[str]) -> pa.Table:
        return self.table.select(columns).take(self.layout.last_rows)

    def episode(self, position: int, columns: Sequence[str]) -> pa.Table:
        rows = self.layout.rows(position)
        table = self.table.select(columns)
        return table.slice(rows[0], len(rows)) if self.layout.shuffled is None else table.take(rows)

    def slice(self, row: int, count: int, columns: Sequence[str]) -> pa.Table:
        return self.table.select(columns).slice(row, count)

    def check_numbers(self, column: str) -> None:
        if not is_numeric(self.schema.field(column).type):
            self.numbers(column)  # its error shows a cell

    def tables(self) -> Iterator[pa.Table]:
        yield self.table

    def _array_shape(self, column: str) -> tuple[int, ...] | None:
        return array_shape(self.table[column], column)

    def _reduce(self, queries: Sequence[Query], knobs: Mapping[str, float]) -> list[Floats]:
        if len(self) > _BLOCK_ROWS and self._are_peaks_of_plain_steps(queries):
            return self._peaks_in_blocks(queries, knobs)
        if len(self) * len(queries) < _WORTH_THREADS:
            return self.rows.reduce(queries, knobs)
        for item in walk(query.root for query in queries):
            if item.op == "call":  # on this thread, where progress is heard
                self.called(item, knobs)
        # Neighbours share their signals, so they stay together.
        size = math.ceil(len(queries) / THREADS)
        shares = [queries[start : start + size] for start in range(0, len(queries), size)]
        with ThreadPoolExecutor(THREADS) as pool:
            return list(chain.from_iterable(pool.map(self.rows.reduce, shares, repeat(knobs))))

    def _are_peaks_of_plain_steps(self, queries: Sequence[Query]) -> bool:
        """Whether they ask nothing of episodes, and read only columns of numbers, so that the rows can be cut up."""
        if any(query.kind != "peak" or query.root.reach > Reach.STEP for query in queries):
            return False
        named = columns_named(query.root for query in queries)
        held = filter(None, (self.catalog.held(column.name) for column in named))
        return all(is_numeric(self.schema.field(column).type) for signal in held for column in signal.columns)

    def _peaks_in_blocks(self, queries: Sequence[Query], knobs: Mapping[str, float]) -> list[Floats]:
        """So even one query, such as a whole reward against its log, has every thread, and stays in their caches."""

        def reduce_block(first_row: int) -> list[Floats]:
            table = self.table.slice(first_row, _BLOCK_ROWS)
            columns = ColumnReader(self.catalog, table.column, self.array_shape)
            return Block(columns, Layout(np.array([0, len(table)]))).reduce(queries, knobs)

        first_rows = np.arange(0, len(self), _BLOCK_ROWS)
        with ThreadPoolExecutor(THREADS) as pool:
            by_query = zip(*pool.map(reduce_block, first_rows.tolist()), strict=True)
            return [joined_peak(np.array(peaks), first_rows) for peaks in by_query]

    def _call_function(self, item: Node, knobs: Mapping[str, float]) -> Called:
        with running(item, knobs, len(self)) as runner:
            values = runner.values(self.table, self.rows)
        values.flags.writeable = False
        return Called(values, tuple(runner.notes))

    def _row_numbers(self, position: int) -> Ints:
        return self.layout.rows(position)

    def _extract(self, positions: Ints, longest: int) -> pa.Table:
        rows = np.concatenate([self.layout.rows(position)[:longest] for position in positions])
        return self.table.take(np.sort(rows))

    def values_in(self, roots: Sequence[Node], knobs: Mapping[str, float], positions: Ints) -> list[Floats]:
        if len(positions) == self.layout.count and self.layout.shuffled is None:
            return list(evaluate_numbers(roots, knobs, self.rows))
        starts = np.append(0, np.cumsum(self.layout.lengths[positions]))
        chosen = Layout(starts)
        rows = self.layout.order[chosen.spread(self.layout.starts[positions]) + chosen.position]
        if any(root.reach is Reach.RUN for root in roots):
            return [values[rows] for values in evaluate_numbers(roots, knobs, self.rows)]
        columns = ColumnReader(self.catalog, lambda name: self.table[name].take(rows), self.array_shape)
        block = Block(columns, chosen, calls=lambda item, knobs: self.called(item, knobs).values[rows])
        return list(evaluate_numbers(roots, knobs, block))


def _with_nested_lists(frame: pd.DataFrame) -> pd.DataFrame:
    """Arrow takes an array in a cell only if it has one dimension."""
    result = frame.copy(deep=False)
    for position in np.flatnonzero(frame.dtypes == np.dtype(object)).tolist():
        cells = frame.iloc[:, position]
        if any(getattr(cell, "ndim", 0) > 1 for cell in cells.dropna()[:1]):
            result.isetitem(position, cells.map(lambda cell: cell.tolist(), na_action="ignore").to_numpy())
    return result
