"""A hunt's budget, in seconds or in steps, and the reports on how much of it is used."""

import math
import time
from collections.abc import Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from rewards.hunting.arena import Arena
from rewards.hunting.plan import HuntPlan
from rewards.hunting.pool import ArenaPool
from rewards.hunting.progress import HuntUpdate, OnProgress, ShouldStop

AFTER_STOP = 8.0  # seconds that are left for the heats and the finals, once the user has stopped a hunt
_REPORT_SECONDS = 0.2
_LEAST_LOOK = 1.0  # seconds


class HuntBudget:
    """Every amount here is a share of the whole budget, so that its users need not know of which kind that is."""

    def __init__(
        self, plan: HuntPlan, pool: ArenaPool, on_progress: OnProgress, should_stop: ShouldStop, began: float
    ) -> None:
        self.plan = plan
        self.pool = pool
        self.began = began
        self.is_timed = plan.steps is None
        self.activity = "Starting"
        self.is_stopped = False
        self.own_steps = 0  # taken outside the pool
        self.end = 1.0  # sooner after a stop
        self._on_progress = on_progress
        self._should_stop = should_stop
        self._reported = -math.inf
        self._done = 0.0
        pool.begin(self.poll)

    @property
    def seconds(self) -> float:
        """Since the hunt began."""
        return time.monotonic() - self.began

    @property
    def steps(self) -> int:
        return self.own_steps + self.pool.steps

    @property
    def used(self) -> float:
        return self.seconds / self.plan.seconds if self.plan.steps is None else self.steps / self.plan.steps

    def after(self, share: float) -> float:
        """What `used` will be after a share of what is left."""
        return self.used + share * (self.end - self.used)

    def keep_at_least(self, share: float) -> None:
        """Put off the end if less than this is left, unless the user has stopped the hunt."""
        if not self.is_stopped:
            self.end = max(self.end, self.used + share)

    def cost(self, steps: float, seconds: float) -> float:
        """Of work that takes so many steps and seconds of one core, when it is spread over them all."""
        return seconds / self.pool.cores / self.plan.seconds if self.plan.steps is None else steps / self.plan.steps

    def limits(self, share: float) -> tuple[float, float]:
        """`Arena.allow`'s steps and deadline, for work that may take `share` from now on."""
        if self.plan.steps is None:
            return math.inf, time.monotonic() + share * self.plan.seconds
        return math.floor(share * self.plan.steps), math.inf

    def allow_a_look(self, arena: Arena, share: float, least_steps: int = 1) -> None:
        """Give this process's arena a small budget. In time it is never so small that a busy machine would matter."""
        steps, deadline = self.limits(share)
        arena.allow(max(steps, least_steps), max(deadline, time.monotonic() + _LEAST_LOOK), self.poll)

    def begin(self, activity: str) -> None:
        """Report a new stage."""
        self.activity, self._reported = activity, -math.inf
        self.poll()

    def poll(self) -> bool:
        """Report progress if that is due, and halt the searches if the user has asked for it. Gives `is_stopped`."""
        if time.monotonic() - self._reported >= _REPORT_SECONDS:
            self._reported = time.monotonic()
            self._done = max(self._done, min(self.used / self.end, 0.99))  # the end may be put off
            self._on_progress(HuntUpdate(activity=self.activity, done=self._done, steps=self.steps))
        if not self.is_stopped and self._should_stop():
            self.is_stopped = True
            self.pool.halt()
            pace = 1 / self.plan.seconds if self.is_timed else self.used / self.seconds
            self.end = min(self.end, self.used + AFTER_STOP * pace)
        return self.is_stopped

    def wait_for_any(self, futures: Collection[Future[Any]]) -> set[Future[Any]]:
        """Those that have finished, once one has."""
        while True:
            finished, _ = wait(futures, _REPORT_SECONDS, FIRST_COMPLETED)
            self.poll()
            if finished:
                return finished

    def results(self, futures: list[Future[Any]]) -> list[Any]:
        """What each gave, in order. The first to fail raises at once."""
        waiting = set(futures)
        while waiting:
            for future in self.wait_for_any(waiting):
                self.pool.result(future)
                waiting.remove(future)
        return [future.result() for future in futures]
