"""Who does the pieces: this machine's threads, or a Dask cluster."""

import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

from rewards.core.errors import RewardError, quoted
from rewards.core.run.parts.tasks import perform
from rewards.core.run.steps import THREADS

_CONNECT_SECONDS, _WORKER_SECONDS = 10, 120


class Workers:
    """Results come back in the order of their calls, so sums don't depend on who did which."""

    def results(self, calls: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        with ThreadPoolExecutor(THREADS) as pool:
            yield from self._in_order((pool.submit(perform, *call) for call in calls), THREADS + 1)

    def _in_order(self, futures: Iterator[Any], ahead: int) -> Iterator[Any]:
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
    """Its workers need Reward Desk, and the files under the same paths."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise RewardError('a Dask cluster needs the extra "dask": pip install ".[dask]"') from None
        self.name = f"the Dask cluster at {quoted(address)}"
        try:
            self.client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise RewardError(f"{self.name} can't be reached: {error}") from None
        weakref.finalize(self, self.client.close)

    def results(self, calls: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        try:
            futures = (self.client.submit(perform, *call, pure=False) for call in calls)
            yield from self._in_order(futures, 2 * max(2, sum(self.client.nthreads().values())))
        except RewardError:
            raise
        except (Exception, CancelledError) as error:  # whatever a worker or the network raised
            raise RewardError(
                f"{self.name} failed ({type(error).__name__}: {error}). Its workers need this version of Reward Desk."
            ) from None

    def _result(self, future: Any) -> Any:
        """Dask gives a lost worker's piece to another. With none left, it would wait for ever."""
        idle = 0
        while idle < _WORKER_SECONDS:
            try:
                return future.result(timeout=5)
            except TimeoutError:
                idle = 0 if self.client.nthreads() else idle + 5
        raise RewardError(f"{self.name} has had no worker for {_WORKER_SECONDS} seconds.")
