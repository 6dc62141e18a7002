"""Add up the agents of each episode: by a label such as the faction, or as one team."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rewards.core.formula.arrays import Floats
from rewards.core.run.layout import Layout
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run

TEAM, TEAM_MEAN = "team", "team_mean"
_UNIT_LABELS = ("profile", "faction", "policy")


def units(run: Run) -> list[str]:
    """What a run's results can be per. The first is the run as it stands."""
    if "agent" not in run.keys:
        return ["agent"]
    return ["agent", *(label for label in _UNIT_LABELS if label in run.labels), TEAM, TEAM_MEAN]


def pooled(run: Run, unit: str) -> Run:
    """`run` with one result for each `unit` in each episode; the run itself if it has no such unit."""
    if unit not in units(run)[1:]:
        return run
    return run.cached(("pooled", unit), lambda: PooledRun(run, unit), lambda it: it.pool_of.nbytes)


def members_of(run: Run, position: int) -> list[int]:
    """The positions, in the run as it was recorded, that make up one result."""
    return np.flatnonzero(run.pool_of == position).tolist() if isinstance(run, PooledRun) else [position]


class PooledRun(Run):
    """A view for scoring; replays use the run itself.

    A team's return and outcome are sums. The other units differ in size, so theirs are means over the members.
    """

    def __init__(self, run: Run, unit: str) -> None:
        derived = ("episodes", "index", "ids", "groupings", "groups", "ranked", "_positions")
        vars(self).update({name: value for name, value in vars(run).items() if name not in derived})
        self.whole, self.unit, self.groups = run, unit, None
        episodes = run.index.get_level_values("episode")
        keys = episodes if unit in (TEAM, TEAM_MEAN) else pd.MultiIndex.from_arrays([episodes, run.episodes[unit]])
        self.pool_of, pools = keys.factorize()[0], keys.unique()
        self.keys = run.keys[: pools.nlevels]
        self.index = pools.set_names(self.keys)
        # Only its count and lengths hold: formulas and the discount still run along each agent's own steps.
        self.layout = Layout(np.append(0, np.cumsum(np.bincount(self.pool_of, run.layout.lengths).astype(np.intp))))
        self._divisor = np.ones(len(pools)) if unit == TEAM else np.bincount(self.pool_of)
        self.labels = tuple(label for label in run.labels if label != "faction" or unit == "faction")

    def reduce(self, queries: Sequence[Query], knobs: Mapping[str, float]) -> list[Floats]:
        return [
            found if kind == "peak" else np.bincount(self.pool_of, found) / (1 if kind == "count" else self._divisor)
            for (kind, _), found in zip(queries, self.whole.reduce(queries, knobs), strict=True)
        ]

    def cached(self, key: Any, compute: Any, size: Any) -> Any:
        """It shares the run's cache, and with it the bound on memory."""
        return self.whole.cached((self.unit, key), compute, size)

    def sample(self, most: int | None = None) -> Run:
        drawn = self.whole.sample(most)
        return self if drawn is self.whole else pooled(drawn, self.unit)

    @cached_property
    def groupings(self) -> dict[str, pd.Series[str]]:
        return {name: self.episodes[name] for name in self.labels}

    @cached_property
    def episodes(self) -> pd.DataFrame:
        groups = self.whole.episodes.groupby(self.pool_of)
        table = groups[["steps"]].sum().assign(finished=groups["finished"].first())
        for label in self.labels:
            table[label] = groups[label].agg(lambda values: " + ".join(sorted(set(values))))
        return table.set_axis(self.index)
