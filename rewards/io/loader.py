"""Open whatever a path or a sample's name points to."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from rewards.core import storage
from rewards.core.errors import RewardError, listed, located, suggest
from rewards.core.files import APP_ROOT
from rewards.core.run import Run
from rewards.domains import DOMAINS
from rewards.io.options import Options, checked
from rewards.io.step_table import read_step_table
from rewards.io.tables import Sheet, read_sheet, read_text, sheet_of
from rewards.io.text_table import is_measured, is_unmeasured, read_measured
from rewards.io.trade_list import is_trade_list, read_trade_list

_LOG_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".gz")
_REPLAY_START = re.compile(
    r'(?s)\W*\{(?=.*"(frames|step_logs|actions)"\s*:)(?=.*"(schema_version|frame_count|agent_0)"\s*:)'
)


def samples() -> dict[str, Path]:
    return {name: path for name in DOMAINS if storage.is_run(path := APP_ROOT / "sample_runs" / name)}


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
        if not path.is_dir() or storage.is_run(path) or replay_files(path):
            return path
        logs = [it for it in sorted(path.iterdir()) if it.suffix.lower() in _LOG_SUFFIXES and it.name[0] != "."]
        if not logs:
            raise RewardError("this folder holds no run, and no CSV, JSON or Parquet file.")
        if len(logs) > 1:
            raise RewardError(f"this folder holds several files: {listed(it.name for it in logs)}. Name one.")
        return logs[0]


def replay_files(path: Path) -> list[Path]:
    """The RLRLGym replays that `path` is, holds, or holds in its `replays` folder."""
    folder = path / "replays" if (path / "replays").is_dir() else path
    files = sorted(it for it in folder.glob("[!.]*") if it.is_file()) if folder.is_dir() else [path]
    with located(str(path)):
        return [it for it in files if ".replay." in it.name or _REPLAY_START.match(_start(it))]


def _start(path: Path) -> str:
    try:
        return read_text(path, 4096)
    except RewardError:
        return ""  # the reader that gets it will say what is wrong


def load(source: str | os.PathLike[str] | pd.DataFrame, read: Mapping[str, object] | None = None) -> Run:
    """Open a run, a sample by name, a trade list, a per-step table (a DataFrame will do) or RLRLGym replays.

    `read` settles what a reader can't work out, as `--read` does: `{"capital": 25_000}`.
    """
    if isinstance(source, pd.DataFrame):
        with located("the table"):
            return _read(sheet_of(source), checked(read or {}), "the table")
    path = locate(source)
    return open_path(path, read or {}, str(path))


def open_path(path: Path, read: Mapping[str, object], shown: str) -> Run:
    """`load` for a located path, which messages call `shown`."""
    options = checked(read)
    if storage.is_run(path):
        steps, spec, details = storage.read(path)
        details["notes"] += ["Reader settings don't apply to a stored run, and were not used."] * bool(options)
        with located(shown):
            return Run(steps, spec, name=path.resolve().name, **details)
    if replays := replay_files(path):
        from rewards.io.rlrlgym import read_replays

        return read_replays({it: shown if it == path else str(it) for it in replays}, path.resolve().name)
    with located(shown):
        return _read(read_sheet(path, options), options, path.name)


def _read(sheet: Sheet, options: Options, name: str) -> Run:
    if is_measured(sheet):
        return read_measured(sheet, options, name)
    if is_unmeasured(sheet) and "reward" not in options:
        raise RewardError(
            "these texts are not measured yet. Use “Measure texts” on the Runs page, or: rewards measure FILE -o DIR"
        )
    return (read_trade_list if is_trade_list(sheet, options) else read_step_table)(sheet, options, name)
