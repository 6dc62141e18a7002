"""A recording on disk: `recording.json`, a Parquet part for each flush, and any kept frames.

Each part holds whole episodes and appears atomically, so a recording can be read while it grows.
"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rewards.core.errors import RewardError, counted, located
from rewards.core.reconcile import reconciled
from rewards.core.run import GAP, Run, leaf
from rewards.core.spec import Spec
from rewards.core.storage import SPEC, read_parquet
from rewards.io.combine import stacked
from rewards.io.options import Options
from rewards.io.step_table import read_step_table
from rewards.io.tables import Sheet

FORMAT = 1
MANIFEST, PARTS, FRAMES = "recording.json", "parts", "frames"


def is_recording(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def read_recording(folder: Path, options: Options, name: str) -> Run:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version = int(manifest["format"])
    except (ValueError, KeyError, TypeError):
        raise RewardError(f"{MANIFEST} is cut short or damaged.") from None
    if version > FORMAT:
        raise RewardError(
            f"this recording is in format {version}, and this version reads up to {FORMAT}. Upgrade Reward Desk."
        )
    tables = []
    for path in sorted((folder / PARTS).glob("[0-9]*.parquet")):
        with located(path.name):
            tables.append(read_parquet(path))
    if not tables:
        raise RewardError("no episode has been recorded yet. Try again in a few seconds.")
    table = stacked(tables)
    logged = {leaf(it) for it in table.column_names}
    weights = {f"weight.{term}": str(it) for term, it in manifest.get("config", {}).items() if term in logged}
    run = read_step_table(Sheet(table, manifest), {**weights, **options}, name)
    if (folder / SPEC).exists():
        steps = run.steps.drop_columns([GAP] if run.gap is not None else [])
        run = reconciled(Run(steps, labels=run.labels, outcomes=run.outcomes, name=name), Spec.load(folder / SPEC), [])
    elif run.own_spec:
        run = run.with_steps(run.steps, _with_defaults(run))
    run.frames, run.origin = _FrameFiles(folder / FRAMES), f"Recording: {counted(len(tables), 'part')} so far"
    return run


def _with_defaults(run: Run) -> Spec:
    """An environment may leave a key out of `info` on some steps, and the exports must pay 0 there too."""
    signals = run.spec.entries("signals")
    names = {it.get("column", name): name for name, it in signals.items()}
    entries: dict[tuple[str, str], Any] = {}
    for column in run.spec.program.uses:
        if (values := run.numbers(column.name)) is not None and np.isnan(values).any():
            name = names.get(column.name, column.name)
            entries["signals", name] = {**signals.get(name, {}), "default": 0.0}
    return run.spec.with_entries(entries) if entries else run.spec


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
