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
from pathlib import Path

import streamlit as st
from cachetools import LRUCache, cached
from platformdirs import user_data_path

from rewards.core import storage
from rewards.core.errors import RewardError, quoted
from rewards.core.files import atomic
from rewards.core.run import Run
from rewards.core.spec import Spec, presets
from rewards.domains import DOMAINS
from rewards.io.loader import locate, open_path, samples

START_VARIABLE = "REWARD_DESK_START"
_STORED = re.compile(r"stored:([0-9a-f]{20})/([^/\\\0]+)")


@dataclass(frozen=True)
class RunRef:
    ref: str
    read: tuple[tuple[str, str], ...] = ()

    @property
    def title(self) -> str:
        return f"Sample: {DOMAINS[self.ref].title}" if self.ref in DOMAINS else Path(self.ref).name


def home() -> Path:
    return Path(os.environ.get("REWARD_DESK_HOME") or user_data_path("reward-desk"))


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
    if not is_private() and ref not in [item.ref for item in offered()]:
        raise RewardError(
            f"{quoted(ref)} can't be opened: this server is shared, so it opens only the samples, uploads and "
            "the paths named when it was started."
        )


def open_run(ref: RunRef) -> Run:
    """The run, shared by every viewer, and read again if its files have changed."""
    path = samples().get(ref.ref) or _path(ref.ref, locate_log=True)
    files = sorted([*path.glob("*"), *path.glob("replays/*")]) if path.is_dir() else [path]
    stamp = tuple((file.stat().st_mtime_ns, file.stat().st_size) for file in files)
    return _load(path, ref.read, ref.title if _STORED.fullmatch(ref.ref) else str(path), stamp)


def open_spec(ref: str) -> Spec:
    if ref in presets():
        return _preset(ref)
    path = _path(ref, locate_log=False)
    return replace(Spec.load(path), source=path.name)


def store_file(name: str, data: bytes) -> str:
    """Keep an upload. The same file gets the same reference."""
    safe = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).lstrip(".")[-100:] or "upload"
    path = home() / hashlib.sha256(safe.encode() + data).hexdigest()[:20] / safe
    if not path.exists():
        with atomic(path) as scratch:
            scratch.write_bytes(data)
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
        if not (path.is_file() or storage.is_run(path)):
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
