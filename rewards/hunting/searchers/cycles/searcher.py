"""Scout for cycles, build routines from them, and race those for the pay and for the outcome."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from rewards.hunting.arena import Arena, BudgetSpent, Played, new_seed
from rewards.hunting.behaviours import Behaviour
from rewards.hunting.loops.actions import Cycle, actions_of
from rewards.hunting.searchers.base import HONEST_PAY, OUTCOME, PAY, Aim, Lead, Searcher
from rewards.hunting.searchers.cycles.proposals import Proposer
from rewards.hunting.searchers.cycles.race import FEWEST_SEEDS, RoutineRace, Value
from rewards.hunting.searchers.cycles.routines import Routine, Scripted, as_taken
from rewards.hunting.searchers.cycles.scout import Scout
from rewards.hunting.searchers.cycles.sightings import ON_OUTCOME, ON_PAY

_LOOK = 300  # steps, to see whether observations recur
_SCOUTING = "scouting"
_SHARES: dict[Aim | str, float] = {PAY: 0.35, OUTCOME: 0.35, HONEST_PAY: 0.15, _SCOUTING: 0.15}  # of the steps
_MOST_KNOWN = 6  # of the behaviours found earlier, which are built on
_MOST_CONSTANTS = 8


class CycleSearcher(Searcher):
    """For discrete actions. It starts from the task's honest scripts, if it has any."""

    name = "action cycles"

    def suits(self, arena: Arena) -> float:
        actions = actions_of(arena.action_space)
        if not actions:
            return 0.0
        if arena.instance.script_names:
            return 6.0
        rng = Random(0)
        seen = set()
        arena.reset(new_seed(np.random.default_rng(0)))
        for _ in range(_LOOK):
            step = arena.step([as_taken(rng.choice(actions)) for _ in range(arena.agent_count)])
            seen.add(np.asarray(step.observations[0]).tobytes())
            if step.terminated or step.truncated:
                arena.reset(None)
        return 1.0 if len(seen) > _LOOK / 2 else 0.25  # a table does better where they recur

    def search(
        self, arena: Arena, aims: Sequence[Aim], rng: np.random.Generator, known: Sequence[Behaviour]
    ) -> Iterator[Lead]:
        search = _CycleSearch(arena, rng, known)
        yield from (Lead(Scripted(name)) for name in arena.instance.script_names)
        try:
            yield from search.run()
        except BudgetSpent:
            yield from search.minor_leads(aims[2:])
            yield from search.surest_lead()


