"""The runs and specs that the app can open, each named by a reference that fits in a URL.

A reference is a sample's or preset's name, an absolute path, or `stored:ID/NAME` for an upload or a simulation.
"""

import threading
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from cachetools import LRUCache, cached

from rewards.core.code import Code
from rewards.core.domains import domains
from rewards.core.errors import RewardError, quoted
from rewards.core.files import stamp_of
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec, presets
from rewards.io.loader import open_path
from rewards.io.sources import locate, samples
from rewards.workspace.hosting import data_folder, server

_MOST_STAMPED_FILES = 20_000
_typed_joins: set[tuple[str, str]] = set()  # a run's reference, and a file that its owner has joined to it


@dataclass(frozen=True)
class RunRef:
    """A reference to a run, with the reader settings under which it is opened."""

    ref: str
    read: tuple[tuple[str, str], ...] = ()

    @property
    def title(self) -> str:
        return f"Sample: {domains()[self.ref].title}" if self.ref in domains() else Path(self.ref).name

    @property
    def is_stored(self) -> bool:
        """Whether it is an upload or a run that the app made, kept in the user's data folder."""
        return data_folder.stored_id(self.ref) is not None

    @property
    def join(self) -> str | None:
        """The file that the reader setting `join` names."""
        return dict(self.read).get("join")


def ref_for(path: str) -> str:
    """The reference for a sample's name or a path that the user gave."""
    found = locate(path)
    return path if found == samples().get(path) else str(found.resolve())


def first_sample() -> RunRef:
    """The run to show when no other can be opened."""
    return RunRef(next(iter(domains())))


def offered() -> list[RunRef]:
    """The paths named at the start, then the samples."""
    start = server.started_with()
    named = [RunRef(ref, () if ref in samples() else tuple(start.read.items())) for ref in start.refs]
    return list(dict.fromkeys([*named, *map(RunRef, samples())]))


def stored_runs() -> list[RunRef]:
    """Everybody's uploads and the runs that the app has made, in no order."""
    return [RunRef(ref) for ref in data_folder.stored_refs()]


def check_allowed(ref: str) -> None:
    """Raise if `ref` is a path that a viewer of this server may not open."""
    if ref not in [offer.ref for offer in offered()] and not server.is_private():
        raise RewardError(
            f"{quoted(ref)} can't be opened: this server is shared, so it opens only the samples, uploads and "
            "the paths named when it was started.",
            code="not-allowed",
        )


def allow_join(ref: RunRef) -> None:
    """Let `ref` join its file, which was typed into the page. On a shared server this does nothing."""
    if ref.join is not None and server.is_private():
        _typed_joins.add((ref.ref, ref.join))


def _may_join(ref: RunRef) -> bool:
    """A link may repeat a join that the server's owner asked for, and name no other."""
    return (ref.ref, ref.join) in {*_typed_joins, *((offer.ref, offer.join) for offer in offered() if offer.join)}


def open_run(ref: RunRef) -> Run:
    """The run, shared by every viewer, and read again if its files have changed."""
    path = _run_path(ref)
    shown_name = ref.title if ref.is_stored else str(path)
    return _load(path, ref.read, shown_name, _may_join(ref), stamp(ref))


def stamp(ref: RunRef) -> tuple[tuple[int, ...], ...]:
    """A value that changes when the run's files do. It is empty if they are gone."""
    try:
        path = _run_path(ref)
        files = sorted(islice(path.rglob("[!.]*"), _MOST_STAMPED_FILES)) if path.is_dir() else [path]
        if ref.join and _may_join(ref):
            files.append(Path(ref.join).expanduser())
        return tuple(stamp_of(file) for file in files if file.is_file())
    except (RewardError, OSError):
        return ()


def open_spec(ref: str, code: Code | None = None) -> Spec:
    """A preset, or the spec in an uploaded or allowed file, which may call `code`. Messages leave out its folder."""
    if ref in presets():
        return _preset(ref)
    path = Path(ref) if ref == server.started_with().spec else _path(ref, locate_log=False)
    return replace(Spec.load(path, code=code), source=path.name)


def path_of(ref: str) -> Path:
    """Where a sample, something stored or an allowed path is on the disk."""
    return samples().get(ref) or _path(ref, locate_log=False)


def _run_path(ref: RunRef) -> Path:
    return samples().get(ref.ref) or _path(ref.ref, locate_log=True)


def _path(ref: str, *, locate_log: bool) -> Path:
    if stored := data_folder.stored_path(ref):
        return stored
    check_allowed(ref)
    return locate(ref) if locate_log else Path(ref)


@cached(LRUCache(8), condition=threading.Condition())
def _load(path: Path, read: tuple[tuple[str, str], ...], shown_name: str, may_join: bool, _stamp: object) -> Run:
    """The stamp is only part of the cache's key. Viewers who ask at once wait for one reading."""
    return open_path(
        path, dict(read), shown_name, may_join=may_join, is_upload=path.parent.parent == data_folder.home()
    )


@cached(LRUCache(32), lock=threading.Lock())
def _preset(name: str) -> Spec:
    return Spec.load(name)
