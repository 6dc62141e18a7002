"""A wish says that one policy or episode should be paid more than another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, product

import numpy as np

from rewards.analysis.sensitivity import policies
from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.run.run import Run

EPISODE = "episode:"  # before an id that a policy shares
Names = str | int | Sequence[str | int]


@dataclass(frozen=True)
class Side:
    name: str
    is_policy: bool
    positions: Ints = field(compare=False)  # it is paid the mean of their returns

    def __str__(self) -> str:
        return self.name if self.is_policy else f"episode {self.name}"


@dataclass(frozen=True)
class Preference:
    better: Side
    worse: Side

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.better, self.worse

    @property
    def of_policies(self) -> bool:
        return self.better.is_policy and self.worse.is_policy

    def __str__(self) -> str:
        return f"{self.better} above {self.worse}"


def wishes_of(run: Run, prefer: Iterable[Sequence[Names]], reach: int = 1) -> list[Preference]:
    """Each entry is an order, best first. A place in it is a name or several, and outranks the next `reach` places."""
    finder, wishes = _Finder(run), []
    for order in prefer:
        if isinstance(order, str | int) or len(order) < 2:
            raise RewardError(f"a preference is two or more names, best first, not {quoted(order)}.")
        places = [finder.sides(names) for names in order]
        for at, above in enumerate(places, 1):
            wishes += [Preference(*pair) for pair in product(above, chain(*places[at : at + reach]))]
    for wish in wishes if reach == 1 else ():  # further apart it is a circle, which a fit reports
        if wish.better == wish.worse:
            raise RewardError(f"{quoted(wish.better.name)} can't be preferred to itself.")
    return [wish for wish in dict.fromkeys(wishes) if wish.better != wish.worse]


def episode_name(run: Run, position: int) -> str:
    """What a preference calls the result at a position."""
    episode, agent = run.ids[position]
    return episode if agent is None else f"{episode}/{agent}"


def find_episode(run: Run, name: str) -> int | None:
    """The inverse of `episode_name`. An id may itself hold a slash."""
    splits = [(name, None), *((name[:at], name[at + 1 :]) for at, letter in enumerate(name) if letter == "/")]
    return next((position for split in splits if (position := run.position(*split)) is not None), None)


def differences(wishes: Sequence[Preference], matrix: Floats) -> Floats:
    """A row for each wish: its better side's mean row of `matrix`, less its worse side's."""
    means = {side: matrix[side.positions].mean(axis=0) for side in sides_of(wishes)}
    rows = [means[wish.better] - means[wish.worse] for wish in wishes]
    return np.array(rows, dtype=np.float64).reshape(len(wishes), matrix.shape[1])


def sides_of(wishes: Sequence[Preference]) -> list[Side]:
    return list(dict.fromkeys(side for wish in wishes for side in wish.sides))


def is_circle(wishes: Sequence[Preference]) -> bool:
    """Whether they contradict each other whatever the reward, as A above B and B above A do."""
    return Counter(wish.better for wish in wishes) == Counter(wish.worse for wish in wishes)


class _Finder:
    def __init__(self, run: Run) -> None:
        self.run, self.policies = run, policies(run)
        self.found: dict[str, Side | None] = {}

    def sides(self, names: Names) -> list[Side]:
        if isinstance(names, Iterable) and not isinstance(names, str):
            if not len(names):
                raise RewardError("one side of a preference is empty.")
            return [side for name in names for side in self.sides(name)]
        whole = self.side(str(names))
        return [whole] if whole else [self.side(it) or self.fail(it) for it in map(str.strip, str(names).split(","))]

    def side(self, name: str) -> Side | None:
        if name not in self.found:
            if self.policies and name in self.policies.names:
                positions = np.flatnonzero(self.policies.codes == self.policies.names.index(name))
                self.found[name] = Side(name, True, positions)
            else:
                episode = name if len(self.episode(name)) else name.removeprefix(EPISODE)
                positions = self.episode(episode)
                self.found[name] = Side(episode, False, positions) if len(positions) else None
        return self.found[name]

    def episode(self, name: str) -> Ints:
        """An id alone is all of that episode's agents, and EPISODE/AGENT is one of them."""
        run = self.run
        if (position := find_episode(run, name)) is not None:
            return np.array([position], dtype=np.intp)
        if "agent" not in run.keys or name.startswith(EPISODE):
            return np.array([], dtype=np.intp)
        return np.flatnonzero(run.index.get_level_values("episode") == name)

    def fail(self, name: str) -> Side:
        run = self.run
        if "policy" in run.labels and (run.episodes["policy"] == name).any():
            cause = "it is the only policy" if self.policies is None else "all of its episodes were cut off"
            raise RewardError(f"{run.name}: the policy {quoted(name)} can't be ranked, since {cause}.")
        episodes = (episode_name(run, position) for position in islice(range(run.layout.count), 1000))
        hint = suggest(name, self.policies.names if self.policies else episodes)
        raise RewardError(f"{run.name} has no policy or episode {quoted(name)}.{hint}")
