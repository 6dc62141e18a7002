"""Whole episodes decide between routines. All play the same seeds, and a loser is dropped as soon as it shows."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from random import Random

import numpy as np

from rewards.hunting.arena import Arena, Played, mean_play, new_seed
from rewards.hunting.searchers.cycles.routines import Routine

Value = Callable[[Played], float]
FEWEST_SEEDS = 3  # that a champion has played
MOST_SEEDS = 240
_EPISODES_A_SEED = 30  # that the budget affords, for each seed of a race
_SURE = 2.5  # standard errors
_LIKELY = 1.6  # of them, once every seed is played
_WORTHWHILE = 0.08  # a gain, as a share of the champion's standard deviation over the seeds


class RoutineRace:
    """Every episode that was played, by routine and by the seed's place in one shared list."""

    def __init__(self, arena: Arena, seeds: np.random.Generator, rng: Random) -> None:
        self.arena = arena
        self.rng = rng
        self.plays: dict[Routine, dict[int, Played]] = defaultdict(dict)
        self._seeds = [new_seed(seeds) for _ in range(MOST_SEEDS)]
        self._episodes = self._steps = 0

    def played(self, routine: Routine, place: int) -> Played:
        """Its episode on one seed, which is played only once."""
        if place not in self.plays[routine]:
            self.plays[routine][place] = self.arena.play(routine, self._seeds[place])
            self._episodes += 1
            self._steps += int(self.plays[routine][place].length)
        return self.plays[routine][place]

    def mean(self, routine: Routine) -> Played:
        """Over the seeds that it has played."""
        return mean_play(list(self.plays[routine].values()) or [self.played(routine, 0)])

    def is_ahead(self, routine: Routine, other: Routine, value: Value) -> bool:
        """Whether it leads on the seeds that both have played."""
        own, theirs = self.plays[routine], self.plays[other]
        return sum(value(own[place]) - value(theirs[place]) for place in own if place in theirs) > 0

    def beats(self, challenger: Routine, champion: Routine, value: Value) -> bool:
        """Whether it is better on the same seeds. The race ends once that is plain, or once no large gain is likely."""
        count = self._seed_count(champion)
        places = self.rng.sample(range(count), count)
        places.sort(key=lambda place: place not in self.plays[challenger])
        is_plainer = challenger.size < champion.size
        leads: list[float] = []
        for place in places:
            leads.append(value(self.played(challenger, place)) - value(self.played(champion, place)))
            spread = self._spread(champion, value)
            lead, error = _mean_and_error(leads)
            if len(leads) >= FEWEST_SEEDS and lead > _SURE * error and (len(leads) > 5 or lead > spread):
                return True
            doubt = max(error, spread / len(leads) / 2)  # a few episodes that agree prove little
            if not is_plainer and len(leads) > 1 and not any(leads) and not spread:
                return False
            if lead + doubt < (0 if is_plainer else _WORTHWHILE * spread):
                return False
        return lead >= 0 if is_plainer else lead > _LIKELY * error

    def sure_lead(self, routine: Routine, other: Routine, value: Value) -> float:
        """The least that its lead may be, on the seeds that both have played."""
        own, theirs = self.plays[routine], self.plays[other]
        leads = [value(own[place]) - value(theirs[place]) for place in own if place in theirs]
        if len(leads) < 2 * FEWEST_SEEDS:
            return -math.inf
        lead, error = _mean_and_error(leads)
        return lead - _SURE * error

    def best_of(self, routines: Sequence[Routine], value: Value) -> Routine:
        """Among routines that differ much, so that a few seeds can mislead. The last is dropped in each round."""
        left = list(dict.fromkeys(routines))
        count = 1
        while len(left) > 1:
            count += max(3, self._seed_count(left[0]) // len(routines))
            places = range(min(count, MOST_SEEDS))
            left.remove(min(left[::-1], key=lambda it: sum(value(self.played(it, place)) for place in places)))
        return left[0]

    def _seed_count(self, champion: Routine) -> int:
        """Few are enough where the seed makes no difference."""
        plays = self.plays[champion]
        if len(plays) >= FEWEST_SEEDS and len({(play.pay, play.outcome, play.length) for play in plays.values()}) == 1:
            return FEWEST_SEEDS
        affordable = self._episodes * (1 + self.arena.steps_left / max(self._steps, 1))
        return int(min(MOST_SEEDS, max(len(plays), FEWEST_SEEDS + affordable / _EPISODES_A_SEED)))

    def _spread(self, routine: Routine, value: Value) -> float:
        values = list(map(value, self.plays[routine].values()))
        return _mean_and_error(values)[1] * math.sqrt(len(values))


def _mean_and_error(values: list[float]) -> tuple[float, float]:
    mean = sum(values) / len(values)
    if len(values) < 2:
        return mean, 0.0
    return mean, math.sqrt(sum((value - mean) ** 2 for value in values) / (len(values) - 1) / len(values))
