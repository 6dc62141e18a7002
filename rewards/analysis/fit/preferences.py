"""A preference says that one policy or episode should be paid more than another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, product

import numpy as np

from rewards.analysis.sensitivity import policies
from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.run.run import Run

EPISODE = "episode:"  # before an id that a policy shares
Names = str | int | Sequence[str | int]  # one place in an order: a name, names joined by commas, or a list of names


@dataclass(frozen=True)
class Side:
    """One side of a preference: a policy, an episode, or one agent of an episode."""

    name: str
    is_policy: bool
    positions: Ints = field(compare=False)  # of its results in the run. It is paid the mean of their returns

    def __str__(self) -> str:
        return self.name if self.is_policy else f"episode {self.name}"


@dataclass(frozen=True)
class Preference:
    """`better` should be paid more than `worse`."""

    better: Side
    worse: Side

    @property
    def of_policies(self) -> bool:
        return self.better.is_policy and self.worse.is_policy

    def __str__(self) -> str:
        return f"{self.better} above {self.worse}"


def preferences_of(run: Run, prefer: Iterable[Sequence[Names]], reach: int = 1) -> list[Preference]:
    """The distinct preferences in `prefer`, whose names are looked up in `run`.

    Each entry is an order, best first. A place in it is a name or several, and outranks the next `reach` places.
    """
    finder = _SideFinder(run)
    preferences = []
    for order in prefer:
        if isinstance(order, str | int) or len(order) < 2:
            raise RewardError(f"a preference is two or more names, best first, not {quoted(order)}.", code="bad-value")
        places = [finder.sides(names) for names in order]
        for index, above in enumerate(places):
            below = chain(*places[index + 1 : index + 1 + reach])
            preferences += [Preference(better, worse) for better, worse in product(above, below)]
    of_itself = [pair.better for pair in preferences if pair.better == pair.worse]
    if of_itself and reach == 1:  # further apart it is a circle, which a fit reports
        raise RewardError(f"{quoted(of_itself[0].name)} can't be preferred to itself.", code="bad-value")
    return [pair for pair in dict.fromkeys(preferences) if pair.better != pair.worse]


def episode_name(run: Run, position: int) -> str:
    """What a preference calls the result at a position: EPISODE, or EPISODE/AGENT."""
    episode, agent = run.ids[position]
    return episode if agent is None else f"{episode}/{agent}"


def find_episode(run: Run, name: str) -> int | None:
    """The position of the result that `episode_name` calls `name`, if any. An id may itself hold a slash."""
    slashes = [index for index, letter in enumerate(name) if letter == "/"]
    readings = [(name, None), *((name[:slash], name[slash + 1 :]) for slash in slashes)]
    for episode, agent in readings:
        position = run.position(episode, agent)
        if position is not None:
            return position
    return None


def differences(preferences: Sequence[Preference], matrix: Floats) -> Floats:
    """A row for each preference: its better side's mean row of `matrix`, less its worse side's."""
    means = {side: matrix[side.positions].mean(axis=0) for side in sides_of(preferences)}
    rows = [means[pair.better] - means[pair.worse] for pair in preferences]
    return np.array(rows, dtype=np.float64).reshape(len(preferences), matrix.shape[1])


def sides_of(preferences: Sequence[Preference]) -> list[Side]:
    """Every side that the preferences name, once, in order of first appearance."""
    return list(dict.fromkeys(side for pair in preferences for side in (pair.better, pair.worse)))


def is_circle(preferences: Sequence[Preference]) -> bool:
    """Whether they contradict each other whatever the reward, as A above B and B above A do."""
    return Counter(pair.better for pair in preferences) == Counter(pair.worse for pair in preferences)


class _SideFinder:
    """Looks names up in a run, each only once. A name is a policy's, or else an episode's."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.policies = policies(run)
        self.found: dict[str, Side | None] = {}

    def sides(self, names: Names) -> list[Side]:
        """The sides at one place in an order. A text is split at commas only if it is no name as a whole."""
        if isinstance(names, Iterable) and not isinstance(names, str):
            if not len(names):
                raise RewardError("one side of a preference is empty.", code="bad-value")
            return [side for name in names for side in self.sides(name)]
        if whole := self._side(str(names)):
            return [whole]
        sides = []
        for name in map(str.strip, str(names).split(",")):
            side = self._side(name)
            if side is None:
                raise self._unknown(name)
            sides.append(side)
        return sides

    def _side(self, name: str) -> Side | None:
        if name not in self.found:
            self.found[name] = self._look_up(name)
        return self.found[name]

    def _look_up(self, name: str) -> Side | None:
        if self.policies and name in self.policies.names:
            return Side(name, True, np.flatnonzero(self.policies.codes == self.policies.names.index(name)))
        for episode in (name, name.removeprefix(EPISODE)):
            positions = self._results_of(episode)
            if len(positions):
                return Side(episode, False, positions)
        return None

    def _results_of(self, name: str) -> Ints:
        """The positions that a name stands for. An id alone is all of that episode's agents, EPISODE/AGENT one."""
        run = self.run
        if (position := find_episode(run, name)) is not None:
            return np.array([position], dtype=np.intp)
        if "agent" not in run.keys or name.startswith(EPISODE):
            return np.array([], dtype=np.intp)
        return np.flatnonzero(run.index.get_level_values("episode") == name)

    def _unknown(self, name: str) -> RewardError:
        run = self.run
        if "policy" in run.labels and (run.episodes["policy"] == name).any():
            if not (run.episodes["policy"][run.picked] == name).any():
                cause = f"the policy {quoted(name)} is left out by the filter {quoted(run.where)}."
                return RewardError(cause, code="missing-data")
            cause = "it is the only policy" if self.policies is None else "all of its episodes were cut off"
            return RewardError(
                f"the policy {quoted(name)} can't be ranked, since {cause}.", code="missing-data", place=run.name
            )
        episodes = (episode_name(run, position) for position in range(min(run.layout.count, 1000)))
        hint = suggest(name, self.policies.names if self.policies else episodes)
        return RewardError(f"{run.name} has no policy or episode {quoted(name)}.{hint}", code="unknown-name")
