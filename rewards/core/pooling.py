"""Add up the agents of each episode: by a label such as the faction, or as one team."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rewards.core.arrays import Flags, Floats, Ints
from rewards.core.layout import Layout
from rewards.core.run import Run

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


class _PooledLayout:
    """Formulas and the discount still run along each agent's own steps. Only the sums are wider."""

    def __init__(self, layout: Layout, pool_of: Ints, *, mean: bool) -> None:
        self.layout, self.pool_of = layout, pool_of
        self.count = int(pool_of.max()) + 1
        self.lengths = np.bincount(pool_of, layout.lengths).astype(np.intp)
        self.divisor = np.bincount(pool_of) if mean else np.ones(self.count)

    def sums(self, values: Floats, discounts: Floats | None = None) -> Floats:
        return np.asarray(np.bincount(self.pool_of, self.layout.sums(values, discounts)) / self.divisor)

    def counts(self, flags: Flags) -> Floats:
        return np.asarray(np.bincount(self.pool_of, self.layout.counts(flags)), dtype=np.float64)

    def ends(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.pool_of, self.layout.ends(values)) / self.divisor)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.layout, name)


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
        self.layout = _PooledLayout(run.layout, self.pool_of, mean=unit != TEAM)  # type: ignore[assignment]
        self.labels = tuple(label for label in run.labels if label != "faction" or unit == "faction")

    def cached(self, key: Any, compute: Any, size: Any) -> Any:
        """It shares the run's cache, and with it the bound on memory."""
        return self.whole.cached(key if key[0] == "column" else (self.unit, key), compute, size)

    def place(self, row: int) -> str:
        return self.whole.place(row)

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
