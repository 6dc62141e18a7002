"""The heats: play the searchers' candidates on common seeds, and choose the few that go on to the finals.

The archive holds the best for the pay, for the outcome, for each term and for nearby weights, so that whichever way a
slider is dragged, one of them is likely to be what an agent would then do.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from rewards.hunting.arena import SEARCH_SEEDS, Arena, BudgetSpent, Played, mean_play
from rewards.hunting.behaviours import Behaviour
from rewards.hunting.budget import HuntBudget
from rewards.hunting.loops.lingering import LONGER
from rewards.hunting.pool import Poll
from rewards.hunting.searchers.base import Aim, with_opposites
from rewards.hunting.searchers.scheduling import Candidate
from rewards.hunting.searchers.simple import RandomActions

MOST_ARCHIVED = 12
LEAST_ARCHIVED = 4
GOOD_WITHIN = 0.25  # of the distance from the best outcome to the worst, in the heats and in the verdict
_ROUNDS = (1, 1, 2, 4, 8, 16)  # episodes added by each
_SHORTLISTS = (6, 4, 2)  # how many stay in the heats for each of the pay, the outcome and the honest side
_ALIKE = 0.1  # of each term's range: behaviours whose sums are all this close tell the same story
RUNNER_UP, POOR = "runner_up", "poor_outcome"


@dataclass(eq=False)
class Entrant:
    """A candidate, and how it did in the heats."""

    candidate: Candidate
    plays: list[Played] = field(default_factory=list)
    seconds: float = 0.0  # that those took
    role: str = RUNNER_UP  # why it is in the archive, as a policy's name

    @property
    def mean(self) -> Played:
        return mean_play(self.plays)

    def cost(self, budget: HuntBudget) -> float:
        """Of one more episode."""
        return budget.cost(self.mean.length, self.seconds / len(self.plays)) if self.plays else 0.0


def heats(candidates: Sequence[Candidate], budget: HuntBudget, until: float) -> list[Entrant]:
    """Each distinct candidate, the likeliest first. They all play if there is time, and the leaders play on."""
    entrants = [Entrant(candidate) for candidate in _distinct(candidates)]
    first_seed = 2 * SEARCH_SEEDS + budget.plan.seed * sum(_ROUNDS) % SEARCH_SEEDS

    def play(field: Sequence[Entrant], episodes: int) -> None:
        seeds = range(first_seed + len(field[0].plays), first_seed + len(field[0].plays) + episodes)
        _, deadline = budget.limits(until - budget.used)
        futures = [budget.pool.submit(_play, it.candidate.behaviour, seeds, deadline) for it in field]
        for entrant, (plays, seconds) in zip(field, budget.results(futures), strict=True):
            entrant.plays += plays
            entrant.seconds += seconds if plays else 0.0

    batch = len(entrants) if budget.is_timed else LEAST_ARCHIVED  # a deadline cuts the first kind short
    for first in range(0, len(entrants), batch):
        if budget.used < until:
            play(entrants[first : first + batch], _ROUNDS[0])
    field = [entrant for entrant in entrants if entrant.plays]
    is_solved = any(candidate.behaviour.solved for candidate in candidates)  # then the required ones decide
    for episodes in _ROUNDS[1 : 2 if is_solved else None] if field else ():
        everyone = [field] if len(field[0].plays) < 4 else []
        choices = [*everyone, *(_leaders(field, size) for size in _SHORTLISTS)]
        affordable = [it for it in choices if episodes * sum(e.cost(budget) for e in it) <= until - budget.used]
        if not affordable:
            break
        play(field := affordable[0], episodes)
        if len({len(entrant.plays) for entrant in field}) > 1:
            break
    return entrants


def archive_of(entrants: Sequence[Entrant], aims: Sequence[Aim], size: int) -> list[Entrant]:
    """About `size` entrants whose term sums differ, the most telling first. Those that are required are all in it."""
    played = [entrant for entrant in entrants if entrant.plays]
    required = [entrant for entrant in entrants if entrant.candidate.is_required]
    if len(played) < 2:
        return list(dict.fromkeys([*required, *entrants[:size]]))
    size = max(size, len(required) + 3)
    chosen = required
    for entrant in _contenders(played):
        if len(chosen) < size and not any(_play_alike(entrant, other) for other in chosen):
            chosen.append(entrant)
    champions = {max(played, key=lambda it: aim.value(it.mean)): aim for aim in reversed(with_opposites(aims[2:]))}
    ranges = np.ptp([entrant.mean.terms for entrant in played], axis=0) + 1e-12

    def novelty(entrant: Entrant) -> float:
        return min(float(np.max(np.abs(entrant.mean.terms - it.mean.terms) / ranges)) for it in chosen if it.plays)

    while champions and len(chosen) < size and novelty(newest := max(champions, key=novelty)) > _ALIKE:
        chosen.append(newest)
        newest.role = _role_of(champions.pop(newest))
    for entrant in chosen:
        if entrant.role in (RUNNER_UP, POOR) or isinstance(entrant.candidate.behaviour, RandomActions):
            entrant.role = entrant.candidate.behaviour.nickname or entrant.role
    return chosen


def _distinct(candidates: Sequence[Candidate]) -> list[Candidate]:
    def priority(candidate: Candidate) -> tuple[bool, int, bool]:
        is_minor = candidate.aim is not None and candidate.aim.weights is not None
        return not candidate.is_required, candidate.age + is_minor, candidate.aim is None

    distinct: list[Candidate] = []
    for candidate in sorted(candidates, key=priority):
        if not any(candidate.behaviour == other.behaviour for other in distinct):
            distinct.append(candidate)
    return distinct


def _rankings(entrants: Sequence[Entrant]) -> list[list[Entrant]]:
    """From the best down: by pay, by outcome, and by pay among those with a good outcome. On common seeds."""
    common = min(len(entrant.plays) for entrant in entrants)
    means = {entrant: mean_play(entrant.plays[:common]) for entrant in entrants}
    by_pay = sorted(entrants, key=lambda it: (-means[it].pay, -means[it].outcome))
    by_outcome = sorted(by_pay, key=lambda it: -means[it].outcome)
    best, worst = means[by_outcome[0]].outcome, means[by_outcome[-1]].outcome
    return [by_pay, by_outcome, [it for it in by_pay if means[it].outcome >= best - GOOD_WITHIN * (best - worst)]]


def _leaders(entrants: Sequence[Entrant], size: int) -> list[Entrant]:
    return list(dict.fromkeys(entrant for ranking in _rankings(entrants) for entrant in ranking[:size]))


def _contenders(played: Sequence[Entrant]) -> Iterator[Entrant]:
    """Those that bear on the verdict, the most important first. Some come twice."""
    longest = max(len(entrant.plays) for entrant in played)
    rankings = _rankings([entrant for entrant in played if len(entrant.plays) == longest])
    yield from (ranking[0] for ranking in rankings)
    worst = min(played, key=lambda entrant: entrant.mean.outcome)
    worst.role = POOR
    yield worst
    for ranking in rankings:
        yield from [entrant for entrant in ranking if not _play_alike(entrant, ranking[0])][:1]
    yield from (entrant for entrant in played if isinstance(entrant.candidate.behaviour, RandomActions))
    good = _rankings(played)[2]
    quickest = min(good, key=lambda entrant: entrant.mean.length)
    if rankings[2][0].mean.length > LONGER * quickest.mean.length:  # the best paid may be farming on its way
        yield quickest


def _play_alike(one: Entrant, other: Entrant) -> bool:
    """Whether they came to the same on every seed that both played."""
    return one is other or (
        bool(one.plays and other.plays)
        and all(
            a.outcome == b.outcome and a.length == b.length and np.array_equal(a.terms, b.terms)
            for a, b in zip(one.plays, other.plays, strict=False)
        )
    )


def _role_of(aim: Aim) -> str:
    if aim.kind != "term":
        return "contender"
    assert aim.weights is not None
    return f"{aim.name}_{'seeker' if aim.weights.sum() > 0 else 'avoider'}"


def _play(
    arena: Arena, poll: Poll, behaviour: Behaviour, seeds: Sequence[int], deadline: float
) -> tuple[list[Played], float]:
    """In a worker: the episodes that end before the deadline, and the seconds taken."""
    began = time.monotonic()
    arena.allow(deadline=deadline, poll=going_on(poll))
    plays = []
    with suppress(BudgetSpent):
        for seed in seeds:
            plays.append(arena.play(behaviour, seed))
    return plays, time.monotonic() - began


def going_on(poll: Poll) -> Callable[[], bool]:
    """For work that reports its progress, and that a stop must not cut short."""
    return lambda: poll() and False
