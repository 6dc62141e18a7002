"""Which files of a folder are logs. What the readers and the table formats declare decides it."""

import re
from pathlib import Path

from rewards.core.errors import RewardError
from rewards.io.options import Options
from rewards.io.reader import Source, reader_of_path, readers
from rewards.io.tables.formats import is_table_file

MAX_FILES = 10_000
_LEVELS = 4  # of subfolders that are searched, the folder itself included


def files_in(path: Path) -> list[Path]:
    """A file itself, or a folder's logs in natural order, from the nearest level that has any."""
    if not path.is_dir():
        return [path]
    known = [*readers("file"), *readers("table")]
    for reader in known:
        if reader.subfolder and (path / reader.subfolder).is_dir():
            return files_in(path / reader.subfolder)
    companions = {name for reader in known for name in reader.companions}
    for depth in range(_LEVELS):
        visible = path.glob("[!.]*/" * depth + "[!.]*")
        files = [file for file in visible if file.is_file() and file.name not in companions]
        if len(files) > MAX_FILES:
            raise RewardError(f"it has over {MAX_FILES:,} files. Name a smaller folder.", code="too-large")
        if logs := _logs_among(sorted(files, key=natural_order)):
            return logs
    raise RewardError("this folder holds no run, and no log that can be read.", code="missing-data")


def is_stray(source: Source, options: Options) -> bool:
    """Whether a table is settings or a summary, saved as JSON beside the logs: no reader vouches for it."""
    if source.path.suffix.lower() != ".json" or options.get("reward") in source.sheet.table.column_names:
        return False
    return not any((reader.vouches_for or reader.matches)(source) for reader in readers("table"))


def natural_order(path: Path) -> list[str]:
    """A sort key by which step_9 comes before step_10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(path))]


def _logs_among(files: list[Path]) -> list[Path]:
    """Where a reader joins its files into one log, any others are passed over."""
    suffixes = {suffix for reader in readers("file") for suffix in reader.suffixes}
    logs, joined = [], []
    for file in files:
        reader = reader_of_path(file, "file")
        if reader and reader.joins_files:
            joined.append(file)
        elif reader or file.suffix.lower() in suffixes or is_table_file(file):
            logs.append(file)
    return joined or logs
