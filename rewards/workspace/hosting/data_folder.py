"""Uploads and simulations, kept in the user's data folder as `stored:ID/NAME` so that they survive a reload."""

import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Mapping
from itertools import chain, count
from pathlib import Path

from platformdirs import user_data_path

from rewards.core.errors import RewardError, counted, quoted
from rewards.core.files import HOME_VARIABLE, atomic, inside
from rewards.core.run.run import Run

_STORED = re.compile(r"stored:(?P<folder>[0-9a-f]{20})/(?P<name>[^/\\\0]+)")


def home() -> Path:
    """The user's data folder. Each upload, simulation and story has a folder of its own there."""
    return Path(os.environ.get(HOME_VARIABLE) or user_data_path("reward-desk"))


def workspace_folder(name: str) -> Path:
    """Where the workspace of that name is kept."""
    return home() / "workspaces" / name


def stored_refs() -> list[str]:
    """Everybody's uploads and the runs that the app has made, in no order. Specs are left out."""
    refs = (_stored_ref(path) for path in home().glob("*/[!.]*") if path.suffix != ".toml")
    return list(filter(_STORED.fullmatch, refs))


def stored_path(ref: str) -> Path | None:
    """Where something stored is. None for a sample or a path."""
    stored = _STORED.fullmatch(ref)
    if stored is None:
        return None
    name = stored["name"]
    path = home() / stored["folder"] / name
    if name.startswith(".") or not path.exists():
        raise RewardError(f"{quoted(name)} is not stored on this machine. Upload it again.", code="not-found")
    return path


def stored_id(ref: str) -> str | None:
    """The name of the folder that holds something stored. None for a sample or a path."""
    stored = _STORED.fullmatch(ref)
    return stored["folder"] if stored else None


def store_file(name: str, data: bytes) -> str:
    """Keep one uploaded file, and give its reference."""
    return store_files({name: data})


def store_files(files: Mapping[str, bytes] | Iterable[tuple[str, bytes]], owner: str = "") -> str:
    """Keep an upload, and give its reference. Several files become a folder.

    The same files get the same reference, but each `owner` gets a copy of their own.
    """
    contents: dict[str, bytes] = {}
    for name, data in files.items() if isinstance(files, Mapping) else files:
        contents[_unused_name(safe_name(name), contents)] = data
    if len(contents) == 1:
        return _store(next(iter(contents)), contents, owner, as_folder=False)
    return _store(f"{len(contents)} files", contents, owner, as_folder=True)


def store_folder(files: Mapping[str, bytes], owner: str = "") -> str:
    """Keep an uploaded folder, and give its reference. A file's name is its path, from the folder's own name on."""
    paths = {inside(Path(), name): data for name, data in files.items()}
    tops = {path.parts[0] if len(path.parts) > 1 else "" for path in paths}
    top = tops.pop() if len(tops) == 1 else ""
    contents = {path.relative_to(top).as_posix(): data for path, data in paths.items()}
    return _store(safe_name(top or counted(len(contents), "file")), contents, owner, as_folder=True)


def _store(title: str, contents: Mapping[str, bytes], owner: str, *, as_folder: bool) -> str:
    digest = hashlib.sha256(owner.encode())
    for name, data in contents.items():
        digest.update(name.encode(errors="replace") + hashlib.sha256(data).digest())
    path = home() / digest.hexdigest()[:20] / title
    if not path.exists():
        with atomic(path) as scratch:
            for name, data in contents.items():
                file = scratch / name if as_folder else scratch
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)
    return _stored_ref(path)


def store_run(name: str, run: Run) -> str:
    """Keep a run that the app has made, and give its reference, which is new each time."""
    path = home() / secrets.token_hex(10) / safe_name(name)
    run.save(path)
    return _stored_ref(path)


def discard(ref: str) -> None:
    """Delete the app's copy of an upload."""
    if stored := _STORED.fullmatch(ref):
        shutil.rmtree(home() / stored["folder"], ignore_errors=True)


def safe_name(name: str) -> str:
    """An upload's name as one that any file system takes, that names no other folder, and that is not hidden."""
    return re.sub(r'[\x00-\x1f\ud800-\udfff/\\:*?"<>|]', "_", name)[-100:].lstrip(".") or "upload"


def _unused_name(name: str, taken: Iterable[str]) -> str:
    """Files from different folders may share a name. The mark goes in front, since readers go by how a name ends."""
    lowered = {other.lower() for other in taken}
    marked = (f"({number}) {name}" for number in count(2))
    return next(candidate for candidate in chain([name], marked) if candidate.lower() not in lowered)


def _stored_ref(path: Path) -> str:
    return f"stored:{path.parent.name}/{path.name}"
