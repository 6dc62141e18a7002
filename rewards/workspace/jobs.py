"""Long work that belongs to a workspace and to no page: it goes on through reloads, and its record outlasts a restart.

A job is a folder. Its thread alone writes `job.json` and `details.json` there, and holds `lock` while it lives, so a
job whose record says "running" and whose lock is free was cut short. Viewers only add empty files, as marks.
"""

import secrets
import shutil
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from rewards.core.errors import RewardError, located
from rewards.core.files import atomic
from rewards.workspace import stored_runs

DetailsT = TypeVar("DetailsT", bound=BaseModel)
JobState = Literal["running", "done", "failed", "cancelled", "interrupted"]

_RECORD, _DETAILS, _LOCK = "job.json", "details.json", "lock"
_CANCEL, _STOP, _SEEN = "cancel", "stop", "seen"
_SECONDS_BETWEEN_SAVES = 0.5
_SECONDS_TO_CANCEL = 3  # that a viewer waits for. A job that takes longer still ends
_CRASHED = "Reward Desk hit a fault of its own. The details are in the terminal that started it."

_starting = threading.Lock()
_running: Counter[str] = Counter()  # on this server, by kind


@dataclass(frozen=True)
class JobKind:
    """A kind of job. A workspace runs one of each kind at a time."""

    name: str  # a noun, as in "the training has ended"
    page: str  # where its results are shown
    works_on_run: bool = False  # whether it needs the run that was open, and is part of the work on it


class JobRecord(BaseModel):
    """What `job.json` holds."""

    format: Literal[1] = 1
    kind: str
    page: str
    works_on_run: bool
    source: str  # the run that was open at the start
    started: float  # in seconds since 1970
    state: JobState = "running"
    activity: str = "Starting"
    done: float = 0  # of the activity, from 0 to 1
    made: str | None = None  # the run that it stored
    error: str | None = None


@dataclass(frozen=True)
class Job:
    """A job as it stood when it was read."""

    folder: Path
    record: JobRecord

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def running(self) -> bool:
        return self.record.state == "running"

    @property
    def is_seen(self) -> bool:
        """Whether a viewer has been shown how it ended."""
        return (self.folder / _SEEN).exists()

    @property
    def is_stopping(self) -> bool:
        return (self.folder / _STOP).exists()

    def is_of(self, ref: str) -> bool:
        """Whether it was started on this run, or made it."""
        return ref in (self.record.source, self.record.made)

    def again(self) -> "Job | None":
        """The job as it stands now. None if it has been deleted."""
        return _read(self.folder)

    def details(self, model: type[DetailsT]) -> DetailsT | None:
        """What its work last reported, in the model of its kind. None if that is gone or damaged."""
        with suppress(OSError, ValidationError):
            return model.model_validate_json((self.folder / _DETAILS).read_bytes())
        return None

    def mark_seen(self) -> None:
        self._mark(_SEEN)

    def stop(self) -> None:
        """Ask it to end early, and keep what it has."""
        self._mark(_STOP)

    def cancel(self) -> None:
        """End it, and keep nothing."""
        self._mark(_CANCEL)
        self.wait(_SECONDS_TO_CANCEL)

    def wait(self, seconds: float) -> None:
        """Return when it has ended, or after `seconds`."""
        with suppress(Timeout), FileLock(self.folder / _LOCK, timeout=seconds):
            pass

    def delete(self) -> None:
        """Cancel it and forget it. The run that it made stays."""
        self.cancel()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _mark(self, name: str) -> None:
        with suppress(FileNotFoundError):  # it has been deleted
            (self.folder / name).touch()


class JobCancelled(Exception):
    """Raised inside a job's work, to end it."""


class JobReporter:
    """What a job's work is given, to say how far it is and to hear what the viewer wants."""

    def __init__(self, folder: Path, record: JobRecord) -> None:
        self._folder = folder
        self._record = record
        self._saved_at = 0.0

    @property
    def should_stop(self) -> bool:
        return (self._folder / _STOP).exists()

    def progress(self, activity: str, done: float) -> None:
        """Say how far it is, as often as is handy. Raises `JobCancelled` if it is to end."""
        if (self._folder / _CANCEL).exists():
            raise JobCancelled
        if time.monotonic() - self._saved_at >= _SECONDS_BETWEEN_SAVES:
            self.update(activity=activity, done=min(done, 1))

    def details(self, details: BaseModel) -> None:
        """Save what the kind's page shows. It stays if the job is cut short."""
        _write(self._folder / _DETAILS, details)

    def update(self, **fields: object) -> None:
        """Save the record with these fields changed."""
        self._record = self._record.model_copy(update=fields)
        _write(self._folder / _RECORD, self._record)
        self._saved_at = time.monotonic()


