"""Add up the agents of each episode: by a label such as their policy, or as one team.

A unit is what a result is per: "agent", one of those labels, `TEAM` or `TEAM_MEAN`. A pool is the agents of one
episode that make up one result.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, Final, TypeVar, Unpack

import numpy as np
import pandas as pd

from rewards.core.domains import domains
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.run.layout import Layout
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run, RunArguments

TEAM, TEAM_MEAN = "team", "team_mean"
T = TypeVar("T")


def units(run: Run) -> list[str]:
    """What a run's results can be per. The first is the run as it stands.

    A label that any domain pools by serves every run that has it, whatever the run's own domain.
    """
    if "agent" not in run.keys:
        return ["agent"]
    kinds = [label for domain in domains().values() for label in domain.agent_kinds]
    labels = dict.fromkeys([*kinds, *_alliances(), "policy"])
    return ["agent", *(label for label in labels if label in run.labels), TEAM, TEAM_MEAN]


def pooled(run: Run, unit: str) -> Run:
    """`run` with one result for each `unit` in each episode; the run itself if it has no such unit."""
    if unit == "agent" or unit not in units(run):
        return run
    return run.cached(("pooled", unit), lambda: PooledRun(run, unit), lambda view: view.pool_of.nbytes)


def unpooled(run: Run) -> Run:
    """The reverse of `pooled`: the run with a result for each agent."""
    return run.whole if isinstance(run, PooledRun) else run


def members_of(run: Run, position: int) -> list[int]:
    """The positions, in the run as it was recorded, that make up one result."""
    return np.flatnonzero(run.pool_of == position).tolist() if isinstance(run, PooledRun) else [position]


def _alliances() -> list[str]:
    return [label for domain in domains().values() for label in domain.agent_alliances]


class PooledRun(Run):
    """A view of `whole` for scoring, whose episodes are its pools. Replays use `whole` itself.

    A team's return and outcome are sums. The other units differ in size, so theirs are means over the members.
    """

    def __init__(self, whole: Run, unit: str) -> None:
        pool_ids = whole.index.get_level_values("episode")
        if unit not in (TEAM, TEAM_MEAN):
            pool_ids = pd.MultiIndex.from_arrays([pool_ids, whole.episodes[unit]])
        self.whole: Final = whole
        self.unit: Final = unit
        self.pool_of: Final = pool_ids.factorize()[0]  # for each position in `whole`, its position here
        self.pool_of.flags.writeable = False
        self._pools = pool_ids.unique()
        self.divisors: Final = np.ones(len(self._pools)) if unit == TEAM else np.bincount(self.pool_of)
        arguments = whole._arguments()
        # A list of the alliances in a pool would tell nothing, since their names hold only within one episode.
        arguments["labels"] = [label for label in whole.labels if label == unit or label not in _alliances()]
        super().__init__(**arguments)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return self.whole.keys[: self._pools.nlevels]

    @cached_property
    def index(self) -> pd.Index[Any]:
        return self._pools.set_names(self.keys)

    @cached_property
    def layout(self) -> Layout:
        """Only its count and lengths hold: formulas and the discount still run along each agent's own steps."""
        lengths = np.bincount(self.pool_of, self.whole.layout.lengths).astype(np.intp)
        return Layout(np.append(0, np.cumsum(lengths)))

    @cached_property
    def picked(self) -> Flags:
        """A pool is picked, with all of its members, if any of them is."""
        return np.bincount(self.pool_of, self.whole.picked) > 0

    @property
    def where(self) -> str | None:
        return self.whole.where

    @cached_property
    def groups(self) -> None:
        return None

    @cached_property
    def groupings(self) -> Mapping[str, pd.Series[str]]:
        return MappingProxyType({name: self._episodes[name] for name in self.labels})

    @cached_property
    def _episodes(self) -> pd.DataFrame:
        pools = self.whole.episodes.groupby(self.pool_of)
        table = pools[["steps"]].sum().assign(finished=pools["finished"].first())
        for label in self.labels:
            table[label] = pools[label].agg(lambda values: " + ".join(sorted(set(values))))
        return table.set_axis(self.index)

    def reduce(self, queries: Sequence[Query], knobs: Mapping[str, float]) -> list[Floats]:
        """The whole run's answers, with those that have a value for each agent pooled."""
        answers = self.whole.reduce(queries, knobs)
        return [self._pool(query, answer) for query, answer in zip(queries, answers, strict=True)]

    def _pool(self, query: Query, answer: Floats) -> Floats:
        if query.kind == "peak":  # it is about the run as a whole
            return answer
        divisor = 1 if query.kind == "count" else self.divisors
        return np.bincount(self.pool_of, answer) / divisor

    def cached(self, key: Hashable, compute: Callable[[], T], size: Callable[[T], int]) -> T:
        """It shares the run's cache, and with it the bound on memory."""
        return self.whole.cached((self.unit, key), compute, size)

    def replace(self, **changes: Unpack[RunArguments]) -> Run:
        """The changed run, pooled in the same way."""
        return pooled(self.whole.replace(**changes), self.unit)

    def sample(self, most: int | None = None) -> Run:
        """The whole run's sample, pooled in the same way."""
        drawn = self.whole.sample(most)
        return self if drawn is self.whole else pooled(drawn, self.unit)
