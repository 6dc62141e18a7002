"""A workspace's files: one for each run, and an index. Each is replaced whole, under a lock."""

import hashlib
import json
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

from cachetools import LRUCache, cached
from filelock import FileLock
from pydantic import TypeAdapter

from rewards.core.errors import RewardError
from rewards.core.files import atomic
from rewards.workspace.hosting import data_folder, server
from rewards.workspace.library import RunRef
from rewards.workspace.saving.saved import FORMAT, SavedRun, WorkspaceIndex

_INDEX = "workspace.json"
_LOCK_SECONDS = 5

Saved = TypeVar("Saved", WorkspaceIndex, SavedRun)


class Workspace:
    """The saved work of one user, shared by their tabs. Without `on_disk`, it lasts only as long as this object.

    What can't be written is held in memory, and tried again with each later change. `failure` then says why.
    """

    def __init__(self, folder: Path, *, on_disk: bool = True) -> None:
        self.folder = folder
        self.on_disk = on_disk
        self.failure: str | None = None
        self.started: set[str] = set()  # the runs that this server's command line has been applied to
        self.renames: list[tuple[str, str]] = []  # of rewards, old and new, for open tabs to follow
        self._notices: list[str] = []
        self._read: dict[str, tuple[bytes, Any]] = {}  # each file as it was last found, and what that means
        self._unwritten: dict[str, WorkspaceIndex | SavedRun] = {}
        self._lock = threading.RLock()

    @property
    def index(self) -> WorkspaceIndex:
        return self._load(_INDEX, WorkspaceIndex)

    def saved(self, run: str) -> SavedRun:
        """The work on a run. It has no versions if there is none."""
        return self._load(_file_of(run), SavedRun)

    def change_index(self, change: Callable[[WorkspaceIndex], WorkspaceIndex]) -> None:
        self._change(_INDEX, WorkspaceIndex, change)

    def change_saved(self, run: str, change: Callable[[SavedRun], SavedRun]) -> None:
        """Replace a run's file by what `change` makes of it. No other tab or process writes in between."""
        self._change(_file_of(run), SavedRun, lambda saved: replace(change(saved), run=run))

    def runs(self) -> list[str]:
        """The references of the runs that have been opened, oldest first."""
        return self.index.runs

    def title(self, run: str) -> str:
        """What the user has called a run, or else its own name."""
        return self.index.titles.get(run) or RunRef(run).title

    def rename_run(self, run: str, title: str) -> None:
        """An empty title gives the run its own name back."""
        self.change_index(lambda index: replace(index, titles=index.titles | {run: title.strip()}))

    def rename_reward(self, old: str, new: str) -> None:
        """Give a reward another reference in the work on every run."""

        def in_file(saved: SavedRun) -> SavedRun:
            return replace(saved, versions={name: it.renamed(old, new) for name, it in saved.versions.items()})

        with self._lock:
            for run in self.runs():
                if self.saved(run).versions:
                    self.change_saved(run, in_file)
            self.renames.append((old, new))

    def add_spec(self, ref: str) -> None:
        """Have an uploaded spec offered from now on."""
        self.change_index(lambda index: replace(index, specs=list(dict.fromkeys([*index.specs, ref]))))

    def forget(self, run: str) -> None:
        """Delete the work on a run, and its title."""

        def without_it(index: WorkspaceIndex) -> WorkspaceIndex:
            titles = {ref: title for ref, title in index.titles.items() if ref != run}
            runs = [ref for ref in index.runs if ref != run]
            return replace(index, run=None if index.run == run else index.run, runs=runs, titles=titles)

        self._change(_file_of(run), SavedRun, lambda _: SavedRun())
        self.change_index(without_it)

    def take_notices(self) -> list[str]:
        """Sentences on the files that have been set aside since the last call."""
        with self._lock:
            notices, self._notices = self._notices, []
        return notices

    def flush(self) -> None:
        """Try again to write what could not be written."""
        if self.failure:
            self.change_index(lambda index: index)

    def _load(self, name: str, kind: type[Saved]) -> Saved:
        with self._lock:
            if name in self._unwritten or not self.on_disk:
                return cast(Saved, self._unwritten.get(name, kind()))
            try:
                data = (self.folder / name).read_bytes()
                if name not in self._read or self._read[name][0] != data:
                    self._read[name] = data, _parsed(data, kind)
                return cast(Saved, self._read[name][1])
            except (FileNotFoundError, NotADirectoryError):
                pass
            except (OSError, RewardError) as error:
                self._set_aside(name, error)
            return kind()

    def _change(self, name: str, kind: type[Saved], change: Callable[[Saved], Saved]) -> None:
        with self._locked() as lock_failure:
            before = self._load(name, kind)
            if (after := change(before)) != before:
                self._unwritten[name] = after
            if self.on_disk and self._unwritten:
                self.failure = lock_failure or self._write_all()

    @contextmanager
    def _locked(self) -> Iterator[str | None]:
        """Keep other threads and processes out. Yields why the folder can't be locked, if it can't."""
        with self._lock, ExitStack() as stack:
            failure = None
            try:
                if self.on_disk:
                    stack.enter_context(FileLock(self.folder / ".lock", timeout=_LOCK_SECONDS))
            except OSError as error:  # a timeout is one too
                failure = error.strerror or "Another program has locked it"
            yield failure

    def _write_all(self) -> str | None:
        """Gives the cause of the first failure."""
        for name, saved in list(self._unwritten.items()):
            path = self.folder / name
            fields = _adapter(type(saved)).dump_python(saved, exclude_defaults=True)
            data = json.dumps({"format": FORMAT, **fields}, separators=(",", ":")).encode()
            try:
                if path.exists() and name not in self._read:
                    return "A file there can be neither read nor set aside"
                if fields:
                    with atomic(path, overwrite=True) as scratch:
                        scratch.write_bytes(data)
                else:
                    path.unlink(missing_ok=True)
            except (OSError, RewardError) as error:
                return error.cause if isinstance(error, RewardError) else error.strerror
            self._read[name] = data, self._unwritten.pop(name)
        return None

    def _set_aside(self, name: str, error: OSError | RewardError) -> None:
        """A file that can't be read may still be someone's work, so it is never written over."""
        self._read.pop(name, None)
        path = self.folder / name
        kept = path.with_suffix(f".{secrets.token_hex(4)}.kept")
        with suppress(OSError):
            path.rename(kept)
            cause = error if isinstance(error, RewardError) else f"it can't be read ({error.strerror})."
            place = kept if server.is_private() else kept.name
            self._notices.append(f"A file of your saved work was not used: {cause} It is kept, unchanged, as {place}.")


def folder_of(secret: str | None) -> Path:
    """The folder of the browser that holds `secret`, or without one, of the machine's own user.

    The folder's name appears in links to named rewards, so it does not give the secret away.
    """
    name = server.OWNERS_WORKSPACE if secret is None else hashlib.sha256(secret.encode()).hexdigest()[:24]
    return data_folder.workspace_folder(name)


@cached(LRUCache(256), lock=threading.Lock())
def workspace_in(folder: Path) -> Workspace:
    """The workspace in a folder, which is made when there is first something to save."""
    return Workspace(folder)


def _file_of(run: str) -> str:
    return f"runs/{hashlib.sha256(run.encode(errors='backslashreplace')).hexdigest()[:20]}.json"


@cached({})
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _parsed(data: bytes, kind: type[Saved]) -> Saved:
    try:
        fields = json.loads(data)
        if not fields["format"] > FORMAT:
            return cast(Saved, _adapter(kind).validate_python(fields))
    except (ValueError, RecursionError, LookupError, TypeError):
        raise RewardError("it is damaged.", code="unreadable") from None
    raise RewardError("a later release of Reward Desk wrote it.", code="newer-format")
