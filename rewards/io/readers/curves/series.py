"""Named series over a training axis: what every source of curves is read into."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from rewards.core.errors import RewardError, quoted
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.notes import Note
from rewards.core.run.training import ANY_AXIS
from rewards.io.readers.curves.names import is_reward_curve

MAX_RUNS = 1000


class Series(NamedTuple):
    """One quantity's points, in the order in which they were logged."""

    at: Floats  # on the training axis
    values: Floats
    order: Ints  # of each point among all that its training run logged

    def where(self, kept: np.ndarray) -> "Series":
        """The points that `kept` picks."""
        return Series(self.at[kept], self.values[kept], self.order[kept])


@dataclass(frozen=True)
class History:
    """All that one training run logged."""

    series: dict[str, Series]
    run: str = ""  # its name, which matters only beside others
    axis: str = ANY_AXIS
    notes: list[Note] = field(default_factory=list)
    file: str = ""  # that it was read from, within the folder that was opened
    times: dict[str, Floats] = field(default_factory=dict)  # when each series' points were logged, if that is known

    @property
    def reward_names(self) -> list[str]:
        """The series that are named like the reward or a part of it."""
        return [name for name in self.series if is_reward_curve(name)]


def series_of(points: Iterable[tuple[str, float, float]]) -> dict[str, Series]:
    """The series of points that are each a name, a place on the axis and a value."""
    gathered: dict[str, list[tuple[float, float, int]]] = {}
    for order, (name, at, value) in enumerate(points):
        gathered.setdefault(name, []).append((at, value, order))
    columns = {name: np.array(rows, dtype=float).T for name, rows in gathered.items()}
    return {name: Series(at, values, order.astype(np.intp)) for name, (at, values, order) in columns.items()}


def attempts(history: History, leading: list[str]) -> list[History]:
    """The history, cut wherever the axis goes back in one of the `leading` series, as when training starts again."""
    turns: list[tuple[int, int]] = []
    for name in leading:
        at, _, order = history.series[name]
        back = np.flatnonzero(at[1:] < at[:-1])
        turns += zip(order[back + 1].tolist(), order[back].tolist(), strict=True)
    starts = [0]
    for after, before in sorted(turns):
        if before >= starts[-1]:
            starts.append(after)
    if len(starts) == 1:
        return [history]
    if len(starts) > MAX_RUNS:
        message = f"the steps of {quoted(leading[0])} go back over {MAX_RUNS:,} times, so they are no training axis."
        raise RewardError(f"{message} Name the column that is: --read step=COLUMN.", code="bad-value")
    pieces: list[dict[str, Series]] = [{} for _ in starts]
    for name, series in history.series.items():
        cuts = [*np.searchsorted(series.order, starts), len(series.order)]
        for piece, start, stop in zip(pieces, cuts, cuts[1:], strict=False):
            if stop > start:
                piece[name] = series.where(np.arange(start, stop))
    return [replace(history, series=piece, run=f"{history.run} #{n}".strip()) for n, piece in enumerate(pieces, 1)]


def by_place(series: Series) -> "pd.Series[float]":
    """The values by their place on the axis, with the mean of any that share one."""
    values = pd.Series(series.values, index=series.at)
    return values if values.index.is_unique else values.groupby(level=0).mean()