JobWork = Callable[[JobReporter], str | None]  # gives the reference of the run that it stored, if any


def start(
    workspace: Path, kind: JobKind, source: str, work: JobWork, *, most_running: int, details: BaseModel | None = None
) -> Job:
    """Do `work` on a thread, unless the workspace has a job of this kind under way, or the server `most_running`."""
    with _starting:
        if under_way(workspace, kind):
            raise RewardError(f"a {kind.name} is under way already. Wait for it, or cancel it.", code="not-allowed")
        if _running[kind.name] >= most_running:
            raise RewardError(
                f"this server has no room for another {kind.name} at the moment. Try again in a few minutes.",
                code="not-allowed",
            )
        folder = workspace / "jobs" / secrets.token_hex(8)
        record = JobRecord(
            kind=kind.name, page=kind.page, works_on_run=kind.works_on_run, source=source, started=time.time()
        )
        reporter = JobReporter(folder, record)
        lock = FileLock(folder / _LOCK, thread_local=False)
        with located(f"the {kind.name} can't be saved"):
            lock.acquire(blocking=False)
        if details:
            reporter.details(details)
        _write(folder / _RECORD, record)
        _running[kind.name] += 1
    arguments = workspace, kind, work, reporter, lock
    threading.Thread(target=_carry_out, args=arguments, name=kind.name, daemon=True).start()
    return Job(folder, record)


def all_of(workspace: Path, kind: JobKind | None = None) -> list[Job]:
    """The workspace's jobs, or those of one kind, newest first."""
    return [job for job in _jobs_in([*workspace.glob("jobs/*")]) if kind is None or job.record.kind == kind.name]


def unseen(workspace: Path) -> list[Job]:
    """The jobs that are under way, or whose end nobody has been shown, newest first. It reads no others."""
    return _jobs_in([folder for folder in workspace.glob("jobs/*") if not (folder / _SEEN).exists()])


def under_way(workspace: Path, kind: JobKind) -> Job | None:
    """The workspace's running job of this kind."""
    return next((job for job in unseen(workspace) if job.running and job.record.kind == kind.name), None)


def of_run(workspace: Path, ref: str) -> list[Job]:
    """The jobs that go if a run does: those that made it, and those that worked on it and made no other."""
    return [
        job
        for job in all_of(workspace)
        if ref == (job.record.made or (job.record.source if job.record.works_on_run else None))
    ]


def _carry_out(workspace: Path, kind: JobKind, work: JobWork, reporter: JobReporter, lock: FileLock) -> None:
    ending: dict[str, object]
    try:
        made = work(reporter)
        if made:
            stored_runs.own(workspace, made)
        ending = {"state": "done", "done": 1, "made": made}
    except JobCancelled:
        ending = {"state": "cancelled"}
    except RewardError as error:
        ending = {"state": "failed", "error": str(error)}
    except Exception:
        traceback.print_exc()
        ending = {"state": "failed", "error": _CRASHED}
    with _starting:
        _running[kind.name] -= 1
    try:
        reporter.update(**ending)
    finally:
        lock.release()


def _jobs_in(folders: list[Path]) -> list[Job]:
    return sorted(filter(None, map(_read, folders)), key=lambda job: -job.record.started)


def _read(folder: Path) -> Job | None:
    """None for a folder that holds no job yet, or one of a later format."""
    try:
        record = JobRecord.model_validate_json((folder / _RECORD).read_bytes())
        if record.state == "running":
            # The lock is held, or else the disk takes no correction, and the next reader will tell as we do.
            with suppress(Timeout, RewardError), FileLock(folder / _LOCK, blocking=False):
                record = JobRecord.model_validate_json((folder / _RECORD).read_bytes())  # it may have just ended
                if record.state == "running":
                    record.state = "interrupted"
                    _write(folder / _RECORD, record)
    except (OSError, ValidationError):
        return None
    return Job(folder, record)


def _write(path: Path, model: BaseModel) -> None:
    with atomic(path, overwrite=True) as scratch:
        scratch.write_text(model.model_dump_json(), encoding="utf-8")
