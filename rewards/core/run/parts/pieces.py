"""A piece is a few row groups of one Parquet file: the unit of work, here or on a worker."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rewards.core.cache import unlocked_property
from rewards.core.errors import RewardError, located
from rewards.core.files import stamp_of
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.run.columns import KEYS, as_ids, check_key, flat_columns, is_numeric
from rewards.core.run.layout import Layout
from rewards.core.run.parquet import failing_as_damage, open_parquet, parquet_file
from rewards.core.run.parts import disk_cache
from rewards.core.run.reduction import Block, Edges
from rewards.core.run.units import Unit, in_unit
from rewards.core.run.values import Catalog, ColumnReader

PIECE_ROWS = 2**19
PIECE_ELEMENTS = 2**24  # of arrays
SAMPLE_ELEMENTS = 25_000_000
MEMORY_CELLS = 50_000_000  # as `cells_in` counts them. A larger table stays on disk, if it can


@dataclass(frozen=True)
class Piece:
    """Where some consecutive rows are on disk. It is small enough to send to a worker."""

    path: Path
    shown: str  # what messages call the file
    stamp: tuple[int, int, int]  # `stamp_of` the file, when the run was opened
    groups: tuple[int, ...]  # the file's row groups
    first_row: int  # in the file that messages name
    rows: int
    label: str = ""  # of its log, among several
    partition: tuple[tuple[str, str | int | None], ...] = ()  # columns that its folders give, as in policy=greedy/
    elements: int = field(default=0, repr=False)  # the values in its columns of lists

    def with_partition(self, table: pa.Table) -> pa.Table:
        """`table` with the columns that the piece's folders give, unless it has its own of that name."""
        for name, value in self.partition:
            if name not in table.column_names:
                table = table.append_column(name, pa.repeat(value, len(table)))
        return table


def pieces_of(path: Path, shown: str) -> tuple[list[Piece], pa.Table]:
    """A file's pieces, and a table with its columns and no rows."""
    with located(shown):
        stamp = stamp_of(path)
        with open_parquet(path) as parquet:
            stored = [parquet.metadata.row_group(group) for group in range(parquet.num_row_groups)]
            sizes = [group.num_rows for group in stored]
            in_lists = [number for number, column in enumerate(parquet.schema) if column.max_repetition_level]
            elements = [sum(group.column(number).num_values for number in in_lists) for group in stored]
            empty = flat_columns(pa.Table.from_batches([], parquet.schema_arrow))
    starts = np.cumsum([0, *sizes]).tolist()
    pieces = []
    for groups in _packed(sizes, elements):
        first_row = starts[groups[0]]
        rows = starts[groups[-1] + 1] - first_row
        held = sum(elements[group] for group in groups)
        pieces.append(Piece(path.resolve(), shown, stamp, tuple(groups), first_row, rows, elements=held))
    return pieces, empty


def _packed(sizes: list[int], elements: list[int]) -> list[list[int]]:
    """The row groups that have rows, in batches of up to `PIECE_ROWS` and `PIECE_ELEMENTS`, or else alone."""
    batches: list[list[int]] = []
    rows = held = 0
    for group in np.flatnonzero(sizes).tolist():
        if not batches or rows + sizes[group] > PIECE_ROWS or held + elements[group] > PIECE_ELEMENTS:
            batches.append([])
            rows = held = 0
        batches[-1].append(group)
        rows += sizes[group]
        held += elements[group]
    return batches


def is_large(pieces: Sequence[Piece], columns: int) -> bool:
    """Whether a table of these pieces, with so many columns, should stay on disk."""
    return cells_in(pieces, columns) > MEMORY_CELLS


def cells_in(pieces: Sequence[Piece], columns: int) -> int:
    """Rows × columns, and one more for each element of an array."""
    return sum(piece.rows * columns + piece.elements for piece in pieces)


def sample_size(pieces: Sequence[Piece], most: int) -> int:
    """`most` steps, or fewer if that many would have more than `SAMPLE_ELEMENTS` in their arrays."""
    elements = sum(piece.elements for piece in pieces)
    return min(most, SAMPLE_ELEMENTS * sum(piece.rows for piece in pieces) // elements + 1) if elements else most


@dataclass(frozen=True)
class Shape:
    """How the files' columns become the run's."""

    schema: pa.Schema  # the run's
    sources: Mapping[str, str]  # for each column that a file holds, its name there
    factors: Mapping[str, Unit] = field(default_factory=dict)  # the units by which some columns are multiplied
    endings: tuple[str, ...] = ()  # the flags of which any makes `finished`
    separate: bool = False  # there are several logs, and a piece's label marks its episodes and starts their ids
    owners: tuple[str, ...] = ()  # columns for each of whose values the episode ids start again
    elements: Mapping[str, int] = field(default_factory=dict)  # for the parts of a vector reward, their positions
    arrays: Mapping[str, tuple[int, ...] | None] = field(default_factory=dict, repr=False)  # shapes found so far

    @property
    def keys(self) -> list[str]:
        """The columns that tell episodes apart."""
        return [key for key in ("episode", "agent") if key in self.sources]

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.schema)


