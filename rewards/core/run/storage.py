"""A run on disk: a folder with `run.json` and `steps.parquet`, and if it has them `spec.toml` and `frames.parquet`."""

import json
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, ValidationError

from rewards.core.errors import RewardError, located
from rewards.core.files import atomic, decode_as, refuse_existing
from rewards.core.notes import CAVEAT, MATCH, REMARK, Note
from rewards.core.run.parquet import read_parquet
from rewards.core.run.training import TrainingCurves
from rewards.core.spec.spec import Spec, spec_bytes

FORMAT = 1
ROW_GROUP = 2**19  # a replay of a large run reads one
_ARRAY_BYTES = 2**27  # in a row group
MANIFEST = "run.json"
STEPS = "steps.parquet"
SPEC = "spec.toml"
FRAMES = "frames.parquet"
_ITERATIONS = "curves"  # stands in place of the domain when the rows are training iterations

# How the notes that code acts on are worded in files without `note_codes`. Those files don't change, so nor do these.
_UNCODED_MATCHES = ("The run's own spec reproduces", "The run's own spec misses", "No set of columns adds up to the")
_UNCODED_CAVEATS = ("no evidence of who", "model-written")


class _Details(BaseModel):
    """What `run.json` holds besides its format."""

    labels: list[str] = []
    outcomes: list[str] = []
    domain: str | None = None
    origin: str = ""
    notes: list[str] = []
    note_codes: list[str] = []  # one for each note. Older files have none
    env_id: str | None = None
    env_arguments: dict[str, Any] = {}
    training: TrainingCurves | None = None  # of a run of training iterations


def is_run(folder: Path) -> bool:
    """Whether `folder` holds a stored run, sound or not."""
    return (folder / MANIFEST).is_file()


def check_destination(folder: Path, *, overwrite: bool) -> None:
    """Raise if writing a run to `folder` would lose something that the user did not offer up."""
    with located(str(folder)):
        for parent in folder.parents:
            if parent.is_file():
                raise RewardError(f"'{parent}' is a file, not a folder.", code="file-system")
        if not overwrite or not is_run(folder):
            if overwrite and folder.exists() and (folder.is_file() or any(folder.iterdir())):
                raise RewardError("it exists and is not a run, so it is not replaced.", code="already-exists")
            refuse_existing(folder)
            return
        for path in folder.iterdir():
            if path.name not in (MANIFEST, STEPS, SPEC, FRAMES):
                raise RewardError(f"it also holds '{path.name}', so it is not replaced.", code="already-exists")


def write(
    folder: Path, steps: Iterator[pa.Table], spec: str | None, details: Mapping[str, Any], *, overwrite: bool
) -> None:
    """Store a run, whole or not at all. `spec` is TOML text, and `details` are the keywords of `Run`."""
    check_destination(folder, overwrite=overwrite)
    with atomic(folder, overwrite=overwrite) as scratch:
        scratch.mkdir()
        _write_steps(scratch / STEPS, steps)
        if details["frames"]:
            _write_frames(scratch / FRAMES, details["frames"])
        stored = _as_stored(details).model_dump()
        for key in ("note_codes", "training", "env_id", "env_arguments"):
            if not stored[key]:
                del stored[key]
        manifest = json.dumps({"format": FORMAT, **stored}, indent=2, ensure_ascii=False)
        (scratch / MANIFEST).write_text(manifest + "\n", encoding="utf-8")
        if spec is not None:
            (scratch / SPEC).write_text(spec, encoding="utf-8")


def _write_steps(path: Path, steps: Iterator[pa.Table]) -> None:
    first = next(steps).replace_schema_metadata()
    # A dictionary would cost a column of measurements more time than it saves space.
    coded = [field.name for field in first.schema if len(first) < 100_000 or not pa.types.is_floating(field.type)]
    with pq.ParquetWriter(path, first.schema, compression="zstd", use_dictionary=coded) as writer:
        for table in chain([first], steps):
            writer.write_table(table, rows_per_group(table))


