"""A viewer's own runs: keeping an upload, listing them all, and deleting one.

On one's own machine, all that is stored is the viewer's. On a shared server it is what that browser uploaded or had
made, as marked by an empty file in its workspace, and each browser's upload is a copy of its own.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from rewards.core.errors import RewardError
from rewards.core.run import storage
from rewards.io.sources import samples
from rewards.workspace import library
from rewards.workspace.hosting import data_folder, server
from rewards.workspace.library import RunRef

_OWNED = "owned"
_MOST_BYTES_TRIED = 1_000_000
_SECONDS_OF_TRYING = 2  # for each listing. What is left is tried for the next


@dataclass(frozen=True)
class ListedRun:
    """A run of the viewer's own, without its contents."""

    ref: str
    changed: float  # when its files last did, in seconds since 1970
    problem: str | None = None  # why it can't be opened, if that is known

    @property
    def is_stored(self) -> bool:
        return RunRef(self.ref).is_stored


def own(workspace: Path, ref: str) -> None:
    """Mark a stored run as this workspace's, and as one that opens."""
    mark = _mark(workspace, ref)
    with suppress(OSError):  # every page says so already, if the workspace can't be written
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()


@contextmanager
def uploading(workspace: Path, files: Sequence[tuple[str, bytes]], *, as_folder: bool = False) -> Iterator[str]:
    """Store an upload, and yield its reference to open. If that fails it is not kept, unless it was there before."""
    owner = "" if server.is_private() else workspace.name
    before = library.stored_runs()
    ref = data_folder.store_folder(dict(files), owner) if as_folder else data_folder.store_files(files, owner)
    try:
        yield ref
    except Exception as error:
        if isinstance(error, RewardError) and error.code == "model-not-run":  # it opens once the model has run
            own(workspace, ref)
        elif RunRef(ref) not in before:
            data_folder.discard(ref)
        raise
    own(workspace, ref)


def is_own(workspace: Path, ref: str) -> bool:
    """Whether this viewer may rename the run and delete it."""
    if server.is_private():
        return ref not in samples()
    return RunRef(ref).is_stored and _mark(workspace, ref).exists()


def listed(workspace: Path, opened: Sequence[str]) -> list[ListedRun]:
    """The viewer's stored runs, and those of the `opened` that are their files. The newest come first."""
    refs = dict.fromkeys([*(stored.ref for stored in library.stored_runs()), *opened])
    deadline = time.monotonic() + _SECONDS_OF_TRYING
    runs = [
        _listed(workspace, ref, may_try=ref not in opened and time.monotonic() < deadline)
        for ref in refs
        if is_own(workspace, ref)
    ]
    return sorted(runs, key=lambda run: -run.changed)


def delete(workspace: Path, ref: str) -> None:
    """Delete the app's copy of one of the viewer's runs. A run that was opened by its path has none."""
    if RunRef(ref).is_stored and is_own(workspace, ref):
        data_folder.discard(ref)
        _mark(workspace, ref).unlink(missing_ok=True)


def _mark(workspace: Path, ref: str) -> Path:
    stored_id = data_folder.stored_id(ref)
    assert stored_id, f"{ref} is not stored"
    return workspace / _OWNED / stored_id


def _listed(workspace: Path, ref: str, *, may_try: bool) -> ListedRun:
    try:
        path = library.path_of(ref)
        changed = path.stat().st_mtime
    except (RewardError, OSError):
        return ListedRun(ref, 0, "Its files are gone.")
    if not may_try or storage.is_run(path) or _mark(workspace, ref).exists():
        return ListedRun(ref, changed)
    problem = _refusal(ref, changed)
    if problem is None:
        own(workspace, ref)
    return ListedRun(ref, changed, problem)


@lru_cache(1024)
def _refusal(ref: str, _changed: float) -> str | None:
    """Why an upload can't be opened. Earlier releases kept those that failed. A large one is taken to be sound."""
    path = library.path_of(ref)
    with suppress(OSError):
        if sum(file.stat().st_size for file in [path, *path.rglob("*")]) > _MOST_BYTES_TRIED:
            return None
    try:
        library.open_run(RunRef(ref))
    except RewardError as error:
        if error.question is None and error.code != "model-not-run":
            return str(error)
    return None
