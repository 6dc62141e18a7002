"""Step tables in Parquet that are parts of one run, or too large for memory."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from rewards.core.errors import RewardError, counted, located
from rewards.core.notes import Note
from rewards.core.run.columns import flat_columns
from rewards.core.run.layout import RepeatedStep
from rewards.core.run.parquet import open_parquet, read_parquet
from rewards.core.run.parts import disk_cache
from rewards.core.run.parts.pieces import Piece, cells_in, is_large, pieces_of, sample_size
from rewards.core.run.parts.steps import PartSteps
from rewards.core.run.parts.workers import Cluster, Workers
from rewards.core.run.steps import TableSteps
from rewards.io.building import Log
from rewards.io.combine import file_labels, first_spellings, stacked
from rewards.io.large.in_place import steps_as_written, steps_in_place
from rewards.io.large.reshaped import reshaped
from rewards.io.large.stored import NeedsMemory, StoredTable
from rewards.io.options import Options
from rewards.io.readers.column_roles import ROLES
from rewards.io.readers.step_table import read_step_table, step_log
from rewards.io.tables.sheet import Sheet
from rewards.io.tables.tidying import tidied

MOST_CELLS = 1_000_000_000  # rows × columns of a table that can only be read whole
HEAD_ROWS = 50_000
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Files:
    """Parquet files that hold a step table, by what messages call them.

    Files that are called alike are one that was converted. If they are several logs, `logs` has the label of each
    file's.
    """

    def __init__(self, files: Mapping[Path, str], logs: Sequence[str] | None = None) -> None:
        self.are_separate_logs = logs is not None
        self.pieces: list[Piece] = []
        self.first_pieces: list[Piece] = []  # of each file that messages name
        self._headers: list[pa.Table] = []  # each file's columns, with no rows
        labels = logs or ["" for _ in files]
        for (path, shown), place, label in zip(files.items(), file_labels(files), labels, strict=True):
            self._add(path, shown, place, label)
        self.rows = sum(piece.rows for piece in self.pieces)
        width = max(header.num_columns for header in self._headers)
        self.cells = cells_in(self.pieces, width)
        self.is_large = is_large(self.pieces, width)

    def head(self) -> Sheet:
        """The first rows of the first file."""
        return Sheet(tidied(self._first_rows(self.first_pieces[0], HEAD_ROWS)).table)

    def columns(self) -> pa.Table:
        """A table with the columns of all the files, and no rows."""
        schemas = dict.fromkeys(header.schema for header in self._headers)
        return stacked([pa.Table.from_batches([], schema) for schema in schemas])

    @property
    def are_named_parts(self) -> bool:
        """Whether each log is one folder of files called part-something."""
        logs = {piece.label for piece in self.first_pieces}
        folders = {(piece.label, piece.path.parent) for piece in self.first_pieces}
        return len(folders) == len(logs) and all(piece.path.name.startswith("part") for piece in self.first_pieces)

    def are_one_log(self, options: Options) -> bool:
        """Whether each log's files seem to be parts of it. Separate logs, such as checkpoints', start alike."""
        header = Sheet(self.columns())
        episode, step, agent = (header.column(ROLES[role], options.get(role)) for role in ("episode", "step", "agent"))
        if self.are_named_parts:
            return True
        if not episode:
            return False
        keys = [key for key in (episode, step, agent) if key]
        stored = self._stored()
        wanted = [*keys, *stored.spellings, header.table.column_names[0]]
        starts = set()
        for piece in self.first_pieces:
            first_row = stored.conformed(self._first_rows(piece, 1, wanted))
            starts.add((piece.label, *(repr(first_row[key][0]) for key in keys if key in first_row.column_names)))
        return len(starts) == len(self.first_pieces)

    def log(self, head: Sheet, options: Options, name: str, cluster: Cluster | None) -> Log:
        """The step table's log, left on disk if it is large or for a cluster. `head` is how the user's file starts.

        Raises `NeedsMemory` for separate logs that have to be read one by one.
        """
        on_disk = cluster is not None or self.is_large
        if not on_disk and not self.are_separate_logs:
            return self._log_in_memory(head, options, name)
        try:
            steps, notes = self._steps_on_disk(options, cluster)
        except NeedsMemory as reason:
            if cluster or self.cells > MOST_CELLS:
                raise RewardError(
                    f"its {counted(self.rows, 'row')} can't be read in parts: {reason}.", code="too-large"
                ) from None
            if self.are_separate_logs:
                raise
            in_memory = reason.note
        else:
            held = steps if on_disk else TableSteps(pa.concat_tables(steps.tables()))
            return step_log(held, head, options, name, notes)
        return self._log_in_memory(head, options, name).with_closing_note(in_memory)

    def _add(self, path: Path, shown: str, place: str, label: str) -> None:
        pieces, header = pieces_of(path, shown)
        continues_last = bool(self.pieces) and self.pieces[-1].shown == shown
        rows_before = self.pieces[-1].first_row + self.pieces[-1].rows if continues_last else 0
        partition = _partition(place)
        pieces = [
            replace(piece, first_row=rows_before + piece.first_row, label=label, partition=partition)
            for piece in pieces
        ]
        self.pieces += pieces
        if pieces and not continues_last:
            self.first_pieces.append(pieces[0])
        self._headers.append(pieces[0].with_partition(header) if pieces else header)

    def _log_in_memory(self, head: Sheet, options: Options, name: str) -> Log:
        tables = []
        for piece in {piece.path: piece for piece in self.pieces}.values():
            with located(piece.shown):
                tables.append(piece.with_partition(flat_columns(read_parquet(piece.path))))
        whole = tidied(stacked(tables) if len(tables) > 1 else tables[0])
        notes = (*head.notes, *(note for note in whole.notes if note.code not in {it.code for it in head.notes}))
        return read_step_table(replace(head, table=whole.table, notes=notes), options, name)

    def _stored(self) -> StoredTable:
        return StoredTable(self.pieces, self.columns().schema, self.are_separate_logs, first_spellings(self._headers))

    def _steps_on_disk(self, options: Options, cluster: Cluster | None) -> tuple[PartSteps, list[Note]]:
        """The steps as `shaped` gives them, and notes: from the files themselves if possible, else from a copy."""
        stored = self._stored()
        if stored.has_printed_dicts():
            raise NeedsMemory("it has columns of printed dicts")
        if len(stored.schema) == 1:  # the file's name may then say what a row is
            raise NeedsMemory("it has only one column")
        head = self._head_of(stored)
        try:
            return steps_in_place(stored, head, options, cluster or Workers())
        except RewardError as error:
            if error.code in ("unreadable", "file-system"):
                raise
            fault = error
        try:
            copies, notes = reshaped(stored, head, options, fault.cause.removesuffix("."))
        except RewardError as error:
            names_the_part = len(self.first_pieces) > 1 and (fault.place or isinstance(fault, RepeatedStep))
            raise (fault if names_the_part and fault.code == error.code else error) from None
        labels = [piece.label for piece in copies.values()] if self.are_separate_logs else None
        copy = Files({file: piece.shown for file, piece in copies.items()}, labels)
        if cluster:
            text = f"The cluster reads a copy of the log, so its workers need the folder {disk_cache.root()} too."
            notes.append(Note("cluster-reads-copy", text))
        return steps_as_written(copy._stored(), cluster or Workers()), notes

    def _head_of(self, stored: StoredTable) -> pa.Table:
        """The first rows, from several pieces if the first has too few to show an episode."""
        first = self.pieces[0]
        pieces = [piece for piece in self.pieces[:4] if piece.label == first.label] if first.rows < 4 else [first]
        return pa.concat_tables(stored.conformed(self._first_rows(piece, HEAD_ROWS)) for piece in pieces)

    def _first_rows(self, piece: Piece, rows: int, columns: list[str] | None = None) -> pa.Table:
        with located(piece.shown), open_parquet(piece.path) as parquet:
            batch = next(parquet.iter_batches(sample_size([piece], rows), piece.groups, columns))
        return piece.with_partition(flat_columns(pa.Table.from_batches([batch])))


def _partition(place: str) -> tuple[tuple[str, str | int | None], ...]:
    """The columns that Hive's layout keeps in the names of folders, as in policy=greedy/."""
    pairs = (unquote(folder).partition("=") for folder in Path(place).parent.parts)
    return tuple((name, _partition_value(text)) for name, equals, text in pairs if name and equals)


def _partition_value(text: str) -> str | int | None:
    if re.fullmatch(r"0|[1-9][0-9]{0,17}", text):
        return int(text)
    return None if text == _HIVE_NULL else text