def rows_per_group(table: pa.Table) -> int:
    """`ROW_GROUP`, or fewer where arrays make the rows wide."""
    in_arrays = sum(column.nbytes for column in table.columns if pa.types.is_nested(column.type))
    return min(ROW_GROUP, _ARRAY_BYTES * len(table) // in_arrays + 1) if in_arrays else ROW_GROUP


def _write_frames(path: Path, frames: Mapping[str, str]) -> None:
    table = pa.table({"episode": list(frames), "json": pa.array(frames.values(), pa.large_string())})
    # A row group for each episode, so that a replay reads only its own.
    options = {"row_group_size": 1, "write_statistics": False, "use_dictionary": False}
    pq.write_table(table, path, compression="zstd", compression_level=15, **options)


def read_details(folder: Path, shown: str) -> tuple[Spec | None, dict[str, Any]]:
    """What a stored run holds beside its steps: its spec, and keywords for `Run`. Messages call the folder `shown`."""
    with located(str(Path(shown, MANIFEST))):
        details = _read_manifest((folder / MANIFEST).read_bytes())
    if (folder / FRAMES).exists():
        details["frames"] = _StoredFrames(folder / FRAMES, str(Path(shown, FRAMES)))
    return _read_spec(folder / SPEC, str(Path(shown, SPEC))), details


def _read_spec(path: Path, shown: str) -> Spec | None:
    """We wrote it in UTF-8. Detecting that would add a tenth to a command's start-up."""
    if not path.exists():
        return None
    with located(shown):
        text = decode_as(spec_bytes(path), "utf-8-sig")
    return Spec.parse(text, shown)


class _StoredFrames(Mapping[str, str]):
    """Each episode's frames, read from the file when they are asked for."""

    def __init__(self, path: Path, shown: str) -> None:
        self._path, self._shown = path.resolve(), shown
        with located(shown):
            episodes = read_parquet(path, ["episode"])["episode"].to_pylist()
        self._row_groups = {episode: group for group, episode in enumerate(episodes)}

    def __getitem__(self, episode: str) -> str:
        with located(self._shown):
            return str(read_parquet(self._path, ["json"], self._row_groups[episode])["json"][0].as_py())

    def __iter__(self) -> Iterator[str]:
        return iter(self._row_groups)

    def __len__(self) -> int:
        return len(self._row_groups)


def _as_stored(details: Mapping[str, Any]) -> _Details:
    """The arguments of `Run` as the manifest holds them."""
    return _Details(
        labels=details["labels"],
        outcomes=details["outcomes"],
        domain=_ITERATIONS if details["iterations"] else details["domain"],
        origin=details["origin"],
        notes=[note.text for note in details["notes"]],
        training=details["training"],
        env_id=details["env_id"],
        env_arguments=details["env_arguments"],
        note_codes=[note.code for note in details["notes"]],
    )


def _as_arguments(stored: _Details) -> dict[str, Any]:
    """The reverse of `_as_stored`."""
    codes = stored.note_codes
    if len(codes) != len(stored.notes):
        codes = [_code_of_uncoded(text) for text in stored.notes]
    iterations = stored.domain == _ITERATIONS
    return {
        "labels": stored.labels,
        "outcomes": stored.outcomes,
        "domain": None if iterations else stored.domain,
        "origin": stored.origin,
        "notes": [Note(code, text) for code, text in zip(codes, stored.notes, strict=True)],
        "iterations": iterations,
        "training": stored.training,
        "env_id": stored.env_id,
        "env_arguments": stored.env_arguments,
    }


def _code_of_uncoded(text: str) -> str:
    if text.startswith(_UNCODED_MATCHES):
        return MATCH
    return CAVEAT if any(phrase in text for phrase in _UNCODED_CAVEATS) else REMARK


def _read_manifest(data: bytes) -> dict[str, Any]:
    try:
        manifest = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise RewardError(f"the file is cut short or damaged ({error}).", code="unreadable") from None
    version = manifest.get("format") if isinstance(manifest, dict) else None
    if not isinstance(version, int) or version < 1:
        raise RewardError("it has no format version, so this is not a Reward Desk run.", code="unreadable")
    if version > FORMAT:
        raise RewardError(
            f"this run is in format {version}, and this version reads up to {FORMAT}. Upgrade Reward Desk.",
            code="newer-format",
        )
    try:
        return _as_arguments(_Details.model_validate(manifest))
    except ValidationError as error:
        fault = error.errors()[0]
        raise RewardError(f"'{fault['loc'][0]}' is damaged: {fault['msg']}.", code="unreadable") from None
