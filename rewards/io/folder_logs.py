"""The logs of a folder as one run, with a note on all that is left out.

The logs nearest the top must be readable, and they say what kind of run it is. Deeper ones join them if they can.

Left out are: what is no log, an empty file, a table with no reward, another kind of log, a table of episodes that sums
up step logs beside it, a copy in another format, and an archive beside other logs. A folder that holds only archives
opens them all. A stored run, a recording or a trainer's folder counts as one log.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rewards.core.errors import RewardError, listed, located
from rewards.core.files import legible
from rewards.core.notes import FILE_UNCHECKED, MATCH, Note
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.io import logs
from rewards.io.archives import is_archive, read_archive
from rewards.io.combine import as_one_run, kind_of
from rewards.io.feather_parts import could_be_part, read_any_parts
from rewards.io.folders import Level, contents_of, is_one_log, is_stray, natural_order, short_names
from rewards.io.large.parted_logs import SEPARATE, compared_on_disk
from rewards.io.options import Options
from rewards.io.reader import Reader, Source, readers

_NO_LOG, _OTHER_KIND, _UNSEARCHED = "as no log", "as another kind of log", "as not searched"
_ARCHIVE = "as an archive, which opens by itself"
_NO_REWARD = "as holding no reward"
_STEP_FOLDER = re.compile(r"(global_)?(step|iter|iteration|epoch|episode|batch|checkpoint)s?[-_=]?\d+", re.IGNORECASE)
_MOST_NAMED = 6  # for each reason
_MOST_FAILURES = 3


def read_path(source: Source, options: Options, *, unpacks: bool = True) -> Run:
    """The run of a file, a folder or an archive. An archive inside another is not unpacked."""
    with located(source.shown):
        is_folder = source.path.is_dir()
        is_whole = is_folder and is_one_log(source.path)
        is_packed = not is_folder and is_archive(source.path)
    if is_whole:
        return logs.read_whole_folder(source, options)
    if is_folder:
        return _FolderReading(source, options, unpacks).run()
    if not is_packed:
        return logs.read_file(source, options)
    if not unpacks:
        cause = "an archive inside an archive is not opened. Unpack the outer one first."
        raise RewardError(cause, code="unsupported", place=source.shown)
    return read_archive(source, lambda unpacked: read_path(unpacked, options, unpacks=False))


class _Opened(NamedTuple):
    """One log of a folder."""

    paths: list[Path]  # its file or folder, or the files that were joined
    run: Run
    depth: int
    reader: Reader | None = None  # if it is known to have one, whose companions it may have read

    @property
    def path(self) -> Path:
        return Path(os.path.commonpath(self.paths))

    @property
    def has_reward(self) -> bool:
        return self.run.own_spec is not None or "reward" in self.run.columns


class _FolderReading:
    """The reading of one folder: what has opened so far, and what has not and why."""

    def __init__(self, source: Source, options: Options, unpacks: bool) -> None:
        self.source, self.folder, self.options, self.unpacks = source, source.path, options, unpacks
        with located(source.shown):
            self.contents = contents_of(self.folder)
        self.opened: list[_Opened] = []
        self.failures: list[tuple[list[Path], RewardError]] = []
        self.strays: dict[Path, Source] = {}
        self.left_out: defaultdict[str, list[Path]] = defaultdict(list)  # by reason
        self.depth = 0

    def run(self) -> Run:
        for depth, level in enumerate(self.contents.levels):
            self.depth = depth
            self._read_level(level)
        if self.opened or not self.unpacks:
            self.left_out[_ARCHIVE] += self.contents.archives
        else:
            self._read_archives()
        if not self.opened:
            self._read_strays()
        if not self.opened:
            raise self.failures[0][1] if self.failures else self._no_log()
        self._keep_one_kind()
        self._keep_one_format()
        self._keep_steps_or_episodes()
        run = self._combined()
        matches = [note for note in run.coded_notes if note.code == MATCH]
        notes = [*matches, *self._left_out_notes(), *(note for note in run.coded_notes if note.code != MATCH)]
        if len(self.opened) > 1 and "parts" not in self.options and all(map(_is_possible_part, self.opened)):
            notes.append(SEPARATE)
        return run.with_notes(notes) if len(notes) > len(run.coded_notes) else run

    # Reading

    def _read_level(self, level: Level) -> None:
        for folder in level.folders:
            with self._reading([folder]):
                self._add([folder], logs.read_whole_folder(self._source([folder]), self.options))
        by_reader: defaultdict[str, list[Path]] = defaultdict(list)
        for file, reader in level.files.items():
            by_reader[reader.name if reader else ""].append(file)
        for reader in readers("file"):
            files = by_reader[reader.name]
            for log in _joined_logs(files) if reader.joins_files else [[file] for file in files]:
                with self._reading(log):
                    self._add(log, logs.read_with(reader, self._source(log), self.options), reader)
        if tables := by_reader[""]:
            self._read_tables(tables)

    def _read_tables(self, files: list[Path]) -> None:
        """Stray JSON goes first, or it would keep a large log from being read in parts."""
        tables: dict[Path, Source] = {}
        if len(self.contents.logs) > 1:
            tables = self._tables([file for file in files if file.suffix.lower() == ".json"])
            self.strays |= {file: table for file, table in tables.items() if is_stray(table, self.options)}
            json_logs = tables.keys() - self.strays
            files = [file for file in files if file.suffix.lower() != ".json" or file in json_logs]
        if not files:
            return
        with self._reading(files):
            together = self._source(files)
            shown = together.shown if len(files) == 1 else self.source.shown
            if run := read_any_parts(together, self.options, shown):
                self._add(files, run)
                return
            tables |= self._tables([file for file in files if file not in tables])
            self._read_each({file: tables[file] for file in files if file in tables})

    def _tables(self, files: list[Path]) -> dict[Path, Source]:
        tables = {}
        for file in files:
            with self._reading([file]):
                tables[file] = logs.with_table(replace(self._source([file]), name=file.name), self.options)
        return tables

    def _read_each(self, tables: dict[Path, Source]) -> None:
        """Each table as a log, but for those that a reader joins."""
        for reader in readers("table"):
            if not reader.joins_files:
                continue
            for log in _joined_logs([file for file, table in tables.items() if reader.matches(table)]):
                joined = [tables.pop(file) for file in log]
                with self._reading(log):
                    self._add(log, logs.read_joined(joined, self.options, self.source.name, self.source.shown), reader)
        for file, table in tables.items():
            with self._reading([file]):
                self._add([file], logs.read_table(table, self.options))

    def _read_archives(self) -> None:
        for archive in self.contents.archives:
            with self._reading([archive]):
                self._add([archive], read_path(replace(self._source([archive]), name=archive.name), self.options))

    def _read_strays(self) -> None:
        """They are all that there is, so they are read after all, or say why they are no logs."""
        if not self.failures:
            strays, self.strays = self.strays, {}
            self._read_each(strays)

    def _source(self, paths: list[Path]) -> Source:
        files = {path: legible(str(Path(self.source.shown, path.relative_to(self.folder)))) for path in paths}
        return replace(self.source, files=files)

    def _add(self, paths: list[Path], run: Run, reader: Reader | None = None) -> None:
        self.opened.append(_Opened(paths, run, self.depth, reader))

    @contextmanager
    def _reading(self, paths: list[Path]) -> Iterator[None]:
        """A failure is only noted if the paths hold nothing to score, or lie deeper than a log that has opened."""
        try:
            yield
        except RewardError as error:
            is_extra = any(log.depth < self.depth and log.has_reward for log in self.opened)
            if error.code == "model-not-run" or not (is_extra or error.code == "missing-data"):
                raise
            self.failures.append((paths, error))

    def _no_log(self) -> RewardError:
        cause = "this folder holds no run, and no log that can be read."
        if names := short_names([*self.contents.others, *self.contents.unsearched], self.folder, ()):
            cause += f" It holds {listed(names, _MOST_NAMED)}."
        if self.contents.archives:
            cause += " An archive inside an archive is not opened."
        return RewardError(cause, code="missing-data", place=self.source.shown)

    # Making one run of it all

    def _keep_one_kind(self) -> None:
        """The commonest kind among the nearest logs, curves last. Among the folder's own files, the user chooses."""
        if any(log.has_reward for log in self.opened):
            self._leave_out([log for log in self.opened if not log.has_reward], _NO_REWARD)
        nearest = [log for log in self.opened if log.depth == self.opened[0].depth]
        joined = [log for log in nearest if log.reader and log.reader.joins_files]
        episodes = [log for log in nearest if log.run.row_kind != "iteration"]
        ((kind, _),) = Counter(kind_of(log.run) for log in joined or episodes or nearest).most_common(1)
        others = [log for log in self.opened if kind_of(log.run) != kind]
        self._leave_out([log for log in others if joined or log.depth], _OTHER_KIND)

    def _keep_one_format(self) -> None:
        """Of log.csv and log.parquet with the same returns, the first."""
        by_stem: defaultdict[str, list[_Opened]] = defaultdict(list)
        copies = []
        for log in self.opened:
            namesakes = by_stem[log.path.name.partition(".")[0]]
            if any(other.path.name != log.path.name and _pay_alike(other.run, log.run) for other in namesakes):
                copies.append(log)
            elif log.path.is_file() and log.run.own_spec is not None:
                namesakes.append(log)
        self._leave_out(copies, "as a copy in another format")

    def _keep_steps_or_episodes(self) -> None:
        """A table of episodes beside steps would count them twice. Steps in its subfolders win if they are as many."""
        of_steps = [log for log in self.opened if log.run.row_kind == "step"]
        summaries, excerpts = [], []
        for table in (log for log in self.opened if log.run.row_kind == "episode" and log.path.is_file()):
            alike = [log for log in of_steps if kind_of(log.run) == kind_of(table.run)]
            below = [log for log in alike if log.depth > table.depth and table.path.parent in log.path.parents]
            beside = [log for log in alike if log.path.is_file() and log.path.parent in table.path.parents]
            if (
                _may_sum_up(table.run, [log.run for log in beside])
                or sum(log.run.layout.count for log in below) >= table.run.layout.count
            ):
                summaries.append(table)
            else:
                excerpts += below
        self._leave_out(summaries, "as a table of whole episodes beside a log of their steps")
        self._leave_out(excerpts, "as steps of fewer episodes than the table above them has")

    def _leave_out(self, unwanted: list[_Opened], reason: str) -> None:
        paths = [path for log in unwanted for path in log.paths]
        self.left_out[reason] += paths
        self.opened = [log for log in self.opened if log.paths[0] not in paths]

    def _combined(self) -> Run:
        """All the logs, or else the nearest."""
        try:
            return self._as_one()
        except RewardError as error:
            deeper = [log for log in self.opened if log.depth > self.opened[0].depth]
            if not deeper:
                raise
            self._leave_out(deeper, f"as they can't join the rest ({error.cause.rstrip('.')})")
        return self._as_one()

    def _as_one(self) -> Run:
        ordered = sorted(self.opened, key=lambda log: (log.depth, natural_order(log.path)))
        paths = Counter(log.path for log in ordered)
        runs = {log.path if paths[log.path] == 1 else log.paths[0]: log.run for log in ordered}
        with located(self.source.shown):
            if len(runs) == 1 or all(run.in_memory for run in runs.values()):
                return as_one_run(runs, self.source.name)
            if any(parent in runs for path in runs for parent in path.parents):
                raise RewardError("the other logs are too large to be held in memory.", code="too-large")
            return compared_on_disk(runs, self.options, self.source.name, self.source.cluster)

    def _left_out_notes(self) -> list[Note]:
        companions = {name for log in self.opened if log.reader for name in log.reader.companions}
        read_beside = [path for path in self.contents.others if path.name in companions]
        others = [path for path in self.contents.others if path.name not in companions]
        reasons = {_NO_LOG: [*others, *self.strays], **self.left_out, _UNSEARCHED: self.contents.unsearched}
        reasons["as other output of the trainer"] = [
            path for path in self.contents.beside if not any((path / name).is_file() for name in companions)
        ]
        reasons["as unreadable"] = [path for paths, _ in self.failures[_MOST_FAILURES:] for path in paths]

        not_others = [*read_beside, *self.contents.beside, *(set(self.contents.logs) - self.strays.keys())]
        sentences = []
        for reason, paths in reasons.items():
            if names := short_names(paths, self.folder, not_others if reason == _NO_LOG else paths):
                sentences.append(f"Left out, {reason}: {listed(names, _MOST_NAMED)}.")
        for paths, error in self.failures[:_MOST_FAILURES]:
            names = [path.relative_to(self.folder).as_posix() for path in paths]
            sentences.append(f"Left out {listed(names, _MOST_NAMED)}: {error.cause.rstrip('.')}.")
        code = FILE_UNCHECKED if self._lacks_an_upload() else "files-left-out"
        return [Note(code, legible(" ".join(sentences)))] if sentences else []

    def _lacks_an_upload(self) -> bool:
        """Whether a file that the user picked is left out for having no reward, or for being unreadable."""
        lacking = [*self.left_out.get(_NO_REWARD, []), *(path for paths, _ in self.failures for path in paths)]
        return self.source.boundary is not None and any(path.parent == self.folder for path in lacking)


