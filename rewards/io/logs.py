"""Hand one log to its reader, and make a run of what comes back."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError, located
from rewards.core.run import storage
from rewards.core.run.run import Run
from rewards.io.building import build_run
from rewards.io.combine import stacked
from rewards.io.large.parted_logs import read_parts
from rewards.io.options import Options
from rewards.io.reader import Reader, Source, reader_of_path, reader_of_table
from rewards.io.stored import open_stored
from rewards.io.tables.formats import read_sheet
from rewards.io.tables.frames import sheet_of
from rewards.io.tables.sheet import Sheet


def read_frame(frame: pd.DataFrame, options: Options) -> Run:
    """The run of a DataFrame, which is read as a file's table would be."""
    with located("the table"):
        return _table_run(Source(name="the table", parsed=sheet_of(frame)), options)


def read_whole_folder(source: Source, options: Options) -> Run:
    """The run of a folder for which `is_one_log` holds."""
    if storage.is_run(source.path):
        return open_stored(source.path, options, source.shown, source.cluster)
    with located(source.shown):
        reader = reader_of_path(source.path, "folder")
        assert reader is not None
        return build_run(reader.read(source, options))


def read_file(source: Source, options: Options) -> Run:
    """The run of one file that is no archive."""
    with located(source.shown):
        reader = reader_of_path(source.path, "file")
    if reader:
        return read_with(reader, source, options)
    run = read_parts(dict(source.files), options, source.name, source.shown, source.cluster)
    return run or read_table(with_table(source, options), options)


def read_with(reader: Reader, source: Source, options: Options) -> Run:
    """The run of a file that is no table, or of several if `reader` joins them."""
    _refuse_cluster(source)
    if reader.joins_files:  # it says itself which file an error is in
        return build_run(reader.read(source, options))
    with located(source.shown):
        return build_run(reader.read(source, options))


def with_table(source: Source, options: Options) -> Source:
    """`source`, which is one file, with the table in it."""
    _refuse_cluster(source)
    with located(source.shown):
        return replace(source, parsed=read_sheet(source.path, options))


def read_table(table: Source, options: Options) -> Run:
    """The run of what `with_table` gave."""
    with located(table.shown):
        return _table_run(table, options)


def read_joined(tables: Sequence[Source], options: Options, name: str, shown: str) -> Run:
    """A trainer writes a file for each of its steps. One that doesn't say which is numbered by its position."""
    numbered = []
    for position, source in enumerate(tables):
        table = source.sheet.table
        if not source.sheet.column(["step"]):
            table = table.append_column("step", pa.repeat(position, len(table)))
        numbered.append(table)
    files = {file: called for source in tables for file, called in source.files.items()}
    notes = [note._replace(text=f"{source.shown}: {note.text}") for source in tables for note in source.sheet.notes]
    with located(shown):
        joined = Sheet(stacked(numbered), notes=tuple(notes))
        return _table_run(replace(tables[0], files=files, name=name, parsed=joined), options)


def _table_run(source: Source, options: Options) -> Run:
    """Whichever reader takes the table, the run says what was left out of it."""
    log = reader_of_table(source, options).read(source, options)
    said = {note.code for note in (*log.recorded.coded_notes, *log.closing_notes)}
    unsaid = [note for note in source.sheet.notes if note.code not in said]
    return build_run(replace(log, closing_notes=[*log.closing_notes, *unsaid]))


def _refuse_cluster(source: Source) -> None:
    if source.cluster:
        raise RewardError(
            "a Dask cluster reads a run, or step tables in Parquet. "
            "Convert this log first, without --dask: rewards import PATH -o DIR",
            code="unsupported",
            place=source.shown,
        )
