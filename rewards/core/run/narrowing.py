"""A run narrowed to some of its episodes, after scoring.

Every episode keeps its position and is still scored, so ids, z-scores and advantages are those of the whole run.
Only `picked` changes, and with it `ranked`: whatever lists, averages or ranks episodes goes by those two.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Final, TypeVar, Unpack

import numpy as np

from rewards.core.formula.arrays import Flags
from rewards.core.run.run import Run, RunArguments

T = TypeVar("T")
_SHARED = ("index", "ids", "groups", "lines", "_episodes")  # slow to work out, and the same as the whole run's


class NarrowedRun(Run):
    """A view of `whole` in which only the `picked` episodes count. `where` is the search that picked them.

    >>> import pandas as pd
    >>> run = NarrowedRun(Run(pd.DataFrame({"episode": ["a", "b"], "speed": [1, 5]})), np.array([False, True]), "fast")
    >>> run.ids, run.ranked.tolist()
    ((('a', None), ('b', None)), [False, True])
    """

    def __init__(self, whole: Run, picked: Flags, where: str) -> None:
        self.whole: Final = whole
        self._picked = picked.copy()
        self._picked.flags.writeable = False
        self._where = where
        self._digest = hashlib.sha256(np.packbits(picked).tobytes()).digest()
        vars(self).update({name: getattr(whole, name) for name in _SHARED})
        super().__init__(**whole._arguments())

    @cached_property
    def picked(self) -> Flags:
        return self._picked

    @property
    def where(self) -> str:
        return self._where

    def cached(self, key: Hashable, compute: Callable[[], T], size: Callable[[T], int]) -> T:
        """It shares the whole run's cache, and with it the bound on memory."""
        return self.whole.cached((self._where, self._digest, key), compute, size)

    def replace(self, **changes: Unpack[RunArguments]) -> Run:
        """The changed run, narrowed to the same episodes unless it has other steps."""
        changed = self.whole.replace(**changes)
        return changed if "steps" in changes else NarrowedRun(changed, self.picked, self.where)


def unnarrowed(run: Run) -> Run:
    """`run` without any search that has narrowed it."""
    return run.whole if isinstance(run, NarrowedRun) else run