def _joined_logs(files: Collection[Path]) -> list[list[Path]]:
    """The files that a reader joins, by log: a folder's are one, unless the trainer gave each step a folder."""
    by_folder: defaultdict[Path, list[Path]] = defaultdict(list)
    for file in files:
        by_folder[Path(*(part for part in file.parent.parts if not _STEP_FOLDER.fullmatch(part)))].append(file)
    return list(by_folder.values())


def _pay_alike(one: Run, other: Run) -> bool:
    """Whether they have as many rows and the same returns, to the single precision that a format may keep."""
    if other.own_spec is None or (len(one.store), one.layout.count) != (len(other.store), other.layout.count):
        return False
    return bool(np.allclose(score(one).returns, score(other).returns, rtol=1e-5, atol=1e-6))


def _may_sum_up(table: Run, of_steps: list[Run]) -> bool:
    """Whether a table of episodes has as many as the step logs, or the returns of most of one log's episodes."""
    if not of_steps:
        return False
    if table.layout.count in (sum(run.layout.count for run in of_steps), *(run.layout.count for run in of_steps)):
        return True
    if table.own_spec is None:
        return False
    listed_returns = score(table).returns.round(1)
    scored = (score(run).returns.round(1) for run in of_steps if run.own_spec is not None)
    return any(returns.isin(listed_returns).mean() > 0.5 for returns in scored)


def _is_possible_part(log: _Opened) -> bool:
    return log.reader is None and log.path.is_file() and could_be_part(log.path)
