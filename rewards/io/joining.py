"""`--read join=FILE`: add a table's columns, such as a dataset's answers, to a run by the columns that both have.

Rows without a partner get missing values. It is an error if no column is shared, if no row has a partner, or if two
rows of the table agree in the shared columns and differ in another. A joined run on disk is copied to the cache, so for
Dask it has to be imported first.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rewards.core.errors import RewardError, listed, located, quoted
from rewards.core.files import stamp_of
from rewards.core.notes import Note
from rewards.core.run import storage
from rewards.core.run.columns import KEYS, UNEXPLAINED_COLUMN, as_numbers, is_numeric, is_text
from rewards.core.run.parts import disk_cache, pieces
from rewards.core.run.parts.steps import PartSteps
from rewards.core.run.parts.workers import Cluster
from rewards.core.run.run import Run
from rewards.core.run.steps import Steps, TableSteps
from rewards.io.options import Options
from rewards.io.readers.column_roles import ROLES
from rewards.io.tables.array_notes import column_notes
from rewards.io.tables.formats import read_dataset
from rewards.io.tables.sheet import Sheet, without_columns
from rewards.io.tables.texts import with_chats_as_text

# What a file may call the columns that a reader renames.
_ALIASES = {**ROLES, "prompt": ("input",), "completion": ("output",), "original": ("prompt", "source")}


def joined(run: Run, path: Path, options: Options) -> Run:
    """`run` with the other columns of the table at `path`. They are signals only: its spec and labels stay."""
    with located(str(path)):
        if path.is_dir():
            raise RewardError("join takes one file, and this is a folder.", code="bad-value")
        texts = [field.name for field in run.store.schema if is_text(field.type)]
        as_text = [alias for name in texts for alias in (name, *_ALIASES.get(name, ()))]
        notation = {key: value for key, value in options.items() if key == "decimal"}
        sheet = read_dataset(path, notation, as_text)
        join = _Join(run, without_columns(with_chats_as_text(sheet.table), [UNEXPLAINED_COLUMN]))
        steps: Steps
        if isinstance(run.store, PartSteps):
            steps, unmatched = _joined_on_disk(run.store, join, (path.resolve(), stamp_of(path), notation))
        else:
            table, unmatched = join.added_to(run.steps)
            steps = TableSteps(table, run.layout)
        if unmatched == len(steps):
            raise RewardError(join.why_nothing_matches(run), code="missing-data")
    text = f"From {path.name}, by {listed(join.keys)}: {listed(join.added.column_names)}."
    notes = [Note("joined", text), *sheet.notes, *column_notes(join.added)]
    if unmatched:
        text = (
            f"{path.name} has no partner for {unmatched:,} of the {len(steps):,} rows. Its columns are missing there."
        )
        notes.append(Note("join-unmatched", text))
    return run.with_steps(steps, run.own_spec, notes)


class _Join:
    """A table that is ready to be looked up by the rows of a run."""

    def __init__(self, run: Run, table: pa.Table) -> None:
        self.keys = _shared_columns(run, table)  # the table's name for each, by the run's
        if not self.keys:
            raise RewardError(
                f"it has no column in common with the run to join by. It has {listed(table.column_names)}, and the "
                f"run has {listed(run.columns)}.",
                code="missing-data",
            )
        self.added = table.drop_columns(list(self.keys.values()))
        if not self.added.num_columns:
            raise RewardError("the run has all its columns already, so it adds nothing.", code="missing-data")
        self._table = table
        self._as_numbers = {name for name in self.keys if is_numeric(run.store.schema.field(name).type)}
        self._has_files = "file" in run.labels
        keys = self._compared({name: table[own] for name, own in self.keys.items()}).dropna()
        self._refuse_conflicts(keys)
        self._rows = keys.drop_duplicates().reset_index(names=UNEXPLAINED_COLUMN)  # a name that no key has

    def added_to(self, steps: pa.Table) -> tuple[pa.Table, int]:
        """Some of the run's rows with the table's columns, and how many of them have no partner."""
        keys = self._compared({name: steps[name] for name in self.keys})
        if self._has_files:  # several logs' ids have their file's name in front
            prefixes = [f"{file}/" for file in steps["file"].to_pylist()]
            for name in {"episode", "group", "batch"} & set(self.keys) - self._as_numbers:
                bare = pd.Series(map(str.removeprefix, keys[name].fillna(""), prefixes), dtype=str)
                keys[name] = keys[name].where(keys[name].isin(self._rows[name]), bare)
        found = keys.merge(self._rows, how="left", on=list(self.keys))[UNEXPLAINED_COLUMN]
        rows = pa.array(found, from_pandas=True).cast(pa.int64())
        for field, column in zip(self.added.schema, self.added.take(rows).columns, strict=True):
            steps = steps.append_column(field.name, column)
        return steps, rows.null_count

    def why_nothing_matches(self, run: Run) -> str:
        (ours,) = run.store.slice(0, 1, list(self.keys)).to_pylist()
        return (
            f"none of its rows goes with one of the run's by {listed(self.keys)}, which both have. Its first has "
            f"{self._described(0)}, and the run's has {_values(ours)}."
        )

    def _compared(self, columns: Mapping[str, pa.ChunkedArray]) -> pd.DataFrame:
        """Keys as floats where the run has numbers, and else as texts without the white space around them."""
        keys = {}
        for name, values in columns.items():
            if name in self._as_numbers:
                keys[name] = pd.Series(as_numbers(values, self.keys[name]))
            elif pa.types.is_nested(values.type):
                keys[name] = pd.Series([_as_key(cell) for cell in values.to_pylist()], dtype=str)
            else:
                texts = pc.utf8_trim_whitespace(pc.replace_substring(values.cast(pa.string()), "\xa0", " "))
                keys[name] = pd.Series(pc.if_else(pc.equal(texts, ""), None, texts).to_pandas(), dtype=str)
        return pd.DataFrame(keys)

    def _refuse_conflicts(self, keys: pd.DataFrame) -> None:
        """A row may come twice, as a dataset's do, but not with other values."""
        repeated = keys[keys.duplicated(keep=False)]
        rows = repeated.index.to_numpy()
        firsts = repeated.index.to_series().groupby([repeated[name] for name in repeated]).transform("first").to_numpy()
        for name, column in zip(self.added.column_names, self.added.columns, strict=True):
            pairs = zip(column.take(firsts).to_pylist(), column.take(rows).to_pylist(), strict=True)
            differing = np.flatnonzero([repr(first) != repr(other) for first, other in pairs])
            if len(differing):
                first, row = firsts[differing[0]], rows[differing[0]]
                raise RewardError(
                    f"data rows {first + 1} and {row + 1} are duplicates: both have {self._described(row)}, but they "
                    f"differ in {quoted(name)}. Keep one, or add a column of the run's that tells them apart.",
                    code="ambiguous",
                )

    def _described(self, row: int) -> str:
        return _values(self._table.select(list(self.keys.values())).slice(row, 1).to_pylist()[0])