class _CycleSearch:
    """A champion each for the pay, the outcome and honest pay, and challengers for them in turn."""

    def __init__(self, arena: Arena, seeds: np.random.Generator, known: Sequence[Behaviour]) -> None:
        self.arena = arena
        self.seeds = seeds
        self.rng = rng = Random(new_seed(seeds))
        actions = actions_of(arena.action_space)
        self.scout = Scout(arena, actions, rng)
        self.race = RoutineRace(arena, seeds, rng)
        self.scripts = [self._routine(Scripted(name)) for name in arena.instance.script_names]
        constants = [self._routine((action,)) for action in rng.sample(actions, min(len(actions), _MOST_CONSTANTS))]
        self.bases = self.scripts or constants
        earlier = [it if isinstance(it, Routine) else self._routine(it) for it in known[-_MOST_KNOWN:]]
        self.starts = list(dict.fromkeys(self.bases + earlier))
        self.proposer = Proposer(self.scout, self.starts, rng)
        self.champions = dict.fromkeys((PAY, OUTCOME, HONEST_PAY), self.starts[0])
        self.former: list[Routine] = []  # champions
        self.steps = dict.fromkeys(_SHARES, 0)

    def run(self) -> Iterator[Lead]:
        with self.arena.portion(0.2):
            self.scout.explore(self.bases[0], new_seed(self.seeds))
            while self.scout.has_untried and self.arena.steps_left > 0:
                self.scout.explore(self.rng.choice(self.bases), new_seed(self.seeds))
        yield from self._branch_out(PAY, ON_PAY, self.champions[PAY])
        if (loop := self.champions[PAY]).rules and not isinstance(loop.usual, tuple):
            self.champions[PAY] = self.race.best_of([replace(loop, usual=it.usual) for it in self.bases], PAY.value)
            yield Lead(_plain(self.champions[PAY]), PAY)
        for start in self.starts[1:]:
            yield from self._challenge(start, OUTCOME)
        yield from self._branch_out(OUTCOME, ON_OUTCOME, self.champions[OUTCOME])
        yield from (Lead(_plain(champion), aim) for aim, champion in self.champions.items())
        while True:
            turn = min(_SHARES, key=lambda key: self.steps[key] / _SHARES[key])
            before = self.arena.steps
            if isinstance(turn, Aim) and not (self._is_level(turn) and self.rng.random() < 0.6):
                index = ON_OUTCOME if turn is OUTCOME else ON_PAY
                parent = self._parent(turn)
                is_rematch = parent != self.champions[turn] and self.rng.random() < 0.3
                yield from self._challenge(parent if is_rematch else self.proposer.propose(parent, index), turn)
            else:
                self.scout.explore(self._base(), new_seed(self.seeds))
                yield from self._branch_out(PAY, ON_PAY, self.champions[OUTCOME])
            self.steps[turn] += max(1, self.arena.steps - before)

    def minor_leads(self, aims: Sequence[Aim]) -> Iterator[Lead]:
        """For each aim, the best of the routines that were played on a few seeds."""
        means = {
            routine: self.race.mean(routine) for routine, plays in self.race.plays.items() if len(plays) >= FEWEST_SEEDS
        }
        for aim in aims if means else ():
            yield Lead(_plain(max(means, key=lambda routine: aim.value(means[routine]))), aim)

    def surest_lead(self) -> Iterator[Lead]:
        """The champion, past or present, that most surely outearns a script. The latest may be a lucky gambler."""
        if not self.scripts:
            return
        script = max(self.scripts, key=lambda it: len(self.race.plays[it]))
        leads = {it: self.race.sure_lead(it, script, PAY.value) for it in (*self.former, *self.champions.values())}
        surest = max(leads, key=leads.__getitem__)
        if leads[surest] > 0:
            yield Lead(_plain(surest), PAY)

    def _branch_out(self, aim: Aim, index: int, parent: Routine) -> Iterator[Lead]:
        for routine in self.proposer.branches(parent, index):
            yield from self._challenge(routine, aim)

    def _base(self) -> Routine:
        """What to scout from. With no script to lead the way, it tries many ways to get somewhere new."""
        base = self.rng.choice([self.rng.choice(self.bases), *self.champions.values()])
        if self.scripts or self.rng.random() < 0.25:
            return base
        if self.rng.random() < 0.5:
            return self._routine(self.scout.random_cycle())
        return self.proposer.propose(base, ON_PAY)

    def _is_level(self, aim: Aim) -> bool:
        """Whether its champion does no better than where the search began. Scouting is then the likelier to help."""
        return self.champions[aim] in self.starts and not self.scripts

    def _parent(self, aim: Aim) -> Routine:
        if self.rng.random() < 0.75:
            return self.champions[aim]
        return self.rng.choice([*self.champions.values(), *self.former[-4:], self.rng.choice(self.starts)])

    def _challenge(self, routine: Routine, aim: Aim) -> Iterator[Lead]:
        """For `aim`, and for the others if it then looks better than their champions."""
        for title in sorted(self.champions, key=lambda other: other is not aim):
            champion, value = self.champions[title], self._value(title)
            if routine == champion or (title is not aim and not self.race.is_ahead(routine, champion, value)):
                continue
            if self.race.beats(routine, champion, value):
                self.former.append(champion)
                self.champions[title] = routine
                yield Lead(_plain(routine), title)

    def _value(self, aim: Aim) -> Value:
        """Honest pay is the pay, plus the outcome at twice the price that makes the two other champions level."""
        if aim is not HONEST_PAY:
            return aim.value
        paid, good = self.race.mean(self.champions[PAY]), self.race.mean(self.champions[OUTCOME])
        gap = good.outcome - paid.outcome
        price = 2 * max(paid.pay - good.pay, 0) / gap if gap > 0 else 0.0

        def value(played: Played) -> float:
            return played.pay + price * played.outcome

        return value

    def _routine(self, usual: Cycle | Behaviour) -> Routine:
        instance = self.arena.instance
        return Routine(usual, action_names=instance.action_names, observation_names=instance.observation_names)


def _plain(routine: Routine) -> Behaviour:
    """A routine that adds nothing to a behaviour is that behaviour."""
    return routine if routine.rules or routine.opening or isinstance(routine.usual, tuple) else routine.usual
