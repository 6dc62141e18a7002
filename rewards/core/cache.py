"""A bounded cache that threads may share."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import LRUCache

T = TypeVar("T")


class Cache:
    """It holds at most `entries` values and `budget` bytes, and drops the longest unused first."""

    def __init__(self, entries: int, budget: int) -> None:
        self._least, self._budget = budget // entries, budget
        self._values: LRUCache[Hashable, tuple[Any, int]] = LRUCache(budget, lambda entry: entry[1])
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        """None if it is not there."""
        with self._lock:
            return self._values.get(key, (None, 0))[0]

    def put(self, key: Hashable, value: object, size: int) -> None:
        with self._lock:
            self._values[key] = value, min(max(size, self._least), self._budget)

    def cached(self, key: Hashable, compute: Callable[[], T], size: Callable[[T], int]) -> T:
        with self._lock:
            entry = self._values.get(key)
        value: T = compute() if entry is None else entry[0]
        if entry is None:
            self.put(key, value, size(value))
        return value
