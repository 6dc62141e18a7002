"""Step tables in Parquet that are parts of one run, or too large for memory."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from rewards.core.errors import RewardError, counted, located
from rewards.core.notes import Note
from rewards.core.run.columns import UNEXPLAINED_COLUMN, flat_columns
from rewards.core.run.layout import RepeatedStep
from rewards.core.run.parts.pieces import Piece, Shape, cells_in, is_large, pieces_of, sample_size
from rewards.core.run.parts.steps import PartSteps, distinct_rows
from rewards.core.run.parts.workers import Cluster, Workers
from rewards.core.run.steps import TableSteps
from rewards.core.run.storage import open_parquet, read_parquet
from rewards.core.run.units import Unit
from rewards.io.building import Log
from rewards.io.combine import file_labels, stacked
from rewards.io.options import Options
from rewards.io.readers.episode_ids import id_owners, possible_owners
from rewards.io.readers.step_table import ROLES, endings_of, read_step_table, shaped, step_log, with_usual_names
from rewards.io.tables.array_notes import array_dimensions, float_type
from rewards.io.tables.arrays_file import reward_stems, split_vector_reward
from rewards.io.tables.sheet import Sheet, tidied
from rewards.io.tables.texts import with_chats_as_text

MOST_CELLS = 1_000_000_000  # rows × columns of a table that can only be read whole
HEAD_ROWS = 50_000
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class NeedsMemory(RewardError):
    """This log can only be read whole. The message says why."""

    @property
    def note(self) -> Note:
        return Note("held-in-memory", f"The log is held in memory, since {self}.")


class _Origin(NamedTuple):
    """A column of the files, or one element of its lists."""

    column: str
    element: int | None = None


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

    def head(self, piece: Piece | None = None, rows: int = HEAD_ROWS, columns: list[str] | None = None) -> Sheet:
        """The first rows of a piece, by default of the first file."""
        piece = piece or self.first_pieces[0]
        with located(piece.shown), open_parquet(piece.path) as parquet:
            batch = next(parquet.iter_batches(sample_size([piece], rows), piece.groups, columns))
        return Sheet(tidied(piece.with_partition(pa.Table.from_batches([batch]))).table)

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
        starts = set()
        for piece in self.first_pieces:
            first_row = self.head(piece, 1, [*keys, header.table.column_names[0]]).table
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
            steps, notes = self._steps_on_disk(options, cluster or Workers())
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

    def _steps_on_disk(self, options: Options, workers: Workers) -> tuple[PartSteps, list[Note]]:
        """The steps as `shaped` would give them, and notes. It may rename and scale columns, but not change rows."""
        head = self.head()
        header = self.columns()
        stored = {name.strip(): name for name in header.column_names if name.strip() and name != UNEXPLAINED_COLUMN}
        with located(self.first_pieces[0].shown):
            first_rows = tidied(stacked([header, head.table]))
            split = Sheet(split_vector_reward(first_rows.table))
            origins = _origins(stored, header.schema, split)
            # A row that holds each column's name shows where the column goes.
            renamed, notes = with_usual_names(Sheet(pa.table({name: [name] for name in origins})), options)
            expected, _ = shaped(first_rows, options)
        if "episode" not in renamed.table.column_names:
            raise NeedsMemory("it has no episode column", code="unsupported")
        if len(expected) != len(head.table):
            raise NeedsMemory("its autoreset rows must be left out", code="unsupported")
        if set(expected.column_names) - {*renamed.table.column_names, "finished"}:
            raise NeedsMemory("it has columns of printed lists or dicts", code="unsupported")
        if with_chats_as_text(header).schema != header.schema:
            raise NeedsMemory("it has columns of chat messages", code="unsupported")

        shape = self._shape(header.schema, renamed, origins, split.units(options))
        owners = possible_owners(renamed, options)
        if not owners:
            return PartSteps(self.pieces, shape, workers), notes
        if "step" in shape.sources:
            with suppress(RepeatedStep):  # a step that comes twice shows that the ids start again
                return PartSteps(self.pieces, shape, workers), notes
        ids = distinct_rows(self.pieces, shape, workers, [*shape.keys, *owners])
        shape = replace(shape, owners=tuple(id_owners(Sheet(ids), options, notes)))
        return PartSteps(self.pieces, shape, workers), notes

    def _shape(
        self, file_schema: pa.Schema, renamed: Sheet, origins: Mapping[str, _Origin], units: Mapping[str, Unit]
    ) -> Shape:
        """`renamed` has a column for each of the run's, which holds its key in `origins` and `units`."""
        keys: dict[str, str] = renamed.table.to_pylist()[0]
        sources = {name: origins[key].column for name, key in keys.items()}
        elements = {name: element for name, key in keys.items() if (element := origins[key].element) is not None}
        factors = {name: units[key] for name, key in keys.items() if key in units}
        ids = {"episode", "agent", "group"}
        if self.are_separate_logs:
            ids.add("batch")  # it gets its log's label in front, as the others do
        kinds = {}
        for name, source in sources.items():
            if name in ids:
                kinds[name] = pa.string()
            elif name in elements:
                kinds[name] = pa.float64()
            elif name in factors:
                kinds[name] = float_type(array_dimensions(file_schema.field(source).type))
            else:
                kinds[name] = file_schema.field(source).type
        endings = tuple(endings_of(renamed))
        if endings:
            kinds.setdefault("finished", pa.bool_())
        kinds.setdefault("step", pa.int64())
        if self.are_separate_logs:
            kinds["file"] = pa.string()
        return Shape(pa.schema(kinds), sources, factors, endings, self.are_separate_logs, elements=elements)


def _origins(stored: Mapping[str, str], schema: pa.Schema, split: Sheet) -> dict[str, _Origin]:
    """Where the files hold each column. `stored` has their names, and `split` the parts of a vector reward."""
    origins = {name: _Origin(column) for name, column in stored.items()}
    for name, stem in reward_stems(list(stored)).items():
        if array_dimensions(schema.field(stored[name]).type) == 1:
            del origins[name]
            parts = takewhile(split.table.column_names.__contains__, (f"{stem}_{number}" for number in count()))
            for position, part in enumerate(list(parts) or [stem]):
                origins[part] = _Origin(stored[name], position)
    return origins


def _partition(place: str) -> tuple[tuple[str, str | int | None], ...]:
    """The columns that Hive's layout keeps in the names of folders, as in policy=greedy/."""
    pairs = (unquote(folder).partition("=") for folder in Path(place).parent.parts)
    return tuple((name, _partition_value(text)) for name, equals, text in pairs if name and equals)


def _partition_value(text: str) -> str | int | None:
    if re.fullmatch(r"0|[1-9][0-9]{0,17}", text):
        return int(text)
    return None if text == _HIVE_NULL else text
