"""Which files a path stands for, and what kind each is, by its content."""

import os
import re
from pathlib import Path

from rewards.core.domains import domains
from rewards.core.errors import RewardError, did_you_mean, located
from rewards.core.files import APP_ROOT
from rewards.core.run import storage

MAX_FILES = 10_000
_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".npz", ".gz", ".hdf5", ".h5")
_COMPANIONS = ("trainer_state.json", "metadata.json", "namespace_metadata.json")
_SUBFOLDERS = ("replays", "completions")
_REPLAY_START = re.compile(
    r'(?s)\W*\{(?=.*"(frames|step_logs|actions)"\s*:)(?=.*"(schema_version|frame_count|agent_0)"\s*:)'
)


def samples() -> dict[str, Path]:
    return {name: path for name in domains() if storage.is_run(path := APP_ROOT / "sample_runs" / name)}


def locate(source: str | os.PathLike[str]) -> Path:
    """The file or folder that `source` means. A run or file of the user's outranks a sample."""
    name = os.fspath(source)
    with located(name):
        path = Path(name).expanduser()
        if name in samples() and not path.is_file() and not storage.is_run(path):
            return samples()[name]
        if not name or not path.exists():
            nearby = [it.name for it in path.parent.glob("*")] if path.parent.is_dir() else []
            hint = did_you_mean(path.name, [*samples(), *nearby])
            raise RewardError(f"there is no such file, folder or sample.{hint}")
        return path.parent if path.name in (storage.MANIFEST, storage.STEPS) and storage.is_run(path.parent) else path


def kind_of(path: Path) -> str:
    """One of "replay", "hdf5", "events" and "table"."""
    from rewards.io.tables.sheet import read_text  # with the readers, which a stored run does without

    with path.open("rb") as file:
        start = file.read(64)
    if start.startswith(b"\x89HDF"):
        return "hdf5"
    if b"brain.Event" in start:
        return "events"
    try:
        return "replay" if ".replay." in path.name or _REPLAY_START.match(read_text(path, 4096)) else "table"
    except RewardError:
        return "table"  # its reader will say what is wrong


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def files_in(path: Path) -> list[Path]:
    """A file itself, or a folder's logs in natural order, from the nearest level that has any."""
    if not path.is_dir():
        return [path]
    for folder in (path / name for name in _SUBFOLDERS):
        if folder.is_dir():
            return files_in(folder)
    for depth in range(4):
        found = [it for it in path.glob("[!.]*/" * depth + "[!.]*") if it.is_file() and it.name not in _COMPANIONS]
        if len(found) > MAX_FILES:
            raise RewardError(f"it has over {MAX_FILES:,} files. Name a smaller folder.")
        logs = [it for it in found if it.suffix.lower() in _SUFFIXES or kind_of(it) != "table"]
        logs.sort(key=_natural)
        if logs:
            return [it for it in logs if kind_of(it) == "replay"] or logs
    raise RewardError("this folder holds no run, and no log that can be read.")


def trainer_state_near(file: Path) -> Path | None:
    """The trainer_state.json that goes with a file of completions: beside it, above it, or in the last checkpoint."""
    folder = file.resolve().parent
    checkpoints = sorted(folder.parent.glob("checkpoint-*"), key=_natural, reverse=True)
    states = (place / "trainer_state.json" for place in (folder, folder.parent, *checkpoints))
    return next((it for it in states if it.is_file()), None)


def _natural(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(path))]
