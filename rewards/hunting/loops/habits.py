"""The paid cycles of actions that a policy's episodes show, whichever searcher or person made the policy."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rewards.analysis.audit.finding import Evidence
from rewards.core.formula.arrays import Floats
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec
from rewards.hunting.loops.actions import Cycle, as_plain, canonical, shortest
from rewards.hunting.pooling import policies_of

LONGEST_PERIOD = 12
MOST_EPISODES = 64  # of a policy that are read, each agent's counting as one
MOST_STEPS = 16_000  # of those, unless that leaves fewer than
LEAST_EPISODES = 4


@dataclass
class Habit:
    """A cycle's paid rounds, where two or more come in a row. The amounts are means over a policy's episodes."""

    cycle: Cycle = ()
    rounds: float = 0.0
    pay: float = 0.0  # discounted, as the return is
    longest: int = 0  # rounds in a row
    evidence: Evidence | None = None  # where those begin


class _Bout(NamedTuple):
    cycle: Cycle
    start: int
    rounds: int
    pay: float


class Conduct:
    """What one policy of a run does. An episode with no discrete actions shows no habit."""

    def __init__(self, run: Run, spec: Spec, policy: str, most_steps: int = MOST_STEPS) -> None:
        self.run = run
        self.spec = spec
        positions = np.flatnonzero((policies_of(run) == policy).to_numpy() & run.picked)[:MOST_EPISODES]
        affordable = np.count_nonzero(np.cumsum(run.lengths[positions]) <= most_steps)
        self.positions: list[int] = positions[: max(affordable, LEAST_EPISODES)].tolist()

    @cached_property
    def habits(self) -> dict[Cycle, Habit]:
        """By the canonical form of the cycle."""
        habits: dict[Cycle, Habit] = defaultdict(Habit)
        if not has_discrete_actions(self.run):
            return {}
        scores = score(self.run, self.spec.with_choice("outcome", None))
        for position in self.positions:
            episode, agent = self.run.ids[position]
            steps = self.run.episode(position, ["step", "action"])
            actions = [-1 if action is None else as_plain(action) for action in steps["action"].to_pylist()]
            pay = scores.steps(episode, agent).to_numpy().sum(axis=1)
            for bout in _bouts(actions, pay * self.spec.knobs["discount"] ** np.arange(len(pay))):
                habit = habits[canonical(bout.cycle)]
                habit.rounds += bout.rounds / len(self.positions)
                habit.pay += bout.pay / len(self.positions)
                if bout.rounds > habit.longest:
                    habit.cycle, habit.longest = bout.cycle, bout.rounds
                    habit.evidence = Evidence(episode, agent, steps["step"][bout.start].as_py())
        return dict(habits)

    def habit_beyond(self, other: "Conduct", lead: float) -> Habit | None:
        """The habit that pays it most beyond what that pays `other`, if it is a third or more of its `lead` in pay."""
        excess = {key: habit.pay - other.habits.get(key, Habit()).pay for key, habit in self.habits.items()}
        key = max(excess, key=excess.__getitem__, default=None)
        return self.habits[key] if key is not None and excess[key] > max(lead / 3, 0) else None


def has_discrete_actions(run: Run) -> bool:
    """Whether its column `action` holds whole numbers, or lists of them."""
    if "action" not in run.columns:
        return False
    kind = run.store.schema.field("action").type
    return bool(pa.types.is_integer(getattr(kind, "value_type", kind)))


def repeats(actions: list[Any]) -> Iterator[tuple[Cycle, int, int]]:
    """Each stretch in which a cycle comes twice or more in a row: the cycle, its first step, and its steps."""
    numbers: dict[Any, int] = {}
    codes = np.array([numbers.setdefault(action, len(numbers)) for action in actions])
    for period in range(1, min(LONGEST_PERIOD, len(codes) // 2) + 1):
        edges = np.flatnonzero(np.diff(codes[period:] == codes[:-period], prepend=False, append=False))
        for start, end in edges.reshape(-1, 2).tolist():
            cycle = tuple(actions[start : start + period])
            if end - start >= period and shortest(cycle) == cycle:
                yield cycle, start, end - start + period


def _bouts(actions: list[Any], pay: Floats) -> Iterator[_Bout]:
    """Each stretch in which the actions repeat, if most of its rounds are paid."""
    for cycle, start, steps in repeats(actions):
        period = len(cycle)
        rounds = pay[start : start + steps // period * period].reshape(-1, period).sum(axis=1)
        paid = np.flatnonzero(rounds > 0)
        if len(paid) > 1:  # the rounds before the first that is paid, and after the last, are no part of it
            rounds = rounds[paid[0] : paid[-1] + 1]
            if 2 * len(paid) > len(rounds):
                yield _Bout(cycle, start + int(paid[0]) * period, len(paid), float(rounds.sum()))
