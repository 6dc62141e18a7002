"""Work in a process of its own, watched by a thread of this one. `serving` is the other side."""

import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from rewards.core.code import Code
from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.io.loader import load
from rewards.training.plan import TrainingPlan
from rewards.training.progress import Phase, Point, Result, Update

KeptT = TypeVar("KeptT")
_CRASHED = "its process ended unexpectedly. The details are in the terminal that started Reward Desk."


def scratch_folder() -> Path:
    """A name for a worker's files. Whoever first has something to put there makes it."""
    return Path(tempfile.gettempdir()) / f"reward-desk-{secrets.token_hex(16)}"


def with_own_code(run: Run, code: Code | None) -> Run:
    """A run on disk holds no code. This gives its own spec the functions back, if that calls some."""
    spec = run.own_spec
    return run.replace(spec=spec.with_code(code)) if code and spec and spec.absent_functions else run


class WorkerProcess(ABC, Generic[KeptT]):
    """Starts `module` at once, and sends it the line `request`. `folder` is theirs to share, and goes at the end.

    One that has ended has `kept` or `error`, or neither if it was cancelled.
    """

    def __init__(self, module: str, request: str, folder: Path) -> None:
        self.kept: KeptT | None = None
        self.error: str | None = None
        self.stopping = False
        self.cancelled = False
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the parent, whose end then ends the child
        )
        self._watcher = threading.Thread(target=self._watch, args=(folder,), daemon=True)
        self._send(request)
        self._watcher.start()

    @abstractmethod
    def _take(self, line: bytes) -> str | None:
        """Follow one of the worker's updates. Gives the error that it tells of, if any."""

    @abstractmethod
    def _keep(self, folder: Path) -> KeptT:
        """What to keep of the files that the worker left. It is called on the watching thread."""

    @property
    def running(self) -> bool:
        return self._watcher.is_alive()

    def stop(self) -> None:
        """End the work early, and keep what has come of it."""
        self.stopping = True
        self._send("stop")

    def cancel(self) -> None:
        """End it at once, and keep nothing."""
        self.cancelled = self.process.poll() is None
        self.process.kill()
        self.wait()

    def wait(self, seconds: float | None = None) -> None:
        """Return when it has ended, or after `seconds`."""
        self._watcher.join(seconds)

    def _send(self, line: str) -> None:
        assert self.process.stdin
        with suppress(OSError, ValueError):  # it has ended, and the watcher says why
            self.process.stdin.write(f"{line}\n".encode())
            self.process.stdin.flush()

    def _watch(self, folder: Path) -> None:
        """Follow the worker to its end, and then set `kept` or `error`."""
        fault: str | None = _CRASHED  # stands unless we get far enough to know better
        try:
            if told := self._follow_updates():
                fault = told
            elif self.cancelled:
                fault = None
            elif self.process.returncode == 0:
                self.kept = self._keep(folder)
                fault = None
        except RewardError as error:
            fault = str(error)
        finally:
            self.error = fault
            shutil.rmtree(folder, ignore_errors=True)

    def _follow_updates(self) -> str | None:
        """Gives the error that the last update told of, if any."""
        assert self.process.stdout
        told = None
        with suppress(BrokenPipeError), self.process:
            for line in self.process.stdout:
                if line.endswith(b"\n"):  # a worker that is killed may leave half a line
                    told = self._take(line)
            self.process.wait()
        return told


class TrainingProcess(WorkerProcess[KeptT]):
    """One plan's training. Its attributes follow the worker's updates.

    `keep` gets the rollouts when they are ready, on another thread, and what it returns becomes `kept`.
    """

    def __init__(self, plan: TrainingPlan, keep: Callable[[Run], KeptT]) -> None:
        self.latest = Update(phase=Phase.STARTING, done=0)
        self.points: list[Point] = []
        self.results: list[Result] = []
        self._keep_rollouts = keep
        self._code = plan.spec.code
        super().__init__("rewards.training.worker", plan.to_json(), scratch_folder())

    def _take(self, line: bytes) -> str | None:
        self.latest = update = Update.model_validate_json(line)
        # New lists, so that a reader in another thread never sees one grow.
        self.points = [*self.points, *update.points]
        self.results = [*self.results, *update.results]
        return update.error

    def _keep(self, folder: Path) -> KeptT:
        return self._keep_rollouts(with_own_code(load(folder), self._code))
