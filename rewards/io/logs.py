"""Hand a log, or each log in a folder, to its reader, and make one run of what comes back."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError, listed, located
from rewards.core.notes import Note
from rewards.core.run.parts.workers import Cluster
from rewards.core.run.run import Run
from rewards.io.building import build_run
from rewards.io.combine import as_one_run, stacked
from rewards.io.folders import files_in, is_stray
from rewards.io.large.parted_logs import SEPARATE, read_parts
from rewards.io.options import Options
from rewards.io.reader import Reader, Source, reader_of_path, reader_of_table, readers
from rewards.io.tables.formats import is_parquet, read_sheet
from rewards.io.tables.frames import sheet_of
from rewards.io.tables.sheet import Sheet


def read_frame(frame: pd.DataFrame, options: Options) -> Run:
    """The run of a DataFrame, which is read as a file's table would be."""
    with located("the table"):
        return _table_run(Source(name="the table", parsed=sheet_of(frame)), options)


def read_logs(path: Path, options: Options, shown: str, cluster: Cluster | None) -> Run:
    """The run of a log, or of all the logs in a folder. Messages call the path `shown`."""
    name = path.resolve().name
    if reader := reader_of_path(path, "folder"):
        with located(shown):
            return build_run(reader.read(Source({path: shown}, name, cluster=cluster), options))
    with located(shown):
        files = {file: shown if file == path else str(file) for file in files_in(path)}
        file_readers = {file: reader for file in files if (reader := reader_of_path(file, "file"))}
    if not file_readers and (run := read_parts(files, options, name, shown, cluster)):
        return run
    if cluster:
        raise RewardError(
            "a Dask cluster reads a run, or step tables in Parquet. "
            "Convert this log first, without --dask: rewards import PATH -o DIR",
            code="unsupported",
            place=shown,
        )
    for reader in file_readers.values():
        if reader.joins_files:  # it says itself which file an error is in
            return build_run(reader.read(Source(files, name), options))
    return _read_each(Source(files, name), file_readers, options, path, shown)


def _read_each(whole: Source, file_readers: dict[Path, Reader], options: Options, path: Path, shown: str) -> Run:
    """The files of `whole`, which `path` stands for. Those that are not in `file_readers` are tables."""
    runs: dict[Path, Run] = {}
    tables: dict[Path, Source] = {}
    for file, called in whole.files.items():
        with located(called):
            if file in file_readers:
                runs[file] = build_run(file_readers[file].read(Source({file: called}, whole.name), options))
            else:
                tables[file] = Source({file: called}, file.name, read_sheet(file, options))

    strays = [file for file, table in tables.items() if is_stray(table, options)]
    if len(strays) == len(whole.files):
        strays = []
    for file in strays:
        del tables[file]

    notes = []
    if not runs and _are_one_log(list(tables.values())):
        with located(shown):
            run = _table_run(_joined(list(tables.values()), whole.name), options)
    else:
        for file, table in tables.items():
            with located(whole.files[file]):
                runs[file] = _table_run(table, options)
        with located(shown):
            run = as_one_run({file: runs[file] for file in whole.files if file in runs}, whole.name)
        if len(runs) > 1 and all(map(is_parquet, runs)) and "parts" not in options:
            notes.append(SEPARATE)
    if strays:
        names = listed(str(file.relative_to(path)) for file in strays)
        notes.append(Note("files-left-out", f"Left out, as no log: {names}."))
    return run.with_notes([*run.coded_notes, *notes]) if notes else run


def _table_run(source: Source, options: Options) -> Run:
    return build_run(reader_of_table(source, options).read(source, options))


def _are_one_log(tables: Sequence[Source]) -> bool:
    return any(reader.joins_files and all(map(reader.matches, tables)) for reader in readers("table"))


def _joined(tables: Sequence[Source], name: str) -> Source:
    """A trainer writes a file for each of its steps. One that doesn't say which is numbered by its position."""
    numbered = []
    for position, source in enumerate(tables):
        table = source.sheet.table
        if not source.sheet.column(["step"]):
            table = table.append_column("step", pa.repeat(position, len(table)))
        numbered.append(table)
    files = {file: called for source in tables for file, called in source.files.items()}
    return Source(files, name, Sheet(stacked(numbered)))
