"""A process for each core, each with an arena of its own."""

import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import cloudpickle
import gymnasium
import loky
from gymnasium.envs.registration import EnvSpec, load_env_creator

from rewards.core.errors import RewardError
from rewards.hunting.arena import Arena
from rewards.training.tasks import task_for

T = TypeVar("T")
Poll = Callable[[], bool]  # tells the pool how far the work is, and gives whether to stop searching
Work = Callable[..., T]  # takes an arena, a `Poll`, and its own arguments

_WORKER_ENVIRONMENT = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class ArenaPool:
    """Does work in copies of an arena. With one core that is the arena itself, in this process.

    The processes start at once, and can serve one hunt after another. They end with `close`, or with this process.
    """

    def __init__(self, cores: int | None = None) -> None:
        self.cores: int = cores or loky.cpu_count()
        self.note: str | None = None  # why it has fewer cores than it might
        self._on_poll: Callable[[], object] = lambda: None
        self._steps = 0
        self._halt: Any = threading.Event()
        self._executor: Any = None
        if self.cores > 1:
            context = loky.backend.get_context()
            self._halt, self._step_counts = context.Event(), context.SimpleQueue()
            lifeline, self._lifeline = context.Pipe(duplex=False)
            self._executor = loky.ProcessPoolExecutor(
                self.cores,
                initializer=_start_worker,
                initargs=(self._halt, self._step_counts, lifeline),
                env=_WORKER_ENVIRONMENT,
            )
            with _interrupts_ignored():
                self._executor.submit(int)  # which starts them all

    def begin(self, on_poll: Callable[[], object]) -> None:
        """Count a new hunt's steps from 0. Work that is done in this process calls `on_poll` often."""
        self._on_poll = on_poll
        self._steps = 0

    def use(self, arena: Arena) -> None:
        """Do the coming work in copies of this arena, or in the arena itself if it can't be sent to a process."""
        self._arena = arena
        if self._executor is None:
            return
        try:
            task = arena.task
            self._setup = cloudpickle.dumps((task.name, task.settings, arena.spec, _registered_as(task.name)))
            self._executor.submit(_set_up, self._setup).result()
        except Exception as error:  # the same arena works here, so the fault is in the sending
            self.close()
            self.cores, self._halt = 1, threading.Event()
            self.note = f"It used one core, as the environment or the reward can't be sent to another process: {error}"

    @property
    def steps(self) -> int:
        """Taken by all the work since `begin`. That of unfinished work lags a little."""
        while self._executor is not None and not self._step_counts.empty():
            self._steps += self._step_counts.get()
        return self._steps

    def submit(self, work: Work[T], *arguments: Any) -> Future[T]:
        """Start `work(arena, poll, *arguments)`. In this process it is finished on return."""
        if self._executor is not None:
            with self._crash_as_bad_input():
                return self._executor.submit(_work_in_worker, self._setup, work, *arguments)  # type: ignore[no-any-return]
        future: Future[T] = Future()
        future.set_result(_counted(self._arena, self._count, self._halt, work, *arguments))
        return future

    def result(self, future: Future[T]) -> T:
        """What finished work gave. Raises what it raised."""
        with self._crash_as_bad_input():
            return future.result()

    def halt(self, is_halted: bool = True) -> None:
        """Make every `Poll` say stop, or no longer."""
        if is_halted:
            self._halt.set()
        else:
            self._halt.clear()

    def close(self) -> None:
        """End the processes, whatever they are doing."""
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._lifeline.close()
            self._executor = self._step_counts = self._halt = None

    def _count(self, steps: int) -> None:
        self._steps += steps
        self._on_poll()

    @contextmanager
    def _crash_as_bad_input(self) -> Iterator[None]:
        try:
            yield
        except loky.process_executor.TerminatedWorkerError:
            cause = "a process that ran the environment ended abruptly. It crashed, exited or ran out of memory."
            raise RewardError(cause, code="bad-input", place=self._arena.task.name) from None


@contextmanager
def _interrupts_ignored() -> Iterator[None]:
    """Processes that are started inside ignore Ctrl-C even while they load. Only the main thread can see to that."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    usual_handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual_handler)


def _registered_as(name: str) -> list[EnvSpec]:
    """The registrations that an id may mean. The calling script may have made them, and it is not run again."""
    found = []
    for entry in gymnasium.registry.values():
        if name in (entry.id, entry.id.rpartition("-v")[0]):
            creator: Any = entry.entry_point
            if isinstance(creator, str) and creator.startswith("__main__:"):
                creator = load_env_creator(creator)
            found.append(replace(entry, entry_point=creator, vector_entry_point=None))
    return found


def _counted(arena: Arena, count: Callable[[int], object], halt: Any, work: Work[T], *arguments: Any) -> T:
    """Do the work, and `count` its steps as it goes."""
    counted_steps = arena.steps

    def poll() -> bool:
        nonlocal counted_steps
        count(arena.steps - counted_steps)
        counted_steps = arena.steps
        return bool(halt.is_set())

    result = work(arena, poll, *arguments)
    poll()
    return result


# The rest runs in the workers.

_worker: dict[str, Any] = {}


def _start_worker(halt: Any, step_counts: Any, lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    os.dup2(2, 1)  # an environment may print
    _worker.update(halt=halt, count=step_counts.put)
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()


def _end_with_parent(lifeline: Connection) -> None:
    """Nothing is ever sent on the line, so this waits until the parent has gone, however that came about."""
    try:
        lifeline.recv_bytes()
    finally:
        os._exit(1)


def _set_up(setup: bytes) -> None:
    """Make the worker's arena. It is kept until the setup changes, as one can be slow to make."""
    if _worker.get("setup") == setup:
        return
    if "arena" in _worker:
        _worker.pop("arena").close()
    name, settings, spec, registrations = pickle.loads(setup)
    gymnasium.registry.update({entry.id: entry for entry in registrations})
    _worker.update(arena=Arena(task_for(name, settings), spec), setup=setup)


def _work_in_worker(setup: bytes, work: Work[T], *arguments: Any) -> T:
    _set_up(setup)
    return _counted(_worker["arena"], _worker["count"], _worker["halt"], work, *arguments)
