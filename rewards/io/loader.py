"""Open whatever a path or a sample's name points to."""

import os
from collections.abc import Mapping
from pathlib import Path

from rewards.core import storage
from rewards.core.errors import RewardError, listed, located, suggest
from rewards.core.files import APP_ROOT
from rewards.core.run import Run
from rewards.io.options import checked
from rewards.io.step_table import read_step_table
from rewards.io.tables import read_sheet
from rewards.io.trade_list import is_trade_list, read_trade_list

_LOG_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet")


def samples() -> dict[str, Path]:
    return {path.name: path for path in sorted((APP_ROOT / "sample_runs").glob("*")) if storage.is_run(path)}


def locate(source: str | os.PathLike[str]) -> Path:
    """The run folder or log file that `source` means. A run or file of the user's outranks a sample."""
    name = os.fspath(source)
    with located(name):
        path = Path(name).expanduser()
        if name in samples() and not path.is_file() and not storage.is_run(path):
            return samples()[name]
        if not name or not path.exists():
            nearby = [it.name for it in path.parent.glob("*")] if path.parent.is_dir() else []
            hint = suggest(path.name, [*samples(), *nearby])
            raise RewardError(f"there is no such file, folder or sample.{hint * ('Did you' in hint)}")
        if path.name in (storage.MANIFEST, storage.STEPS) and (path.parent / storage.STEPS).exists():
            path = path.parent if storage.is_run(path.parent) else path
        if not path.is_dir() or storage.is_run(path):
            return path
        logs = [it for it in sorted(path.iterdir()) if it.suffix.lower() in _LOG_SUFFIXES and it.name[0] != "."]
        if not logs:
            raise RewardError("this folder holds no run, and no CSV, JSON or Parquet file.")
        if len(logs) > 1:
            raise RewardError(f"this folder holds several files: {listed(it.name for it in logs)}. Name one.")
        return logs[0]


def load(source: str | os.PathLike[str], read: Mapping[str, object] | None = None) -> Run:
    """Open a run, a sample by name, a trade list or a per-step table.

    `read` settles what a reader can't work out, as `--read` does: `{"capital": 25_000}`.
    """
    path = locate(source)
    return open_path(path, read or {}, str(path))


def open_path(path: Path, read: Mapping[str, object], shown: str) -> Run:
    """`load` for a located path, which messages call `shown`."""
    options = checked(read)
    if path.is_dir():
        steps, spec, details = storage.read(path)
        with located(shown):
            return Run(steps, spec, name=path.resolve().name, **details)
    with located(shown):
        sheet = read_sheet(path, options)
        reader = read_trade_list if is_trade_list(sheet, options) else read_step_table
        return reader(sheet, options, path.name)
