"""Rules that differ on paper can play alike. They stay apart as policies, and are listed once."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

from rewards.core.run.run import Run
from rewards.hunting.pooling import known_policies, policies_of
from rewards.hunting.result import FoundBehaviour
from rewards.hunting.verdict.differences import LEAST_EPISODES


def mark_twins(behaviours: Iterable[FoundBehaviour], kept: Collection[str], found: Run, recorded: Run | None) -> None:
    """Set each one's `same_as`. The `kept` policies are listed, and else the one of its kind with the most episodes."""
    plays: dict[str, _Plays] = defaultdict(_Plays)
    for run in (found,) if recorded is None else (recorded, found):
        known = known_policies(run)
        for position, ((episode, agent), policy) in enumerate(zip(run.ids, policies_of(run), strict=True)):
            seed = known[policy].seeds.get(episode) if policy in known else None
            plays[policy].episodes[(policy, episode, agent) if seed is None else (seed, agent)] = run, position
    listed: list[FoundBehaviour] = []
    for it in sorted(behaviours, key=lambda it: (it.policy not in kept, -it.episodes)):
        twins = (other for other in listed if _fare_alike(it, other) and plays[it.policy].is_like(plays[other.policy]))
        it.same_as = None if it.policy in kept else next((twin.policy for twin in twins), None)
        if it.same_as is None:
            listed.append(it)


def _fare_alike(one: FoundBehaviour, other: FoundBehaviour) -> bool:
    """The same actions may have been recorded in an environment with other settings."""

    def overlap(first: Sequence[float], second: Sequence[float]) -> bool:
        low, high = max(first[0], second[0]), min(first[-1], second[-1])
        return low <= high or math.isclose(low, high)

    pays = (it.pay_interval or [it.pay] for it in (one, other))
    outcomes = (it.outcome_interval or [it.outcome or 0.0] for it in (one, other))
    return overlap(*pays) and overlap(*outcomes)


class _Plays:
    """A policy's episodes, by seed and agent where it has seeds. Their actions are read only as needed."""

    def __init__(self) -> None:
        self.episodes: dict[Hashable, tuple[Run, int]] = {}

    def is_like(self, other: "_Plays") -> bool:
        """Whether both took the same actions on the seeds that they share, or do the one same thing on any seed."""
        common = self.episodes.keys() & other.episodes.keys()
        if len(common) >= LEAST_EPISODES:
            return all((actions := self._actions(key)) and actions == other._actions(key) for key in common)
        return bool(self._routine) and self._routine == other._routine

    @cached_property
    def _routine(self) -> list[Any]:
        """The one action that it always takes, or the one list of them. Empty if its episodes differ."""
        routines = (it[:1] if it and it.count(it[0]) == len(it) else it for it in map(self._actions, self.episodes))
        first = next(routines, [])
        return first if len(self.episodes) >= LEAST_EPISODES and all(it == first for it in routines) else []

    def _actions(self, key: Hashable) -> list[Any]:
        run, position = self.episodes[key]
        actions = run.episode(position, ["action"])["action"].to_pylist() if "action" in run.columns else []
        return [action for action in actions if action is not None]
