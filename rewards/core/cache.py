"""A bounded cache that threads may share."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar, cast

from cachetools import LRUCache

T = TypeVar("T")


class unlocked_property(Generic[T]):
    """`functools.cached_property` for objects of which each thread has its own.

    Until Python 3.12 that has one lock for all instances, so their threads would compute it in turn.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return cast(T, self)
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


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
