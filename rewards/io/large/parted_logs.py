"""Tell whether some files are parts of one log, or of several, and open them without reading them whole."""

from collections.abc import Iterator
from pathlib import Path

from rewards.core.errors import RewardError, listed, located
from rewards.core.run import storage
from rewards.core.run.layout import RepeatedStep
from rewards.core.run.parts.workers import Cluster
from rewards.core.run.run import Run
from rewards.core.scoring.reconcile import reconciled
from rewards.domains.text.reader import is_measured, is_unmeasured
from rewards.domains.trading.trade_list import is_trade_list
from rewards.io.combine import file_labels
from rewards.io.large.parts import Files, NeedsMemory
from rewards.io.large.text_file import converted, head_of_large
from rewards.io.options import Options
from rewards.io.readers import completions
from rewards.io.readers.monitor import is_monitor
from rewards.io.sources import files_in, is_parquet
from rewards.io.tables.sheet import Sheet

SEPARATE = "Each file is read as a log of its own. If they are parts of one: --read parts=yes."


def read_parts(files: dict[Path, str], options: Options, name: str, shown: str, cluster: Cluster | None) -> Run | None:
    """A step table in several parts, or too large to read whole. None for any other log."""
    try:
        if all(map(is_parquet, files)):
            return _parquet(files, options, name, cluster)
        path, *others = files
        head = None if others or cluster else head_of_large(path, options)
        if head is None or not _is_step_table(head, options):
            return None
        return Files(dict.fromkeys(converted(path, options), files[path])).run(head, options, name, None)
    except (RewardError, OSError) as error:
        if str(error).startswith((shown, *files.values())):
            raise
        with located(shown):
            raise


def _parquet(files: dict[Path, str], options: Options, name: str, cluster: Cluster | None) -> Run | None:
    whole = Files(files)
    on_disk = cluster or whole.is_large
    if not whole.rows or not (on_disk or len(files) > 1) or not _is_step_table(head := whole.head(), options):
        return None
    if len(files) == 1 or options.get("parts") == "yes":
        return whole.run(head, options, name, cluster)
    by_file = file_labels(files)
    for parts, note in _groupings(files, whole) if "parts" not in options else ():
        try:
            if parts.are_one_log(options):
                return _noted(parts.run(head, options, name, cluster), note)
        except NeedsMemory:
            pass
        except RepeatedStep:
            if parts.are_named_parts:
                raise
    try:
        run = Files(files, by_file).run(head, options, name, cluster) if on_disk else None
    except NeedsMemory:
        return None
    return run if run is None or "parts" in options else _noted(run, SEPARATE)


def _groupings(files: dict[Path, str], whole: Files) -> Iterator[tuple[Files, str]]:
    """Ways to read the files other than one by one, the likeliest first."""
    advice = "If each is a log of its own: --read parts=no."
    yield whole, f"The {len(files):,} files are read as parts of one log. {advice}"
    folders = [str(Path(it).parent) for it in file_labels(files)]
    if 1 < len(set(folders)) < len(files):
        yield Files(files, folders), f"The files in each folder are read as parts of one log. {advice}"


def _noted(run: Run, note: str) -> Run:
    return run.with_notes([*run.coded_notes, note])


def compared_on_disk(runs: dict[Path, Run], options: Options, name: str, cluster: Cluster | None) -> Run:
    """Several runs, of which one or more is on disk, as one. The first one's spec serves them all."""
    sources = {path: [path / storage.STEPS] if storage.is_run(path) else files_in(path) for path in runs}
    if others := [str(path) for path, files in sources.items() if not all(map(is_parquet, files))]:
        raise RewardError(
            f"beside a large run, a log must be in Parquet. Convert {listed(others)}: rewards import PATH -o DIR"
        )
    files = {file: str(file) for each in sources.values() for file in each}
    parts = Files(files, [label for label, each in zip(file_labels(runs), sources.values(), strict=True) for _ in each])
    found, first = parts.run(parts.head(), options, name, cluster), next(iter(runs.values()))
    labels = list(dict.fromkeys(["file", *first.labels]))
    run = Run(found.store, labels=labels, outcomes=first.outcomes, name=name, origin=found.origin)
    return reconciled(run, first.own_spec, []) if first.own_spec else run


def _is_step_table(sheet: Sheet, options: Options) -> bool:
    others = completions.is_trl, completions.is_verl, is_measured, is_unmeasured, is_monitor
    return not any(test(sheet) for test in others) and not is_trade_list(sheet, options)
