"""What a trainer's or a tracker's folder holds, told by the names that they give their files."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from rewards.core.errors import RewardError
from rewards.io.folders import MAX_FILES, is_hidden, natural_order
from rewards.io.reader import Source
from rewards.io.readers.curves.files import RLLIB, format_of_curves
from rewards.io.readers.curves.formats import mlflow_store
from rewards.io.readers.curves.table_signs import names_show_curves
from rewards.io.tables.formats import is_table_file, read_sheet

# In order of preference, where one training run wrote its curves in several ways. "other" is any other table.
Kind = Literal[
    "result", "progress", "state", "wandb", "mlflow", "events", "download", "evaluations", "monitor", "other"
]
_NAMES: dict[Kind, re.Pattern[str]] = {
    "result": re.compile(r"result\.json"),
    "progress": re.compile(r"progress\.(csv|json|txt)"),
    "state": re.compile(r"trainer_state\.json"),
    "wandb": re.compile(r".+\.wandb"),
    "mlflow": re.compile(r"mlflow\.db"),
    "events": re.compile(r"(.*\.)?tfevents\.(?!.*\.(profile-empty|gz|zip|bz2|xz|zst)$).+"),
    "download": re.compile(r"run[-_].*[-_,]tag[-_].+\.(csv|json)"),
    "evaluations": re.compile(r"evaluations\.npz"),
    "monitor": re.compile(r"(.*\.)?monitor\.csv"),
}
_LEVELS = 6  # of subfolders that are searched, the folder itself included
_LARGEST_PEEK = 2**26  # a larger progress file is opened as any table is


def is_training_folder(folder: Path) -> bool:
    """Whether the nearest level that holds any log holds curves. TRL's folder is not one if it has completions."""
    if not folder.is_dir():
        return False
    for level in _levels(folder):
        curves = [path for kind, path in level if kind not in ("monitor", "other")]
        if any((above / "completions").is_dir() for path in curves for above in _from(folder, path)):
            return False
        if any(_holds_curves(kind, path) for kind, path in level):
            return True
        # SB3's events lie below its Monitor files, and settings in JSON lie anywhere.
        if any(kind != "monitor" and path.suffix.lower() != ".json" for kind, path in level):
            return False
    return False


def contents(folder: Path) -> list[tuple[Kind, Path]]:
    """The folder's logs, the nearest first. A run of MLflow's is a folder, and the others are files."""
    return [entry for level in _levels(folder) for entry in level]


def _from(folder: Path, path: Path) -> list[Path]:
    """The folders from `folder` down to the one that holds `path`."""
    return [above for above in path.parents if above.is_relative_to(folder)]


def _holds_curves(kind: Kind, path: Path) -> bool:
    """Anyone may call a file progress.csv or result.json, so its columns have to say so too."""
    if kind == "result":
        return format_of_curves(path) is RLLIB
    if kind == "progress":
        try:
            return path.stat().st_size < _LARGEST_PEEK and names_show_curves(Source(parsed=read_sheet(path, {})))
        except RewardError:
            return False
    return kind not in ("monitor", "other")


def _levels(folder: Path) -> Iterator[list[tuple[Kind, Path]]]:
    """The logs at each depth. Links to folders, such as W&B's latest-run, would give a run twice."""
    folders, logs = [folder], 0
    for _ in range(_LEVELS):
        level: list[tuple[Kind, Path]] = []
        below = []
        for parent in folders:
            if mlflow_store.is_run_folder(parent):
                level.append(("mlflow", parent))
                continue
            with suppress(PermissionError), os.scandir(parent) as entries:
                for entry in entries:
                    if is_hidden(entry.name):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        below.append(Path(entry.path))
                    elif entry.is_file() and (kind := _kind_of(Path(entry.path))):
                        level.append((kind, Path(entry.path)))
        logs += len(level) + len(below)
        if logs > 10 * MAX_FILES:
            raise RewardError(f"it has over {MAX_FILES:,} files. Name a smaller folder.", code="too-large")
        yield sorted(level, key=lambda entry: natural_order(entry[1]))
        folders = below


def _kind_of(file: Path) -> Kind | None:
    named = next((kind for kind, pattern in _NAMES.items() if pattern.fullmatch(file.name)), None)
    return named or ("other" if is_table_file(file) else None)
