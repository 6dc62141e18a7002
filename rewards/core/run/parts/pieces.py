"""A piece is a few row groups of one Parquet file: the unit of work, here or on a worker."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, located
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.run.columns import KEYS, as_ids, as_numbers, check_key, find_column, flat_columns
from rewards.core.run.layout import Layout
from rewards.core.run.reduction import Block, Edges
from rewards.core.run.storage import open_parquet

PIECE_ROWS = 2**19
MEMORY_CELLS = 50_000_000  # rows × columns. A larger table stays on disk, if it can


def stamp_of(path: Path) -> tuple[int, int, int]:
    """Changes when the file does, even if its size and date are put back."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@dataclass(frozen=True)
class Piece:
    path: Path
    shown: str  # what messages call the file
    stamp: tuple[int, int, int]
    groups: tuple[int, ...]
    first_row: int  # in the file that messages name
    rows: int
    label: str = ""  # of its log, among several
    partition: tuple[tuple[str, str | int | None], ...] = ()  # columns that its folders give, as in policy=greedy/

    def with_partition(self, table: pa.Table) -> pa.Table:
        for name, value in self.partition:
            if name not in table.column_names:
                table = table.append_column(name, pa.repeat(value, len(table)))
        return table


def pieces_of(path: Path, shown: str) -> tuple[list[Piece], pa.Table]:
    """A file's pieces, and a table with its columns and no rows."""
    with located(shown):
        stamp = stamp_of(path)
        with open_parquet(path) as parquet:
            sizes = [parquet.metadata.row_group(it).num_rows for it in range(parquet.num_row_groups)]
            empty = flat_columns(parquet.schema_arrow.empty_table())
    runs: list[list[int]] = []
    rows = PIECE_ROWS
    for group in np.flatnonzero(sizes).tolist():
        if rows + sizes[group] > PIECE_ROWS:
            runs.append([])
            rows = 0
        runs[-1].append(group)
        rows += sizes[group]
    starts = np.cumsum([0, *sizes]).tolist()
    spans = [(starts[it[0]], starts[it[-1] + 1] - starts[it[0]]) for it in runs]
    return [Piece(path.resolve(), shown, stamp, tuple(it), *span) for it, span in zip(runs, spans, strict=True)], empty


def is_large(pieces: Sequence[Piece], columns: int) -> bool:
    return sum(piece.rows for piece in pieces) * columns > MEMORY_CELLS


@dataclass(frozen=True)
class Shape:
    """How the files' columns become the run's."""

    schema: pa.Schema
    sources: Mapping[str, str]  # for each column that a file holds, its name there
    factors: Mapping[str, float] = field(default_factory=dict)
    endings: tuple[str, ...] = ()  # the flags of which any makes `finished`
    separate: bool = False  # there are several logs, and a piece's label marks its episodes and starts their ids
    owners: tuple[str, ...] = ()  # columns for each of whose values the episode ids start again

    @property
    def keys(self) -> list[str]:
        return [key for key in ("episode", "agent") if key in self.sources]


class OpenPiece:
    """Columns are read one at a time, and not kept."""

    def __init__(self, piece: Piece, shape: Shape, edges: Edges | None = None) -> None:
        self.piece, self.shape, self.edges = piece, shape, edges
        if stamp_of(piece.path)[:2] != piece.stamp[:2]:  # on a worker's mount, the third may differ
            raise RewardError("it has changed since the run was opened. Open the run again.")

    @cached_property
    def stored_keys(self) -> list[pa.ChunkedArray]:
        episodes, *agents = (self._stored(key) for key in self.shape.keys)
        for owner in self.shape.owners:
            values = as_ids(self._stored(owner)).fill_null("")
            episodes = pc.binary_join_element_wise(values, as_ids(episodes), "/")
        return [episodes, *agents]

    @cached_property
    def step(self) -> Floats | None:
        return self.numbers("step") if "step" in self.shape.sources else None

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(self.stored_keys, self.step, self.piece.first_row)

    @property
    def block(self) -> Block:
        """Not kept: the cycle would hold the piece's arrays until a garbage collection."""
        return Block(self.numbers, self.layout, self.edges)

    @property
    def ended(self) -> Flags:
        return np.asarray(np.any([np.nan_to_num(np.asarray(self.numbers(it))) for it in self.shape.endings], axis=0))

    def numbers(self, column: str) -> Floats | None:
        name = find_column(column, self.shape.schema.names)
        return None if name is None else as_numbers(self._stored(name), name, self.piece.first_row)

    def table(self, columns: Sequence[str], rows: np.ndarray | slice) -> pa.Table:
        """Some rows, with the run's types."""
        return pa.table(dict(self._typed(columns, rows)))

    def _typed(self, columns: Sequence[str], rows: np.ndarray | slice) -> Iterator[tuple[str, pa.ChunkedArray]]:
        for name in columns:
            whole = self.stored_keys[self.shape.keys.index(name)] if name in self.shape.keys else self._stored(name)
            values, kind = (
                whole[rows] if isinstance(rows, slice) else whole.take(rows),
                self.shape.schema.field(name).type,
            )
            if name in ("episode", "agent", "group"):
                values = as_ids(values)
            if self.shape.separate and name in ("episode", "group", "batch"):
                values = pc.binary_join_element_wise(self.piece.label, values.cast(pa.string()), "/")
            yield name, values.cast(kind, safe=False)

    def _stored(self, name: str) -> pa.ChunkedArray:
        shape, piece = self.shape, self.piece
        if name == "file" and shape.separate:
            return pa.chunked_array([pa.repeat(piece.label, piece.rows)])
        if name == "step" and name not in shape.sources:
            return pa.chunked_array([self.block.position])
        if name == "finished" and name not in shape.sources:
            return pa.chunked_array([self.ended])
        source = shape.sources[name]
        with open_parquet(piece.path) as parquet:
            names = parquet.schema_arrow.names
            top = [source] if source in names else [it for it in names if source.startswith(f"{it}/")]
            table = flat_columns(parquet.read_row_groups(piece.groups, top, use_threads=False))
        held = source in table.column_names
        values = table[source] if held else pa.chunked_array([pa.repeat(dict(piece.partition).get(source), piece.rows)])
        if name in KEYS:
            check_key(values, name, piece.first_row)
        if name in shape.factors:
            return pa.chunked_array([as_numbers(values, name, piece.first_row) * shape.factors[name]])
        return values
