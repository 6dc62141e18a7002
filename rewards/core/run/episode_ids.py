"""The ids of very many episodes, without a Python object for each."""

from collections.abc import Sequence
from typing import Any, overload

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

EpisodeId = tuple[str, str | None]  # the episode, and the agent if the run has agents


class EpisodeIds(Sequence[EpisodeId]):
    """It reads like the tuple of each episode's id and agent, and makes only the entries that are asked for.

    >>> ids = EpisodeIds(pd.Index(["a", "b"]))
    >>> ids[1], ids.position("b", None), ids.position("c", None)
    (('b', None), 1, None)
    """

    def __init__(self, index: "pd.Index[Any]") -> None:
        self._levels = [pa.chunked_array(pa.array(index.get_level_values(at))) for at in range(index.nlevels)]

    def __len__(self) -> int:
        return len(self._levels[0])

    @overload
    def __getitem__(self, at: int) -> EpisodeId: ...
    @overload
    def __getitem__(self, at: slice) -> tuple[EpisodeId, ...]: ...
    def __getitem__(self, at: int | slice) -> EpisodeId | tuple[EpisodeId, ...]:
        episodes, *agents = self._levels
        if isinstance(at, slice):
            ids = episodes[at].to_pylist()
            return tuple(zip(ids, agents[0][at].to_pylist() if agents else [None] * len(ids), strict=True))
        return episodes[int(at)].as_py(), agents[0][int(at)].as_py() if agents else None

    def __iter__(self) -> Any:
        return iter(self[:])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EpisodeIds | tuple) and self[:] == other[:]

    def __hash__(self) -> int:
        return hash(self[:])

    def position(self, episode: str | None, agent: str | None) -> int | None:
        """Where an episode is; None if there is no such episode. It takes a scan, of a few milliseconds a million."""
        wanted = [episode] if agent is None else [episode, agent]
        if episode is None or len(wanted) != len(self._levels):
            return None
        matches = [pc.equal(level, value) for level, value in zip(self._levels, wanted, strict=True)]
        found = pc.index(pc.and_(matches[0], matches[-1]), True).as_py()
        return None if found < 0 else int(found)
