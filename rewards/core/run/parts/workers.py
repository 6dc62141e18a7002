"""Who does the pieces: this machine's threads, or a Dask cluster.

A cluster gets the pieces of a run whatever its size. For a log that is read from a copy, its workers need the cache
folder under the same path too.
"""

import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

from rewards.core.errors import RewardError, quoted
from rewards.core.run.parts.tasks import perform
from rewards.core.run.steps import THREADS

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 120  # how long to wait while a cluster has no worker
_POLL_SECONDS = 5


class Workers:
    """This machine's threads."""

    def results(self, calls: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        """`tasks.perform(*call)` for each call, in the order of the calls, so sums don't depend on who did which."""
        with ThreadPoolExecutor(THREADS) as pool:
            yield from self._in_order((pool.submit(perform, *call) for call in calls), THREADS + 1)

    def _in_order(self, futures: Iterator[Any], ahead: int) -> Iterator[Any]:
        """The results, with at most `ahead` tasks submitted and not yet taken, which bounds their memory."""
        waiting: deque[Any] = deque()
        for future in futures:
            waiting.append(future)
            if len(waiting) >= ahead:
                yield self._result(waiting.popleft())
        while waiting:
            yield self._result(waiting.popleft())

    def _result(self, future: Any) -> Any:
        return future.result()


class Cluster(Workers):
    """The Dask cluster whose scheduler is at `address`.

    Its workers need Reward Desk, and the files under the same paths.
    """

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            message = 'a Dask cluster needs the extra "dask": pip install ".[dask]"'
            raise RewardError(message, code="missing-extra") from None
        self.name = f"the Dask cluster at {quoted(address)}"
        try:
            self.client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise RewardError(f"{self.name} can't be reached: {error}", code="not-found") from None
        weakref.finalize(self, self.client.close)

    def results(self, calls: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        """As `Workers.results`, with two calls in flight for each of the cluster's threads."""
        try:
            futures = (self.client.submit(perform, *call, pure=False) for call in calls)
            yield from self._in_order(futures, 2 * max(2, sum(self.client.nthreads().values())))
        except RewardError:
            raise
        except (Exception, CancelledError) as error:  # whatever a worker or the network raised
            raise RewardError(
                f"{self.name} failed ({type(error).__name__}: {error}). Its workers need this version of Reward Desk.",
                code="unsupported",
            ) from None

    def _result(self, future: Any) -> Any:
        """Dask gives a lost worker's piece to another. With none left, it would wait for ever."""
        idle_seconds = 0
        while idle_seconds < _WORKER_SECONDS:
            try:
                return future.result(timeout=_POLL_SECONDS)
            except TimeoutError:
                idle_seconds = 0 if self.client.nthreads() else idle_seconds + _POLL_SECONDS
        raise RewardError(f"{self.name} has had no worker for {_WORKER_SECONDS} seconds.", code="not-found")