class OpenPiece:
    """A piece as the run sees it, for a task to read. Columns are read one at a time, and not kept.

    Its file stays open until `close`.
    """

    def __init__(self, piece: Piece, shape: Shape, edges: Edges | None = None) -> None:
        self.piece = piece
        self.shape = shape
        self.edges = edges
        if not piece.path.exists() and piece.path.is_relative_to(disk_cache.root()):
            raise RewardError("its working copy in the cache was deleted. Open the run again.", code="not-found")
        if stamp_of(piece.path)[:2] != piece.stamp[:2]:  # on a worker's mount, the third may differ
            raise RewardError("it has changed since the run was opened. Open the run again.", code="unreadable")
        self._parquet: pq.ParquetFile = parquet_file(piece.path)

    def close(self) -> None:
        self._parquet.close(force=True)

    @unlocked_property
    def stored_keys(self) -> list[pa.ChunkedArray]:
        """The columns of `shape.keys`, with each episode's owners before its id."""
        episodes, *agents = (self._stored(key) for key in self.shape.keys)
        for owner in self.shape.owners:
            values = as_ids(self._stored(owner)).fill_null("")
            episodes = pc.binary_join_element_wise(values, as_ids(episodes), "/")
        return [episodes, *agents]

    @unlocked_property
    def step(self) -> Floats | None:
        """The files' own step numbers; None if they have none."""
        return self.numbers("step") if "step" in self.shape.sources else None

    @unlocked_property
    def layout(self) -> Layout:
        """How the piece's rows group into its stretches of episodes. The keys are read only if the index can't tell."""
        if self.edges is not None and self.edges.starts is not None:
            return Layout(self.edges.starts)
        return Layout.of(self.stored_keys, self.step, self.piece.first_row)

    @property
    def columns(self) -> ColumnReader:
        """Its signals."""
        return ColumnReader(self.shape.catalog, self._stored, self.shape.arrays.get, self.piece.first_row)

    @property
    def block(self) -> Block:
        """Its rows, for formulas. Not kept: the cycle would hold the piece's arrays until a garbage collection."""
        return Block(self.columns, self.layout, self.edges)

    @property
    def ended(self) -> Flags:
        """Whether any done flag is set on each row."""
        flags = [np.nan_to_num(np.asarray(self.numbers(name))) for name in self.shape.endings]
        return np.asarray(np.any(flags, axis=0))

    def numbers(self, column: str) -> Floats | None:
        """A column as floats, with NaN where it is missing; None if the run has no such column."""
        return self.columns.numbers(column)

    def table(self, columns: Sequence[str], rows: np.ndarray | slice) -> pa.Table:
        """Some rows, with the run's types. The file is read only as far as the last of them."""
        stop = rows.stop if isinstance(rows, slice) else rows.max(initial=0) + 1
        return pa.table({name: self._typed(name, rows, stop) for name in columns})

    def _typed(self, name: str, rows: np.ndarray | slice, stop: int | None) -> pa.ChunkedArray:
        whole = self.stored_keys[self.shape.keys.index(name)] if name in self.shape.keys else self._stored(name, stop)
        values = whole[rows] if isinstance(rows, slice) else whole.take(rows)
        if name in ("episode", "agent", "group"):
            values = as_ids(values)
        if self.shape.separate and name in ("episode", "group", "batch"):
            values = pc.binary_join_element_wise(self.piece.label, values.cast(pa.string()), "/")
        return values.cast(self.shape.schema.field(name).type, safe=False)

    def _stored(self, name: str, stop: int | None = None) -> pa.ChunkedArray:
        """A column of the run with the file's type, at least up to row `stop`. One that it lacks is worked out."""
        shape, piece = self.shape, self.piece
        if name == "file" and shape.separate:
            return pa.chunked_array([pa.repeat(piece.label, piece.rows)])
        if name == "step" and name not in shape.sources:
            return pa.chunked_array([self.block.position])
        if name == "finished" and name not in shape.sources:
            return pa.chunked_array([self.ended])
        needs_all = name in shape.elements or name in shape.factors  # their checks are of the whole piece
        values = self._read(shape.sources[name], None if needs_all else stop)
        if name in KEYS:
            check_key(values, name, piece.first_row)
        if name in shape.elements:
            values = self._element(values, shape.sources[name], shape.elements[name])
        if name in shape.factors:
            return in_unit(values, shape.factors[name], name, piece.first_row)
        return values

    def _element(self, vectors: pa.ChunkedArray, source: str, position: int) -> pa.ChunkedArray:
        """One element of each list in the file's column `source`. Where there is none, it is missing."""
        catalog = Catalog(pa.schema([(source, vectors.type)]))
        numbers = ColumnReader(catalog, lambda _: vectors, lambda _: None, self.piece.first_row).stored(source)
        matrix = numbers.reshape(len(numbers), -1)
        if position >= matrix.shape[1]:
            return pa.chunked_array([pa.nulls(len(matrix))])
        return pa.chunked_array([matrix[:, position].astype(np.float64)])

    @unlocked_property
    def _file_columns(self) -> list[str]:
        with failing_as_damage():
            return list(self._parquet.schema_arrow.names)

    def _first_rows(self, columns: list[str], stop: int | None) -> pa.Table:
        """The piece's first `stop` rows or more; by default, all."""
        if columns and stop and stop < self.piece.rows:
            batch = next(self._parquet.iter_batches(int(stop), self.piece.groups, columns, use_threads=False))
            if len(batch) == stop:  # Arrow may end a batch early
                return pa.Table.from_batches([batch])
        return self._parquet.read_row_groups(self.piece.groups, columns, use_threads=False)

    def _read(self, source: str, stop: int | None) -> pa.ChunkedArray:
        """A column by its name in the file, where it may be a struct's field. Failing that, its folders give it."""
        names = self._file_columns
        wanted = [source] if source in names else [name for name in names if source.startswith(f"{name}/")]
        with failing_as_damage():
            table = self._first_rows(wanted, stop)
            if table.num_columns != 1 or not is_numeric(table.field(0).type):
                table = flat_columns(table)
        if source in table.column_names:
            return table[source]
        return pa.chunked_array([pa.repeat(dict(self.piece.partition).get(source), self.piece.rows)])
