"""Which file or folder a name stands for: one of the user's, or a sample."""

import os
from pathlib import Path

from rewards.core.domains import domains
from rewards.core.errors import RewardError, did_you_mean, located
from rewards.core.files import APP_ROOT
from rewards.core.run import storage


def samples() -> dict[str, Path]:
    """The folder of each domain's sample run, by the domain's name."""
    folders = {name: APP_ROOT / "sample_runs" / name for name in domains()}
    return {name: folder for name, folder in folders.items() if storage.is_run(folder)}


def locate(source: str | os.PathLike[str]) -> Path:
    """The file or folder that `source` means. A run or file of the user's outranks a sample."""
    name = os.fspath(source)
    with located(name):
        path = Path(name).expanduser()
        if name in samples() and not path.is_file() and not storage.is_run(path):
            return samples()[name]
        if not name or not path.exists():
            nearby = [sibling.name for sibling in path.parent.glob("*")] if path.parent.is_dir() else []
            hint = did_you_mean(path.name, [*samples(), *nearby])
            raise RewardError(f"there is no such file, folder or sample.{hint}", code="not-found")
        if path.name in (storage.MANIFEST, storage.STEPS) and storage.is_run(path.parent):
            return path.parent
        return path
