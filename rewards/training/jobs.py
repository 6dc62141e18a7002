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
from rewards.training.plan import TrainingPlan, check_installed
from rewards.training.progress import Point, Result, Update

T = TypeVar("T")


class Job(Generic[T]):
    """Starts at once. `keep` gets the rollouts when they are ready, and what it returns becomes `kept`."""

    def __init__(self, plan: TrainingPlan, keep: Callable[[Run], T]) -> None:
        check_installed()
        self.id, self.plan = secrets.token_hex(8), plan
        self.latest = Update(stage="Starting", done=0)
        self.points: list[Point] = []
        self.results: list[Result] = []
        self.kept: T | None = None
        self.error: str | None = None
        self.stopping = self.cancelled = False
        folder = Path(tempfile.gettempdir()) / f"reward-desk-{secrets.token_hex(16)}"  # made when there are rollouts
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "rewards.training.worker", folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the parent, whose end then ends the child
        )
        self._watcher = threading.Thread(target=self._watch, args=(folder, keep), daemon=True)
        self._tell(plan.to_json())
        self._watcher.start()

    @property
    def running(self) -> bool:
        return self._watcher.is_alive()

    def stop(self) -> None:
        """End the training early, and record what has been learned."""
        self.stopping = True
        self._tell("stop")

    def cancel(self) -> None:
        """End it now, and keep nothing."""
        self.cancelled = self.process.poll() is None
        self.process.kill()
        self.wait()

    def wait(self, seconds: float | None = None) -> None:
        self._watcher.join(seconds)

    def _tell(self, line: str) -> None:
        assert self.process.stdin
        with suppress(OSError, ValueError):  # it has ended, and the watcher says why
            self.process.stdin.write(f"{line}\n".encode())
            self.process.stdin.flush()

    def _watch(self, folder: Path, keep: Callable[[Run], T]) -> None:
        assert self.process.stdout
        fault: str | None = "the training failed. The details are in the terminal that started Reward Desk."
        try:
            with suppress(BrokenPipeError), self.process:
                for line in self.process.stdout:
                    if line.endswith(b"\n"):
                        self._take(Update.model_validate_json(line))
                self.process.wait()
            if self.latest.error:
                raise RewardError(self.latest.error)
            if self.process.returncode == 0 and not self.cancelled:
                self.kept = keep(load(folder))
            if self.process.returncode == 0 or self.cancelled:
                fault = None
        except RewardError as error:
            fault = str(error)
        finally:
            self.error = fault
            shutil.rmtree(folder, ignore_errors=True)

    def _take(self, update: Update) -> None:
        # New lists, so that a reader in another thread never sees one grow.
        self.latest, self.points, self.results = update, self.points + update.points, self.results + update.results


class Jobs(Generic[T]):
    """The jobs of one server, oldest first."""

    MOST_KEPT = 20

    def __init__(self) -> None:
        self._jobs: dict[str, Job[T]] = {}
        self._lock = threading.Lock()

    def start(self, plan: TrainingPlan, keep: Callable[[Run], T], *, most_running: int) -> Job[T]:
        with self._lock:
            ended = [job for job in self._jobs.values() if not job.running]
            if len(self._jobs) - len(ended) >= most_running:
                raise RewardError("this server is training as much as it can at once. Try again in a few minutes.")
            for job in ended[: -self.MOST_KEPT]:
                del self._jobs[job.id]
            job = Job(plan, keep)
            self._jobs[job.id] = job
            return job

    def get(self, job_id: str) -> Job[T] | None:
        return self._jobs.get(job_id)

    def newest_running(self) -> Job[T] | None:
        return next((job for job in reversed([*self._jobs.values()]) if job.running), None)
