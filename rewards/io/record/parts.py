"""A recording on disk: `recording.json`, a Parquet part for each flush, and any kept frames.

Each part holds whole episodes and appears atomically, so a recording can be read while it grows.
"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from rewards.core.errors import RewardError, counted, located
from rewards.core.run.columns import leaf
from rewards.core.run.parts.workers import Cluster
from rewards.core.run.run import Run
from rewards.core.run.storage import SPEC
from rewards.core.scoring.reconcile import reconciled
from rewards.core.spec.spec import Spec
from rewards.io.large.parts import Files
from rewards.io.options import Options
from rewards.io.tables.sheet import Sheet

FORMAT = 1
MANIFEST, PARTS, FRAMES = "recording.json", "parts", "frames"


def is_recording(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def read_recording(folder: Path, options: Options, name: str, cluster: Cluster | None) -> Run:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version = int(manifest["format"])
    except (ValueError, KeyError, TypeError):
        raise RewardError(f"{MANIFEST} is cut short or damaged.") from None
    if version > FORMAT:
        raise RewardError(
            f"this recording is in format {version}, and this version reads up to {FORMAT}. Upgrade Reward Desk."
        )
    paths = sorted((folder / PARTS).glob("[0-9]*.parquet"))
    if not paths:
        raise RewardError("no episode has been recorded yet. Try again in a few seconds.")
    files = Files({path: path.name for path in paths})
    logged = {leaf(it) for it in files.columns().column_names}
    weights = {f"weight.{term}": str(it) for term, it in manifest.get("config", {}).items() if term in logged}
    run = files.run(Sheet(files.columns(), manifest), {**weights, **options}, name, cluster)
    if (folder / SPEC).exists():
        run = reconciled(
            Run(run.store, labels=run.labels, outcomes=run.outcomes, name=name), Spec.load(folder / SPEC), []
        )
    run.frames, run.origin = _FrameFiles(folder / FRAMES), f"Recording: {counted(len(paths), 'part')} so far"
    return run


class _FrameFiles(Mapping[str, str]):
    def __init__(self, folder: Path) -> None:
        self.files = {path.stem: path.resolve() for path in folder.glob("[0-9]*.json")}

    def __getitem__(self, episode: str) -> str:
        with located(str(self.files[episode])):
            return self.files[episode].read_text(encoding="utf-8")

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)
