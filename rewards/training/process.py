"""Training in a process of its own, watched by a thread of this one."""

import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.io.loader import load
from rewards.training.plan import TrainingPlan
from rewards.training.progress import Phase, Point, Result, Update

KeptT = TypeVar("KeptT")
_CRASHED = "its process ended unexpectedly. The details are in the terminal that started Reward Desk."


class TrainingProcess(Generic[KeptT]):
    """One plan's training, which starts at once. Its attributes follow the worker's updates.

    `keep` gets the rollouts when they are ready, on another thread, and what it returns becomes `kept`. One that
    has ended has `kept` or `error`, or neither if it was cancelled.
    """

    def __init__(self, plan: TrainingPlan, keep: Callable[[Run], KeptT]) -> None:
        self.latest = Update(phase=Phase.STARTING, done=0)
        self.points: list[Point] = []
        self.results: list[Result] = []
        self.kept: KeptT | None = None
        self.error: str | None = None
        self.stopping = False
        self.cancelled = False
        folder = Path(tempfile.gettempdir()) / f"reward-desk-{secrets.token_hex(16)}"  # made when there are rollouts
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "rewards.training.worker", folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the parent, whose end then ends the child
        )
        self._watcher = threading.Thread(target=self._watch, args=(folder, keep), daemon=True)
        self._send(plan.to_json())
        self._watcher.start()

    @property
    def running(self) -> bool:
        return self._watcher.is_alive()

    def stop(self) -> None:
        """End the training early, and record what has been learned."""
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

    def _watch(self, folder: Path, keep: Callable[[Run], KeptT]) -> None:
        """Follow the worker to its end, and then set `kept` or `error`."""
        fault: str | None = _CRASHED  # stands unless we get far enough to know better
        try:
            self._follow_updates()
            succeeded = self.process.returncode == 0
            if self.latest.error:
                fault = self.latest.error
            elif self.cancelled:
                fault = None
            elif succeeded:
                self.kept = keep(load(folder))
                fault = None
        except RewardError as error:
            fault = str(error)
        finally:
            self.error = fault
            shutil.rmtree(folder, ignore_errors=True)

    def _follow_updates(self) -> None:
        assert self.process.stdout
        with suppress(BrokenPipeError), self.process:
            for line in self.process.stdout:
                if line.endswith(b"\n"):  # a worker that is killed may leave half a line
                    self._take(Update.model_validate_json(line))
            self.process.wait()

    def _take(self, update: Update) -> None:
        self.latest = update
        # New lists, so that a reader in another thread never sees one grow.
        self.points = [*self.points, *update.points]
        self.results = [*self.results, *update.results]
