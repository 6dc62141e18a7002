"""A recording on disk: `recording.json`, a Parquet part for each flush, and any kept frames.

Each part appears atomically, so a recording can be read while it grows. It holds whole episodes, unless they were too
long or too many to be held in memory.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rewards.core.errors import RewardError, counted, located
from rewards.core.notes import Note
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.core.run.storage import SPEC
from rewards.core.spec.spec import Spec
from rewards.io.building import Log, build_run
from rewards.io.env_arguments import repeatable
from rewards.io.large.parts import Files
from rewards.io.options import Options
from rewards.io.reader import Reader, Source
from rewards.io.tables.sheet import Sheet

FORMAT = 1
MANIFEST, PARTS, FRAMES = "recording.json", "parts", "frames"
# The manifest's lists: what the recorder left out, signals that no inferred spec may use, and columns that are labels.
NOTES, NOT_TERMS, LABELS = "notes", "not_terms", "label_columns"
OPEN = "open"  # true until the recorder closes, and then left out
ARGUMENTS = "env_arguments"  # in the manifest: what the environment was made with, beside its weights


def _read(source: Source, options: Options) -> Log:
    """A step table, under the spec that was saved with it if there is one."""
    folder = source.path
    manifest = _manifest(folder)
    paths = sorted((folder / PARTS).glob("[0-9]*.parquet"))
    if not paths:
        raise RewardError("no episode has been recorded yet. Try again in a few seconds.", code="missing-data")
    files = Files({path: path.name for path in paths})
    header = Sheet(files.columns(), manifest, never_terms=tuple(_texts(manifest, NOT_TERMS)))
    logged = {leaf(column) for column in header.table.column_names}
    weights = {f"weight.{term}": str(weight) for term, weight in manifest.get("config", {}).items() if term in logged}
    settled = {"env": "none"} if "step" in header.table.column_names else {}  # its episodes and steps are numbered
    log = files.log(header, {**weights, **settled, **options}, source.name, source.cluster)
    if (folder / SPEC).exists():
        run = build_run(log)  # which checks the user's settings against the columns
        log = Log(Run(run.store, labels=run.labels, outcomes=run.outcomes, name=run.name), Spec.load(folder / SPEC))
    origin = f"Recording: {counted(len(paths), 'part')} so far"
    labels = [name for name in _texts(manifest, LABELS) if name in log.recorded.columns]
    recorded = log.recorded.replace(
        labels=list(dict.fromkeys([*labels, *log.recorded.labels])), frames=_FrameFiles(folder / FRAMES), origin=origin
    )
    if isinstance(env_id := manifest.get("env_id"), str):
        recorded = recorded.replace(env_id=env_id)
    notes = [Note("recorder", text) for text in _texts(manifest, NOTES)]
    if isinstance(given := manifest.get(ARGUMENTS), dict) and (arguments := repeatable(given)):
        written = ", ".join(name if it is None else f"{name}={json.dumps(it)}" for name, it in arguments.items())
        notes.append(Note("env-arguments", f"The environment was made with {written}."))
        recorded = recorded.replace(env_arguments=arguments)
    return replace(log, recorded=recorded, closing_notes=[*log.closing_notes, *notes])


def is_open(path: Path) -> bool | None:
    """Whether a recorder has yet to close the recording at `path`. None if there is no recording."""
    if not (path / MANIFEST).is_file():
        return None
    with suppress(RewardError, OSError):
        return _manifest(path).get(OPEN) is True
    return False


def _texts(manifest: Mapping[str, Any], key: str) -> list[str]:
    entries = manifest.get(key)
    return [entry for entry in entries if isinstance(entry, str)] if isinstance(entries, list) else []


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        version = int(manifest["format"])
    except (ValueError, KeyError, TypeError):
        raise RewardError(f"{MANIFEST} is cut short or damaged.", code="unreadable") from None
    if version > FORMAT:
        raise RewardError(
            f"this recording is in format {version}, and this version reads up to {FORMAT}. Upgrade Reward Desk.",
            code="newer-format",
        )
    return manifest


class _FrameFiles(Mapping[str, str]):
    """Each filmed episode's frames, read when they are asked for."""

    def __init__(self, folder: Path) -> None:
        self.files = {path.stem: path.resolve() for path in folder.glob("[0-9]*.json")}

    def __getitem__(self, episode: str) -> str:
        with located(str(self.files[episode])):
            return self.files[episode].read_text(encoding="utf-8")

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)


RECORDING = Reader(
    "recording",
    lambda source: (source.path / MANIFEST).is_file(),
    _read,
    scope="folder",
    about="A folder that `rewards.Recorder` wrote",
)
