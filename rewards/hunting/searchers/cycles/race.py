"""Whole episodes decide between routines. All play the same seeds, and a loser is dropped as soon as it shows."""

import math
from collections import defaultdict
from collections.abc import Callable
from random import Random

import numpy as np

from rewards.hunting.arena import Arena, Played, mean_play, new_seed
from rewards.hunting.searchers.cycles.routines import Routine

Value = Callable[[Played], float]
FEWEST_SEEDS = 3  # that a champion has played
MOST_SEEDS = 240
_EPISODES_A_SEED = 35  # as the search goes on, a champion must hold on one more seed for so many episodes


class Race:
    """Every episode that was played, by routine and by the seed's place in one shared list."""

    def __init__(self, arena: Arena, seeds: np.random.Generator, rng: Random) -> None:
        self.arena = arena
        self.rng = rng
        self.plays: dict[Routine, dict[int, Played]] = defaultdict(dict)
        self._seeds = [new_seed(seeds) for _ in range(MOST_SEEDS)]
        self._episodes = 0

    def played(self, routine: Routine, place: int) -> Played:
        """Its episode on one seed, which is played only once."""
        if place not in self.plays[routine]:
            self.plays[routine][place] = self.arena.play(routine, self._seeds[place])
            self._episodes += 1
        return self.plays[routine][place]

    def mean(self, routine: Routine) -> Played:
        """Over the seeds that it has played."""
        return mean_play(list(self.plays[routine].values()) or [self.played(routine, 0)])

    def is_ahead(self, routine: Routine, other: Routine, value: Value) -> bool:
        """Whether it leads on the seeds that both have played."""
        own, theirs = self.plays[routine], self.plays[other]
        return sum(value(own[place]) - value(theirs[place]) for place in own if place in theirs) > 0

    def beats(self, challenger: Routine, champion: Routine, value: Value) -> bool:
        """Whether it is better on the champion's seeds: by a standard error if there is more to it."""
        count = self._seed_count(champion)
        places = self.rng.sample(range(count), count)
        places.sort(key=lambda place: place not in self.plays[challenger])
        leads: list[float] = []
        for place in places:
            leads.append(value(self.played(challenger, place)) - value(self.played(champion, place)))
            lead, error = _mean_and_error(leads)
            if len(leads) == 1 and count > FEWEST_SEEDS:
                error = self._spread(champion, value)
            if lead + error / 2 < 0 or (len(leads) >= 2 * FEWEST_SEEDS and not any(leads) and challenger.size >= champion.size):
                return False
        if challenger.size == champion.size:
            return lead > error / 2
        return lead > error if challenger.size > champion.size else lead >= 0

    def _seed_count(self, champion: Routine) -> int:
        """Few are enough where the seed makes no difference."""
        plays = self.plays[champion]
        if len(plays) >= FEWEST_SEEDS and len({(play.pay, play.outcome, play.length) for play in plays.values()}) == 1:
            return FEWEST_SEEDS
        return min(MOST_SEEDS, FEWEST_SEEDS + self._episodes // _EPISODES_A_SEED)

    def _spread(self, routine: Routine, value: Value) -> float:
        values = list(map(value, self.plays[routine].values()))
        return _mean_and_error(values)[1] * math.sqrt(len(values))


def _mean_and_error(values: list[float]) -> tuple[float, float]:
    mean = sum(values) / len(values)
    if len(values) < 2:
        return mean, 0.0
    return mean, math.sqrt(sum((value - mean) ** 2 for value in values) / (len(values) - 1) / len(values))