def _values(row: Mapping[str, object]) -> str:
    return " and ".join(f"{name} {quoted(value)}" for name, value in row.items())


def _as_key(cell: object) -> str | None:
    return None if cell is None else repr(cell)


def _shared_columns(run: Run, table: pa.Table) -> dict[str, str]:
    """For each of the run's columns that the table has too, the table's name for it."""
    own = Sheet(table)
    shared = {name: name for name in run.columns if name in table.column_names}
    if "batch" in run.labels and "batch" not in shared and "step" in shared and run.one_step:
        shared["batch"] = shared.pop("step")  # a trainer's step
    for name in run.columns:
        column = None if name in shared else own.column([name, *_ALIASES.get(name, ())])
        if column and column not in shared.values():
            shared[name] = column
    if reserved := [name for name in KEYS if name in table.column_names and name not in shared.values()]:
        raise RewardError(
            f"it has a column {quoted(reserved[0])}, which would divide the run anew. Rename it.", code="ambiguous"
        )
    return shared


def _joined_on_disk(steps: PartSteps, join: _Join, identity: object) -> tuple[PartSteps, int]:
    """The joined rows as a file in the cache, and how many have no partner. `identity` tells the table from others."""
    if isinstance(steps.workers, Cluster):
        raise RewardError(
            "a Dask cluster can't join a table. Do that first, without --dask: "
            "rewards import PATH --read join=FILE -o DIR",
            code="unsupported",
        )
    shape = replace(steps.shape, schema=list(steps.schema))  # a schema's own text is cut short
    cache = disk_cache.DiskCache(steps.pieces, shape, steps.unexplained_id, identity)
    (file,), unmatched = cache.kept_folder("joined", lambda folder: _write_joined(steps, join, folder / storage.STEPS))
    file_pieces, empty = pieces.pieces_of(file, steps.pieces[0].shown)
    same_names = pieces.Shape(empty.schema, {name: name for name in empty.column_names})
    return PartSteps(file_pieces, same_names, steps.workers), unmatched


def _write_joined(steps: PartSteps, join: _Join, file: Path) -> int:
    results = map(join.added_to, steps.tables())
    table, unmatched = next(results)
    with pq.ParquetWriter(file, table.schema) as writer:
        writer.write_table(table, storage.rows_per_group(table))
        for table, without_partner in results:
            writer.write_table(table, storage.rows_per_group(table))
            unmatched += without_partner
    return unmatched
