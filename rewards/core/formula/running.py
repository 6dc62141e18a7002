"""`cumsum`, `cummin`, `cummax` and `since`: values that build up along an episode, and may start afresh."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rewards.core.formula.stateful import EpisodeState, Resumed

if TYPE_CHECKING:
    from rewards.core.formula.arrays import Episodes, Flags, Floats, Ints, Rows

_NEVER = np.float64(0)


@dataclass(frozen=True)
class Running(EpisodeState):
    """Joins each step's value to the result so far. It passes over a missing one."""

    join: np.ufunc
    nothing: float  # the result before any value

    remembers_result = True

    def array(self, rows: Rows, resumed: Resumed | None, *args: Floats) -> Floats:
        values, restarts = self.inputs(*args)
        if resumed is not None:
            values = values.copy()
            here = values[..., resumed.rows]
            values[..., resumed.rows] = np.where(restarts[..., resumed.rows], here, self.join(resumed.values, here))
        return _accumulated(self.join, values, restarts, rows)

    def handed_on(self, rows: Rows, *args: Floats) -> tuple[Floats, ...]:
        """The result of these rows alone, and whether it has started afresh among them."""
        values, restarts = self.inputs(*args)
        restarted = _accumulated(np.maximum, restarts.astype(np.float64), np.zeros(len(rows), dtype=bool), rows)
        return _accumulated(self.join, values, restarts, rows), restarted

    def joined(self, stretches: Episodes, *handed_on: Floats) -> Floats:
        results, restarted = handed_on
        return _accumulated(self.join, results, restarted != 0, stretches)

    def step(self, first: float, before: Any, *args: Any) -> Any:
        values, restarts = self.inputs(*args)
        return values if first else np.where(restarts, values, self.join(before, values))

    def inputs(self, x: Any, restart: Any = _NEVER) -> tuple[Floats, Flags]:
        """What each step adds, and where the result starts afresh. The flags have no axis that they don't need."""
        values, _ = np.broadcast_arrays(np.where(np.isnan(x), self.nothing, x), restart)
        return values, np.broadcast_to(_holds(restart), np.shape(restart)[:-1] + values.shape[-1:])


class Since(Running):
    """A count that starts afresh, at 0, where the flag holds."""

    def inputs(self, x: Any, restart: Any = _NEVER) -> tuple[Floats, Flags]:
        holds = _holds(x)
        return np.where(holds, 0.0, 1.0), holds


def _holds(flag: Any) -> Any:
    return np.abs(flag) > 0  # which a missing one is not


def _accumulated(join: np.ufunc, values: Floats, restarts: Flags, episodes: Episodes) -> Floats:
    """`join` along each episode. The rows are the last axis."""
    if restarts.ndim > 1:  # each element starts afresh on steps of its own
        values, restarts = np.broadcast_arrays(values, restarts)
        results = [_accumulated(join, *element, episodes) for element in zip(values, restarts, strict=True)]
        return np.stack(results)
    order = episodes.shuffled
    begins = restarts.copy() if order is None else restarts[order]
    begins[episodes.starts[:-1]] = True
    result = np.empty(values.shape)
    for places in _equally_long(np.flatnonzero(begins), len(begins)):
        rows = places if order is None else order[places]
        result[..., rows] = join.accumulate(values[..., rows], axis=-1)
    return result


def _equally_long(starts: Ints, stop: int) -> list[Ints]:
    """The places of each stretch from one of `starts` to the next: a matrix for each length, with a stretch a row.

    A difference of sums over the whole run would be quicker, but would round otherwise than an environment does.
    """
    lengths = np.diff(starts, append=stop)
    by_length = np.argsort(lengths, kind="stable")
    distinct, firsts = np.unique(lengths[by_length], return_index=True)
    groups = np.split(starts[by_length], firsts[1:])
    return [group[:, None] + np.arange(length) for group, length in zip(groups, distinct, strict=True)]
