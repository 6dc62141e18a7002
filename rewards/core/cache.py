"""A bounded cache that threads may share."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from cachetools import LRUCache

T = TypeVar("T")


class Cache:
    """It holds at most `entries` values and `budget` bytes, and drops the longest unused first."""

    def __init__(self, entries: int, budget: int) -> None:
        self._budget = budget
        self._least = budget // entries  # a smaller value counts as this size, which bounds their number
        self._values: LRUCache[Hashable, tuple[Any, int]] = LRUCache(budget, lambda entry: entry[1])
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        """The value kept under `key`; None if there is none."""
        with self._lock:
            return self._values.get(key, (None, 0))[0]

    def put(self, key: Hashable, value: object, size: int) -> None:
        """Keep `value`, which takes `size` bytes. One that is over the budget is kept alone."""
        with self._lock:
            self._values[key] = value, min(max(size, self._least), self._budget)

    def cached(self, key: Hashable, compute: Callable[[], T], size: Callable[[T], int]) -> T:
        """The value kept under `key`, or else `compute()`, which is then kept. Two threads may both compute it."""
        with self._lock:
            entry = self._values.get(key)
        if entry is not None:
            return cast(T, entry[0])
        value = compute()
        self.put(key, value, size(value))
        return value
