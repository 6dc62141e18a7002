"""What a folder holds: its logs, level by level, and all else. What the readers and table formats declare decides it.

Hidden files are passed over. Symbolic links are followed, since only the folder's owner can have made them.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from rewards.core.errors import RewardError
from rewards.core.run import storage
from rewards.io.options import Options
from rewards.io.reader import Reader, Source, reader_of_path, readers
from rewards.io.tables.formats import is_table_file

MAX_FILES = 10_000
MAX_LEVELS = 8  # of subfolders that are searched, the folder itself included
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tbz2", ".txz")


@dataclass
class Level:
    """The logs that are equally deep in a folder."""

    files: dict[Path, Reader | None] = field(default_factory=dict)  # with the reader of each that is no table
    folders: list[Path] = field(default_factory=list)  # read whole, and as deep as the files in them


@dataclass
class FolderContents:
    """Everything in a folder, in natural order."""

    levels: list[Level] = field(default_factory=lambda: [Level()])  # the first is the folder's own
    archives: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)  # files that are no logs, and folders that hold none
    beside: list[Path] = field(default_factory=list)  # logs in a trainer's output, beside its subfolder of logs
    unsearched: list[Path] = field(default_factory=list)  # folders past a limit, or that can't be listed

    @property
    def logs(self) -> list[Path]:
        return [path for level in self.levels for path in (*level.files, *level.folders)]


def contents_of(folder: Path) -> FolderContents:
    """Sort a folder's files by their names and first bytes. Raises if `MAX_FILES` are passed before a log is found."""
    contents = FolderContents()
    seen = {folder.resolve()}
    folders = [folder]
    for depth in range(MAX_LEVELS):
        entries = _entries(folders, contents) if depth else _visible(folder)
        if len(seen) + len(entries) > MAX_FILES + 1:
            if not contents.logs:
                raise RewardError(f"it has over {MAX_FILES:,} files. Name a smaller folder.", code="too-large")
            break
        folders = _add_level(_not_seen(entries, seen), contents)
    contents.unsearched += folders
    _keep_to_subfolders(contents)
    return contents


def files_in(path: Path) -> list[Path]:
    """A file itself, or all of a folder's logs."""
    return contents_of(path).logs if path.is_dir() else [path]


def is_one_log(folder: Path) -> bool:
    """Whether a folder is read whole, as a stored run or by a reader of folders."""
    return storage.is_run(folder) or reader_of_path(folder, "folder") is not None


def is_stray(source: Source, options: Options) -> bool:
    """Whether a table is settings or a summary, saved as JSON beside the logs: no reader vouches for it."""
    if source.path.suffix.lower() != ".json" or options.get("reward") in source.sheet.table.column_names:
        return False
    return not any((reader.vouches_for or reader.matches)(source) for reader in readers("table"))


def has_log_suffix(path: Path) -> bool:
    """Whether a file is taken for a log by its name alone."""
    return is_table_file(path) or any(path.suffix.lower() in reader.suffixes for reader in readers("file"))


def is_hidden(name: str) -> bool:
    """Whether a file or folder of this name is the system's, and not the user's."""
    return name.startswith(".") or name in ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")


def natural_order(path: Path) -> list[str]:
    """A sort key by which step_9 comes before step_10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(path))]


def short_names(paths: Iterable[Path], folder: Path, used: Collection[Path]) -> list[str]:
    """What a note calls these paths in `folder`. A subfolder with nothing `used` in it stands for all that it holds."""
    in_use = {parent for path in used for parent in path.parents}
    names = []
    for path in sorted(paths, key=natural_order):
        parts = path.relative_to(folder).parts
        outermost = next(
            (depth for depth in range(1, len(parts)) if folder.joinpath(*parts[:depth]) not in in_use), len(parts)
        )
        is_folder = outermost < len(parts) or path.is_dir()
        names.append("/".join(parts[:outermost]) + ("/" if is_folder else ""))
    return list(dict.fromkeys(names))


def _visible(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if not is_hidden(path.name)]


def _entries(folders: list[Path], contents: FolderContents) -> list[Path]:
    entries = []
    for folder in list(folders):
        try:
            entries += _visible(folder)
        except OSError:
            folders.remove(folder)
            contents.unsearched.append(folder)
    return entries


def _not_seen(entries: list[Path], seen: set[Path]) -> list[Path]:
    """Without links to what is there anyway, such as `latest`, which would count twice or lead in a circle."""
    new = []
    for path in sorted(entries, key=Path.is_symlink):
        target = path.resolve() if path.exists() else path
        if target not in seen:
            seen.add(target)
            new.append(path)
    return sorted(new, key=natural_order)


def _add_level(entries: list[Path], contents: FolderContents) -> list[Path]:
    """Sort one level's entries into `contents`. Gives the folders that are still to be searched."""
    companions = {name for reader in (*readers("file"), *readers("table")) for name in reader.companions}
    level, below = contents.levels[-1], Level()
    to_search: list[Path] = []
    for path in entries:
        if path.is_dir():
            (below.folders if is_one_log(path) else to_search).append(path)
        elif path.name in companions or not path.is_file():
            contents.others.append(path)
        elif reader := _reader_of_file(path):
            level.files[path] = reader
        elif path.suffix.lower() in _ARCHIVE_SUFFIXES or path.stem.lower().endswith(".tar"):
            contents.archives.append(path)
        elif has_log_suffix(path):
            level.files[path] = None
        else:
            contents.others.append(path)
    contents.levels.append(below)
    return to_search


def _reader_of_file(path: Path) -> Reader | None:
    """A file that can't even be looked at goes by its name. If that is a log's, reading it will say what is wrong."""
    try:
        return reader_of_path(path, "file")
    except (RewardError, OSError):
        return None


def _keep_to_subfolders(contents: FolderContents) -> None:
    """Where a trainer keeps its logs in a subfolder of its output, nothing else in that output joins them."""
    names = {reader.subfolder for reader in (*readers("file"), *readers("table"))}
    kept_in: defaultdict[Path, set[Path]] = defaultdict(set)  # by output folder
    for depth, level in enumerate(contents.levels):
        for file in level.files:
            if depth and file.parent.name in names:
                kept_in[file.parent.parent].add(file.parent)

    def is_beside(path: Path) -> bool:
        output = next((parent for parent in reversed(path.parents) if parent in kept_in), None)
        return output is not None and kept_in[output].isdisjoint(path.parents)

    contents.beside = list(filter(is_beside, contents.logs))
    for level in contents.levels:
        level.files = {file: reader for file, reader in level.files.items() if not is_beside(file)}
        level.folders = [folder for folder in level.folders if not is_beside(folder)]
