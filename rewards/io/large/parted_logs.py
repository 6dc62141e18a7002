"""Tell whether some files are parts of one log, or of several, and open them without reading them whole.

Only a step table can be read in parts: one whose first rows no other reader takes.

Parquet tables are parts of one log, unless they repeat an episode's step, as two checkpoints' logs do. Then each
folder, or else each file, is a log of its own. Files in one folder whose names start with `part` are always parts. A
large run can be compared only with other runs or Parquet files.

A large log gives the episodes, labels, types and notes that it would give in memory, or it is refused. It is read:

- where it lies, if it is Parquet whose episode ids are unique or start again for each policy, seed or environment.
- from a Parquet copy in the cache, if it is one CSV or JSON Lines file in UTF-8 or Windows-1252.
- from a reshaped copy, if it has autoreset rows, no episode ids, appended runs or chat messages.
- whole, with a note, if it is Parquet with printed dicts, or text whose dicts change type or whose encoding is mixed.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rewards.core.errors import RewardError, listed, located
from rewards.core.notes import Note
from rewards.core.run import storage
from rewards.core.run.layout import RepeatedStep
from rewards.core.run.parts.workers import Cluster
from rewards.core.run.run import Run
from rewards.io.building import Log, build_run
from rewards.io.combine import file_labels, notes_on_unchecked, stacked
from rewards.io.folders import files_in
from rewards.io.large.parts import Files
from rewards.io.large.stored import NeedsMemory
from rewards.io.large.text_file import converted, head_of_large
from rewards.io.options import Options
from rewards.io.reader import Source, reader_of_table
from rewards.io.readers.step_table import STEP_TABLE, read_step_table
from rewards.io.tables.file_bytes import MAX_TEXT_BYTES
from rewards.io.tables.formats import is_parquet, read_sheet
from rewards.io.tables.sheet import Sheet

SEPARATE = Note("separate-logs", "Each file is read as a log of its own. If they are parts of one: --read parts=yes.")


def read_parts(files: dict[Path, str], options: Options, name: str, shown: str, cluster: Cluster | None) -> Run | None:
    """The run of a step table that is in several parts, or too large to read whole. None for any other log.

    `files` has what messages call each file, and `shown` what they call them all.
    """
    if len(files) == 1:  # as when it is read whole, even if its folder was named
        name = next(iter(files)).name
    try:
        if all(map(is_parquet, files)):
            log = _parquet_log(files, options, name, cluster)
        else:
            log = _text_log(files, options, name, cluster)
        return build_run(log) if log else None
    except (RewardError, OSError) as error:
        if isinstance(error, RewardError) and error.place in (shown, *files.values()):
            raise
        with located(shown):
            raise


def compared_on_disk(runs: dict[Path, Run], options: Options, name: str, cluster: Cluster | None) -> Run:
    """Several runs, of which one or more is on disk, as one. The first one's spec serves them all."""
    sources = {path: [path / storage.STEPS] if storage.is_run(path) else files_in(path) for path in runs}
    if others := [str(path) for path, files in sources.items() if not all(map(is_parquet, files))]:
        raise RewardError(
            f"beside a large run, a log must be in Parquet. Convert {listed(others)}: rewards import PATH -o DIR",
            code="unsupported",
        )
    shown = {file: str(file) for files in sources.values() for file in files}
    logs = [label for label, files in zip(file_labels(runs), sources.values(), strict=True) for _ in files]
    parts = Files(shown, logs)
    whole = build_run(parts.log(parts.head(), options, name, cluster))
    first = next(iter(runs.values()))
    labels = list(dict.fromkeys(["file", *first.labels]))
    recorded = Run(whole.store, labels=labels, outcomes=first.outcomes, name=name, origin=whole.origin)
    recorded = recorded.with_notes(notes_on_unchecked(dict(zip(file_labels(runs), runs.values(), strict=True))))
    return build_run(Log(recorded, first.own_spec))


def _is_step_table(head: Sheet, options: Options) -> bool:
    return reader_of_table(Source(parsed=head), options) is STEP_TABLE


def _text_log(files: dict[Path, str], options: Options, name: str, cluster: Cluster | None) -> Log | None:
    if len(files) > 1 or cluster:
        return None
    ((path, shown),) = files.items()
    head = head_of_large(path, options)
    if head is None or not _is_step_table(head, options):
        return None
    try:
        parts, head = converted(path, options)
    except NeedsMemory as reason:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise RewardError(f"it can't be read in parts: {reason}.", code="too-large") from None
        return read_step_table(read_sheet(path, options), options, name).with_closing_note(reason.note)
    whole = Files(dict.fromkeys(parts, shown))
    head = replace(head, table=stacked([whole.columns(), whole.head().table]))
    return whole.log(head, options, name, None) if _is_step_table(head, options) else None


def _parquet_log(files: dict[Path, str], options: Options, name: str, cluster: Cluster | None) -> Log | None:
    whole = Files(files)
    on_disk = cluster is not None or whole.is_large
    if not whole.rows or (len(files) == 1 and not on_disk):
        return None
    head = whole.head()
    if not _is_step_table(head, options):
        return None
    if len(files) == 1 or options.get("parts") == "yes":
        return whole.log(head, options, name, cluster)
    if "parts" not in options:
        for parts, note in _groupings(files, whole):
            try:
                if parts.are_one_log(options):
                    return parts.log(head, options, name, cluster).with_closing_note(note)
            except NeedsMemory:
                pass
            except RepeatedStep:
                if parts.are_named_parts:
                    raise
    if not on_disk:
        return None
    try:
        log = Files(files, file_labels(files)).log(head, options, name, cluster)
    except NeedsMemory:
        return None
    return log if "parts" in options else log.with_closing_note(SEPARATE)


def _groupings(files: dict[Path, str], whole: Files) -> Iterator[tuple[Files, Note]]:
    """Ways to read the files other than one by one, the likeliest first."""
    advice = "If each is a log of its own: --read parts=no."
    yield whole, Note("parts-of-one-log", f"The {len(files):,} files are read as parts of one log. {advice}")
    folders = [str(Path(label).parent) for label in file_labels(files)]
    if 1 < len(set(folders)) < len(files):
        note = Note("parts-of-one-log", f"The files in each folder are read as parts of one log. {advice}")
        yield Files(files, folders), note
