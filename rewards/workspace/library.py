"""The runs and specs that the app can open, each named by a reference that fits in a URL.

A reference is a sample's or preset's name, an absolute path, or `stored:ID/NAME` for an upload or a
simulation, which is kept in the user's data folder so that it survives a reload.
"""

import hashlib
import ipaddress
import json
import os
import re
import secrets
import shutil
import threading
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import streamlit as st
from cachetools import LRUCache, cached
from platformdirs import user_data_path

from rewards.core.domains import domains
from rewards.core.errors import RewardError, quoted
from rewards.core.files import HOME_VARIABLE, atomic
from rewards.core.run.parts.pieces import stamp_of
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec, presets
from rewards.io.loader import open_path
from rewards.io.sources import locate, samples

START_VARIABLE = "REWARD_DESK_START"
_STORED = re.compile(r"stored:([0-9a-f]{20})/([^/\\\0]+)")


@dataclass(frozen=True)
class RunRef:
    ref: str
    read: tuple[tuple[str, str], ...] = ()

    @property
    def title(self) -> str:
        return f"Sample: {domains()[self.ref].title}" if self.ref in domains() else Path(self.ref).name


def home() -> Path:
    return Path(os.environ.get(HOME_VARIABLE) or user_data_path("reward-desk"))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_private() -> bool:
    """Whether only this machine can reach the app. If others can, they may not browse its disk."""
    return is_loopback(st.get_option("server.address") or "")


def ref_for(path: str) -> str:
    found = locate(path)
    return path if found == samples().get(path) else str(found.resolve())


def offered() -> list[RunRef]:
    """The paths named at the start, then the samples."""
    start = json.loads(os.environ.get(START_VARIABLE, "{}"))
    read = tuple(start.get("read", {}).items())
    named = [RunRef(ref, () if ref in samples() else read) for ref in start.get("refs", [])]
    return list(dict.fromkeys([*named, *map(RunRef, samples())]))


def stored_runs() -> list[RunRef]:
    """Earlier uploads and simulations, newest first."""
    paths = [path for path in home().glob("*/*") if path.suffix != ".toml" and not path.name.startswith(".")]
    paths.sort(key=lambda path: -path.stat().st_mtime)
    return [RunRef(ref) for path in paths if _STORED.fullmatch(ref := _stored_ref(path))]


def check_allowed(ref: str) -> None:
    if ref not in [item.ref for item in offered()] and not is_private():
        raise RewardError(
            f"{quoted(ref)} can't be opened: this server is shared, so it opens only the samples, uploads and "
            "the paths named when it was started."
        )


def open_run(ref: RunRef) -> Run:
    """The run, shared by every viewer, and read again if its files have changed."""
    path = samples().get(ref.ref) or _path(ref.ref, locate_log=True)
    return _load(path, ref.read, ref.title if _STORED.fullmatch(ref.ref) else str(path), stamp(ref))


def stamp(ref: RunRef) -> tuple[tuple[int, ...], ...]:
    """Changes when the run's files do. It is empty if they are gone."""
    try:
        path = samples().get(ref.ref) or _path(ref.ref, locate_log=True)
        files = sorted(islice(path.rglob("[!.]*"), 20_000)) if path.is_dir() else [path]
        return tuple(stamp_of(file) for file in files if file.is_file())
    except (RewardError, OSError):
        return ()


def open_spec(ref: str) -> Spec:
    if ref in presets():
        return _preset(ref)
    path = _path(ref, locate_log=False)
    return replace(Spec.load(path), source=path.name)


def store_file(name: str, data: bytes) -> str:
    return store_files({name: data})


def store_files(files: dict[str, bytes]) -> str:
    """Keep an upload; several files become a folder. The same files get the same reference."""
    safe = {
        re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).lstrip(".")[-100:] or "upload": it for name, it in files.items()
    }
    digest = hashlib.sha256(b"".join(name.encode() + hashlib.sha256(it).digest() for name, it in safe.items()))
    path = home() / digest.hexdigest()[:20] / (next(iter(safe)) if len(safe) == 1 else f"{len(safe)} files")
    if not path.exists():
        with atomic(path) as scratch:
            if len(safe) > 1:
                scratch.mkdir()
            for name, data in safe.items():
                (scratch / name if len(safe) > 1 else scratch).write_bytes(data)
    return _stored_ref(path)


def store_run(name: str, run: Run) -> str:
    path = home() / secrets.token_hex(10) / name
    run.save(path)
    return _stored_ref(path)


def discard(ref: str) -> None:
    """Delete the app's copy of an upload."""
    if match := _STORED.fullmatch(ref):
        shutil.rmtree(home() / match[1], ignore_errors=True)


def path_of(ref: str) -> Path:
    return samples().get(ref) or _path(ref, locate_log=False)


def _stored_ref(path: Path) -> str:
    return f"stored:{path.parent.name}/{path.name}"


def _path(ref: str, *, locate_log: bool) -> Path:
    if match := _STORED.fullmatch(ref):
        path = home() / match[1] / match[2]
        if match[2].startswith(".") or not path.exists():
            raise RewardError(f"{quoted(match[2])} is not stored on this machine. Upload it again.")
        return path
    check_allowed(ref)
    return locate(ref) if locate_log else Path(ref)


@cached(LRUCache(8), condition=threading.Condition())
def _load(path: Path, read: tuple[tuple[str, str], ...], shown: str, _stamp: object) -> Run:
    return open_path(path, dict(read), shown)


@cached(LRUCache(32), lock=threading.Lock())
def _preset(name: str) -> Spec:
    return Spec.load(name)
