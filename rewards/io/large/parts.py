"""Step tables in Parquet that are parts of one run, or too large for memory."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from rewards.core.errors import RewardError, counted, located
from rewards.core.run.columns import UNEXPLAINED_COLUMN, flat_columns
from rewards.core.run.layout import RepeatedStep
from rewards.core.run.parts.pieces import Piece, Shape, is_large, pieces_of
from rewards.core.run.parts.steps import PartSteps, distinct_rows
from rewards.core.run.parts.workers import Cluster, Workers
from rewards.core.run.run import Run
from rewards.core.run.steps import TableSteps
from rewards.core.run.storage import open_parquet, read_parquet
from rewards.io.combine import file_labels, stacked
from rewards.io.options import Options, each, number
from rewards.io.readers.step_table import (
    ROLES,
    endings_of,
    id_owners,
    named,
    possible_owners,
    read_step_table,
    shaped,
    step_run,
)
from rewards.io.tables.sheet import Sheet, tidied

MOST_CELLS = 1_000_000_000  # rows × columns of a table that can only be read whole
HEAD_ROWS = 50_000
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class NeedsMemory(RewardError):
    """This log can only be read whole. The message says why."""


class Files:
    """Parquet files, by what messages call them. Files that are called alike are one that was converted."""

    def __init__(self, files: Mapping[Path, str], logs: Sequence[str] | None = None) -> None:
        """If they are several logs, `logs` has the label of each file's."""
        self.separate = logs is not None
        self.pieces, self.firsts, self._empties = list[Piece](), list[Piece](), list[pa.Table]()
        labels = logs or [""] * len(files)
        for (path, shown), place, label in zip(files.items(), file_labels(files), labels, strict=True):
            pieces, empty = pieces_of(path, shown)
            resumes = bool(self.pieces) and self.pieces[-1].shown == shown
            before = self.pieces[-1].first_row + self.pieces[-1].rows if resumes else 0
            own = [
                replace(it, first_row=before + it.first_row, label=label, partition=_partition(place)) for it in pieces
            ]
            self.pieces += own
            self.firsts += [] if resumes else own[:1]
            self._empties.append(own[0].with_partition(empty) if own else empty)
        self.rows = sum(piece.rows for piece in self.pieces)
        width = max(empty.num_columns for empty in self._empties)
        self.cells, self.is_large = self.rows * width, is_large(self.pieces, width)

    def head(self, piece: Piece | None = None, rows: int = HEAD_ROWS, columns: list[str] | None = None) -> Sheet:
        piece = piece or self.firsts[0]
        with located(piece.shown), open_parquet(piece.path) as parquet:
            batch = next(parquet.iter_batches(rows, piece.groups, columns))
        return tidied(piece.with_partition(pa.Table.from_batches([batch])))

    @property
    def are_named_parts(self) -> bool:
        """Whether each log is one folder of files called part-something."""
        folders = {(it.label, it.path.parent) for it in self.firsts}
        return len(folders) == len(dict(folders)) and all(it.path.name.startswith("part") for it in self.firsts)

    def are_one_log(self, options: Options) -> bool:
        """Whether each log's files seem to be parts of it. Separate logs, such as checkpoints', start alike."""
        sheet = Sheet(self.columns())
        keys = [sheet.column(ROLES[role], options.get(role)) for role in ("episode", "step", "agent")]
        if self.are_named_parts or not keys[0]:
            return self.are_named_parts
        columns = [key for key in keys if key]
        heads = ((it.label, self.head(it, 1, columns + sheet.table.column_names[:1]).table) for it in self.firsts)
        starts = {(label, *(repr(head[it][0]) for it in columns if it in head.column_names)) for label, head in heads}
        return len(starts) == len(self.firsts)

    def run(self, head: Sheet, options: Options, name: str, cluster: Cluster | None) -> Run:
        """A step table's run, left on disk if it is large or for a cluster."""
        notes: list[str] = []
        if cluster or self.is_large or self.separate:
            try:
                steps, notes = self._logged_steps(options, cluster or Workers())
                held = steps if cluster or self.is_large else TableSteps(pa.concat_tables(steps.tables()))
                return step_run(held, head, options, name, notes)
            except NeedsMemory as reason:
                if cluster or self.cells > MOST_CELLS:
                    raise RewardError(f"its {counted(self.rows, 'row')} can't be read in parts: {reason}.") from None
                if self.separate:
                    raise
                notes = [f"The log is held in memory, since {reason}."]
        run = read_step_table(Sheet(self._whole().table, head.beside), options, name)
        return run.with_notes([*run.coded_notes, *notes])

    def _logged_steps(self, options: Options, workers: Workers) -> tuple[PartSteps, list[str]]:
        """The steps as `shaped` would give them, and notes. It may rename and scale columns, but not change rows."""
        head, empty, separate = self.head(), self.columns(), self.separate
        with located(self.firsts[0].shown):
            # A row that holds each column's name shows where the column goes.
            tags = pa.table(
                {name.strip(): [name] for name in empty.column_names if name.strip() and name != UNEXPLAINED_COLUMN}
            )
            renamed, notes = named(Sheet(tags), options)
            expected, _ = shaped(tidied(stacked([empty, head.table])), options)
        sources: dict[str, str] = renamed.table.to_pylist()[0]
        if "episode" not in sources:
            raise NeedsMemory("it has no episode column")
        if len(expected) != len(head.table):
            raise NeedsMemory("its autoreset rows must be left out")
        if set(expected.column_names) - {*sources, "finished"}:
            raise NeedsMemory("it has columns of lists or dicts")
        units = {Sheet(tags).column((), name): it for name, it in each(options, "unit").items()}
        factors = {name: number(units[it], f"the unit of {it!r}") for name, it in sources.items() if it in units}
        endings = tuple(endings_of(renamed))
        kinds = {name: pa.float64() if name in factors else empty.schema.field(it).type for name, it in sources.items()}
        kinds |= {name: pa.string() for name in ("episode", "agent", "group", *["batch"] * separate) if name in kinds}
        added = {"finished": pa.bool_()} if endings else {}
        added |= {"step": pa.int64()} | ({"file": pa.string()} if separate else {})
        schema = pa.schema(kinds | {name: it for name, it in added.items() if name == "file" or name not in kinds})
        shape = Shape(schema, sources, factors, endings, separate)
        candidates = possible_owners(renamed, options)
        try:
            if "step" in sources or not candidates:
                return PartSteps(self.pieces, shape, workers), notes
        except RepeatedStep:
            if not candidates:
                raise
        ids = distinct_rows(self.pieces, shape, workers, [*shape.keys, *candidates])
        shape = replace(shape, owners=tuple(id_owners(Sheet(ids), options, notes)))
        return PartSteps(self.pieces, shape, workers), notes

    def _whole(self) -> Sheet:
        tables = []
        for piece in {piece.path: piece for piece in self.pieces}.values():
            with located(piece.shown):
                tables.append(piece.with_partition(flat_columns(read_parquet(piece.path))))
        return tidied(stacked(tables) if len(tables) > 1 else tables[0])

    def columns(self) -> pa.Table:
        schemas = dict.fromkeys(empty.schema for empty in self._empties)
        return stacked([schema.empty_table() for schema in schemas])


def _partition(place: str) -> tuple[tuple[str, str | int | None], ...]:
    """The columns that Hive's layout keeps in the names of folders."""
    pairs = (unquote(folder).partition("=") for folder in Path(place).parent.parts)
    return tuple(
        (name, int(value) if re.fullmatch(r"0|[1-9][0-9]{0,17}", value) else None if value == _HIVE_NULL else value)
        for name, equals, value in pairs
        if name and equals
    )
