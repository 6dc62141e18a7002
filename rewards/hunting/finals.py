"""The finals: the archive plays fresh seeds, the same for each, and every episode is recorded."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.notes import Note
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.hunting.archive import Entrant, going_on
from rewards.hunting.arena import SEARCH_SEEDS, Arena, Played
from rewards.hunting.behaviours import Behaviour
from rewards.hunting.budget import HuntBudget
from rewards.hunting.pool import Poll
from rewards.hunting.pooling import KnownPolicy, Seed
from rewards.hunting.searchers.simple import RandomActions
from rewards.io.combine import stacked
from rewards.io.tables.sheet import with_column
from rewards.training.tasks.base import EnvInstance, Observations

FIRST_EPISODES = 12  # of every behaviour, if there is time. The verdict asks for more of those that it hangs on
MOST_EPISODES = 200  # of one behaviour
_SEEDS_APART = 1000  # the first fresh seeds of two hunts whose own seeds differ by 1
_FIRST_SHARE = 0.5  # of the finals' budget, for the first episodes


@dataclass(eq=False)
class Finalist:
    """A behaviour of the archive or a policy that the user recorded, and its episodes.

    Unless it is recorded, `plays[i]` is on the same seed for all of them.
    """

    entrant: Entrant | None  # None if it is recorded
    plays: list[Played] = field(default_factory=list)
    recorded_as: str = ""  # its policy in the recording, if it is there
    earlier: dict[Seed, Played] = field(default_factory=dict)  # its episodes before this hunt
    first_seed: int = 0  # of `plays`
    known: KnownPolicy | None = None  # of a recorded policy: the behaviour that an earlier hunt knew it as

    @property
    def all_plays(self) -> list[Played]:
        """`plays`, and then its earlier episodes on other seeds."""
        if self.is_recorded:
            return self.plays
        again = set(range(self.first_seed, self.first_seed + len(self.plays)))
        return [*self.plays, *(play for seed, play in self.earlier.items() if seed not in again)]

    @property
    def behaviour(self) -> Behaviour | None:
        return self.entrant.candidate.behaviour if self.entrant else None

    @property
    def is_recorded(self) -> bool:
        """Then its episodes are on other seeds, and it can play no more."""
        return self.entrant is None


class _Recorded(NamedTuple):
    """A few episodes of one behaviour, from a worker."""

    plays: list[Played]
    seconds: float
    steps: pa.Table
    frames: dict[str, str]
    notes: Sequence[Note]
    details: dict[str, Any]  # for `Run`


@dataclass
class _Handover(Behaviour):
    first: Behaviour
    second: Behaviour
    after: int  # steps
    _steps: int = 0

    @property
    def description(self) -> str:
        return f"{self.first.description}, and then {self.second.description}"

    def begin(self, seed: int, instance: EnvInstance[Any]) -> None:
        self._steps = 0
        self.first.begin(seed, instance)
        self.second.begin(seed, instance)

    def act(self, observations: Observations) -> Sequence[Any]:
        self._steps += 1
        return (self.first if self._steps <= self.after else self.second).act(observations)


class Finals:
    """Plays the archive's episodes, as far as the budget goes up to the share `until`."""

    def __init__(self, archive: Sequence[Entrant], budget: HuntBudget, until: float) -> None:
        self._first_seed = budget.plan.seed * _SEEDS_APART % (SEARCH_SEEDS - MOST_EPISODES)
        self.finalists = [Finalist(entrant, first_seed=self._first_seed) for entrant in archive]
        self._budget = budget
        self._until = until
        self._recorded: dict[Finalist, list[_Recorded]] = {finalist: [] for finalist in self.finalists}

    def open(self) -> None:
        """Play everyone's first episodes: one at least, whatever the budget."""
        until = self._budget.used + _FIRST_SHARE * (self._until - self._budget.used)
        self._play(self.finalists, 1)
        self._play(self.finalists, self._affordable(self.finalists, FIRST_EPISODES, until))

    def play_up_to(self, finalists: Sequence[Finalist], episodes: int) -> bool:
        """Bring these up to so many episodes each, or as near as the budget allows. Gives whether any was added."""
        playing = [finalist for finalist in dict.fromkeys(finalists) if not finalist.is_recorded]
        return self._play(playing, self._affordable(playing, min(episodes, MOST_EPISODES), self._until))

    def hand_over(self, first: Finalist | None, second: Finalist, steps: Mapping[int, int]) -> list[Played]:
        """For each episode's number, `first` plays so many steps of it and `second` the rest. None acts at random.

        These episodes stay out of the run.
        """
        opening, ending = first.behaviour if first else RandomActions(), second.behaviour
        assert opening
        assert ending
        submit = self._budget.pool.submit
        futures = [
            submit(_replay, _Handover(opening, ending, after), self._first_seed + at) for at, after in steps.items()
        ]
        return list(self._budget.results(futures))

    def run(self, spec: Spec, policies: Mapping[Finalist, str], **details: Any) -> Run:
        """The episodes of the finalists that `policies` names, in its order, as POLICY-SEED."""
        tables = []
        frames: dict[str, str] = {}
        notes: list[Note] = []
        for finalist, policy in policies.items():
            for recorded in self._recorded.get(finalist, ()):
                ids = pc.binary_join_element_wise(policy, recorded.steps["episode"].cast(pa.string()), "-")
                steps = with_column(recorded.steps, "episode", ids)
                tables.append(with_column(steps, "policy", pa.repeat(policy, len(steps))))
                frames |= {f"{policy}-{seed}": text for seed, text in recorded.frames.items()}
                notes += recorded.notes
        notes = list(dict.fromkeys([*details.pop("notes"), *notes]))
        details = self._recorded[self.finalists[0]][0].details | details
        return Run(stacked(tables).combine_chunks(), spec, frames=frames, notes=notes, **details)

    def _affordable(self, finalists: Sequence[Finalist], episodes: int, until: float) -> int:
        left = min(until, self._budget.end) - self._budget.used
        costs = [(self._cost(finalist), len(finalist.plays)) for finalist in finalists]
        while episodes and sum(cost * max(0, episodes - played) for cost, played in costs) > max(left, 0):
            episodes -= 1
        return episodes

    def _cost(self, finalist: Finalist) -> float:
        """Of one more episode. The latest ones tell best, as the first also paid for imports."""
        steps = sum(play.length for play in finalist.plays) / len(finalist.plays)
        latest = self._recorded[finalist][-1]
        return self._budget.cost(steps, latest.seconds / len(latest.plays))

    def _play(self, finalists: Sequence[Finalist], episodes: int) -> bool:
        """In halves, so that two contenders keep four cores busy, and a slower one holds no core up for long."""
        pieces = []
        for finalist in finalists:
            seeds = range(self._first_seed + len(finalist.plays), self._first_seed + episodes)
            middle = len(seeds) // 2
            pieces += [(finalist, half) for half in (seeds[:middle], seeds[middle:]) if half]
        futures = [self._budget.pool.submit(_record, finalist.behaviour, seeds) for finalist, seeds in pieces]
        for (finalist, _), recorded in zip(pieces, self._budget.results(futures), strict=True):
            finalist.plays += recorded.plays
            self._recorded[finalist].append(recorded)
        return bool(pieces)


def _replay(arena: Arena, poll: Poll, behaviour: Behaviour, seed: int) -> Played:
    """In a worker. It starts as the recorded episode on that seed did."""
    arena.allow(poll=going_on(poll))
    return arena.record(behaviour, seed, str(seed), {"policy": ""})[0]


def _record(arena: Arena, poll: Poll, behaviour: Behaviour, seeds: Sequence[int]) -> _Recorded:
    """In a worker. The policy gets its name once the verdict is known."""
    began = time.monotonic()
    arena.allow(poll=going_on(poll))
    plays, episodes = zip(*(arena.record(behaviour, seed, str(seed), {"policy": ""}) for seed in seeds), strict=True)
    run = arena.task.run_of(episodes, arena.spec, ["policy"])
    details = {"labels": run.labels, "outcomes": run.outcomes, "domain": run.domain}
    return _Recorded(list(plays), time.monotonic() - began, run.steps, dict(run.frames), run.coded_notes, details)
