"""A recording on disk: `recording.json`, a Parquet part for each flush, and any kept frames.

Each part holds whole episodes and appears atomically, so a recording can be read while it grows.
"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

import pyarrow as pa

from rewards.core.errors import RewardError, counted, located
from rewards.core.reconcile import reconciled
from rewards.core.run import GAP, Run
from rewards.core.spec import Spec
from rewards.core.storage import SPEC, read_parquet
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
    mixed = {it.name for table in tables for it in table.schema if pa.types.is_string(it.type)}
    tables = [
        it.cast(pa.schema(field.with_type(pa.string()) if field.name in mixed else field for field in it.schema))
        for it in tables
    ]
    run = read_step_table(Sheet(pa.concat_tables(tables, promote_options="permissive"), manifest), options, name)
    if (folder / SPEC).exists():
        steps = run.steps.drop_columns([GAP] if run.gap is not None else [])
        run = reconciled(Run(steps, labels=run.labels, outcomes=run.outcomes, name=name), Spec.load(folder / SPEC), [])
    run.frames, run.origin = _FrameFiles(folder / FRAMES), f"Recording: {counted(len(tables), 'part')} so far"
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
