"""Step tables in Parquet that are parts of one run, or too large for memory."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from rewards.core.columns import GAP, as_ids, flat_columns
from rewards.core.errors import RewardError, counted, located
from rewards.core.parts.pieces import Piece, Shape, is_large, pieces_of
from rewards.core.parts.steps import PartSteps
from rewards.core.parts.workers import Cluster, Workers
from rewards.core.run import Run
from rewards.core.storage import open_parquet, read_parquet
from rewards.io.combine import file_labels, stacked
from rewards.io.options import Options, each, number
from rewards.io.step_table import ROLES, endings_of, named, read_step_table, shaped, step_run
from rewards.io.tables import Sheet, tidied

MOST_CELLS = 1_000_000_000  # rows × columns of a table that can only be read whole
HEAD_ROWS = 50_000


class NeedsMemory(RewardError):
    """This log can only be read whole. The message says why."""


class Files:
    """Parquet files, by what messages call them. Files that are called alike are one that was converted."""

    def __init__(self, files: Mapping[Path, str]) -> None:
        found = [pieces_of(path, shown) for path, shown in files.items()]
        self.pieces, self.firsts = list[Piece](), list[Piece]()
        for label, (pieces, _) in zip(file_labels(files), found, strict=True):
            resumes = pieces and self.pieces and self.pieces[-1].shown == pieces[0].shown
            before = self.pieces[-1].first_row + self.pieces[-1].rows if resumes else 0
            own = [replace(it, first_row=before + it.first_row, label=label) for it in pieces]
            self.pieces, self.firsts = self.pieces + own, self.firsts + ([] if resumes else own[:1])
        self._empties = [empty for _, empty in found]
        self.rows = sum(piece.rows for piece in self.pieces)
        width = max(empty.num_columns for empty in self._empties)
        self.cells, self.is_large = self.rows * width, is_large(self.pieces, width)

    def head(self, piece: Piece | None = None, rows: int = HEAD_ROWS, columns: list[str] | None = None) -> Sheet:
        piece = piece or self.firsts[0]
        with located(piece.shown), open_parquet(piece.path) as parquet:
            batch = next(parquet.iter_batches(rows, piece.groups, columns))
        return tidied(pa.Table.from_batches([batch]))

    def are_parts(self, options: Options) -> bool:
        """Parts of one run have episode ids that run on. Separate logs, such as checkpoints', start alike."""
        if "parts" in options or len(self.firsts) < 2:
            return options.get("parts", "yes") == "yes"
        with located(self.firsts[0].shown):
            sheet = Sheet(self._empties[0])
            keys = [sheet.column(ROLES[role], options.get(role)) for role in ("episode", "step", "agent")]
        if keys[0] is None:
            return all(piece.path.name.startswith("part") for piece in self.firsts)
        columns = [key for key in keys if key]
        starts = {repr(self.head(piece, 1, columns).table.to_pylist()) for piece in self.firsts}
        return len(starts) == len(self.firsts)

    def run(self, head: Sheet, options: Options, name: str, cluster: Cluster | None, *, separate: bool = False) -> Run:
        """A step table's run, left on disk if it is large or for a cluster."""
        notes: list[str] = []
        if cluster or self.is_large:
            try:
                steps, notes = self._logged_steps(options, cluster or Workers(), separate=separate)
                return step_run(steps, head, options, name, notes)
            except NeedsMemory as reason:
                if cluster or self.cells > MOST_CELLS:
                    raise RewardError(f"its {counted(self.rows, 'row')} can't be read in parts: {reason}.") from None
                if separate:
                    raise
                notes = [f"The log is held in memory, since {reason}."]
        run = read_step_table(Sheet(self._whole().table, head.beside), options, name)
        run.notes += tuple(notes)
        return run

    def _logged_steps(self, options: Options, workers: Workers, *, separate: bool) -> tuple[PartSteps, list[str]]:
        """The steps as `shaped` would give them, and notes. It may rename and scale columns, but not change rows."""
        head, empty = self.head(), self.columns()
        with located(self.firsts[0].shown):
            # A row that holds each column's name shows where the column goes.
            tags = pa.table({name.strip(): [name] for name in empty.column_names if name.strip() and name != GAP})
            renamed, notes = named(Sheet(tags), options)
            expected, _ = shaped(head, options)
        sources: dict[str, str] = renamed.table.to_pylist()[0]
        if "episode" not in sources:
            raise NeedsMemory("it has no episode column")
        if len(expected) != len(head.table):
            raise NeedsMemory("its autoreset rows must be left out")
        if not as_ids(expected["episode"]).equals(as_ids(head.table[sources["episode"].strip()])):
            raise NeedsMemory("its episode ids are not unique")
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
        return PartSteps(self.pieces, Shape(schema, sources, factors, endings, separate), workers), notes

    def _whole(self) -> Sheet:
        tables = []
        for path, shown in {piece.path: piece.shown for piece in self.pieces}.items():
            with located(shown):
                tables.append(flat_columns(read_parquet(path)))
        return tidied(stacked(tables) if len(tables) > 1 else tables[0])

    def columns(self) -> pa.Table:
        schemas = dict.fromkeys(empty.schema for empty in self._empties)
        return stacked([schema.empty_table() for schema in schemas])
