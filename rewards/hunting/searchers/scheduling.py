"""Share the search among the searchers that suit, and among the cores."""

import time
from collections import defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np

from rewards.hunting.arena import Arena, BudgetSpent
from rewards.hunting.behaviours import Behaviour
from rewards.hunting.budget import HuntBudget
from rewards.hunting.pool import Poll
from rewards.hunting.searchers import SEARCHERS
from rewards.hunting.searchers.base import Aim, Searcher

LATEST_MAJOR = 3  # leads that are kept for the pay and for the outcome. A minor aim keeps one
LATEST_AIMLESS = 12
_LOOK = 0.02  # of the budget, for each searcher to tell whether it suits
_LEAST_LOOK = 2000  # steps, under a budget of steps
_WORTH_STARTING = 0.08  # of the budget, for a second search with a method


@dataclass(eq=False)
class Candidate:
    """A behaviour that a searcher put forward."""

    behaviour: Behaviour
    searcher: str
    aim: Aim | None
    age: int  # how many later leads its search had for the same aim
    found_at: float  # by `time.monotonic()`
    is_required: bool = False  # in the finals


class Searched(NamedTuple):
    """What one search brought."""

    candidates: list[Candidate]
    tried: int
    has_converged: bool

    @property
    def has_solved(self) -> bool:
        return self.has_converged and any(candidate.behaviour.solved for candidate in self.candidates)


class Claim(NamedTuple):
    """A searcher that suits, and how well."""

    searcher: Searcher
    share: float


def claims_in(arena: Arena, budget: HuntBudget) -> list[Claim]:
    """The searchers that suit the arena, from the least claim up."""
    claims = []
    for location in SEARCHERS:
        searcher: Searcher = resolve_name(location)()
        budget.allow_a_look(arena, _LOOK, _LEAST_LOOK)
        with suppress(BudgetSpent):
            if share := float(searcher.suits(arena)):
                claims.append(Claim(searcher, share))
    return sorted(claims, key=lambda claim: claim.share)


def search(
    claims: Sequence[Claim], aims: Sequence[Aim], known: Sequence[Behaviour], budget: HuntBudget, until: float
) -> list[Searched]:
    """Search until the share `until` of the budget is used, or every searcher has converged."""
    schedule = _Schedule(aims, known, budget, until)
    if budget.is_timed:
        schedule.by_time(claims)
    else:
        schedule.by_steps(claims)
    budget.pool.halt(False)
    return schedule.searches


class _Schedule:
    def __init__(self, aims: Sequence[Aim], known: Sequence[Behaviour], budget: HuntBudget, until: float) -> None:
        self.searches: list[Searched] = []
        self._aims = aims
        self._known = known
        self._budget = budget
        self._until = until
        self._numbers = count(1)

    @property
    def _left(self) -> float:
        return self._until - self._budget.used

    def by_steps(self, claims: Sequence[Claim]) -> None:
        """All at once, and then those that have not converged share what the others left. The cores play no part."""
        while claims and self._left > 0 and not self._budget.is_stopped:
            each = self._left / sum(claim.share for claim in claims)
            searches = self._budget.results([self._start(claim, each * claim.share) for claim in claims])
            self.searches += searches
            if self._left < _WORTH_STARTING or any(searched.has_solved for searched in searches):
                return
            claims = [claim for claim, it in zip(claims, searches, strict=True) if not it.has_converged]

    def by_time(self, claims: Sequence[Claim]) -> None:
        """Each core has a queue of searchers. Once that is empty, it joins a searcher that has not converged."""
        queues: list[list[Claim]] = [[] for _ in range(self._budget.pool.cores)]
        for claim in reversed(claims):
            min(queues, key=_claimed).insert(0, claim)
        unconverged = [claim for claim in claims if claim.share >= claims[-1].share / 2]  # and worth a spare core
        running: dict[Future[Searched], tuple[list[Claim], Claim]] = {}
        idle = sorted(queues, key=_claimed, reverse=True)
        is_settled = False
        while True:
            for queue in idle if self._left > 0 and not (is_settled or self._budget.is_stopped) else ():
                if not queue and unconverged and self._left >= _WORTH_STARTING:
                    busy = [claim for _, claim in running.values()]
                    queue.append(min(unconverged, key=lambda claim: (1 + busy.count(claim)) / claim.share))
                if queue:
                    share = self._left * queue[0].share / _claimed(queue)
                    claim = queue.pop(0)
                    running[self._start(claim, share)] = queue, claim
            if not running:
                return
            idle = []
            for future in self._budget.wait_for_any(running):
                queue, claim = running.pop(future)
                idle.append(queue)
                self.searches.append(searched := self._budget.pool.result(future))
                if searched.has_converged and claim in unconverged:
                    unconverged.remove(claim)
                if searched.has_solved:
                    is_settled = True
                    self._budget.pool.halt()

    def _start(self, claim: Claim, share: float) -> Future[Searched]:
        rng = np.random.default_rng([self._budget.plan.seed, next(self._numbers)])
        latest = [it.behaviour for searched in self.searches for it in searched.candidates if _is_major(it) > it.age]
        arguments = claim.searcher, self._aims, rng, [*self._known, *latest], *self._budget.limits(share)
        return self._budget.pool.submit(_search, *arguments)


def _claimed(queue: list[Claim]) -> float:
    return sum(claim.share for claim in queue)


def _is_major(candidate: Candidate) -> bool:
    return candidate.aim is not None and candidate.aim.weights is None


def _search(
    arena: Arena,
    poll: Poll,
    searcher: Searcher,
    aims: Sequence[Aim],
    rng: np.random.Generator,
    known: Sequence[Behaviour],
    steps: float,
    deadline: float,
) -> Searched:
    """One search, in a worker. It keeps the latest leads for each aim."""
    arena.allow(steps, deadline, poll)
    latest: dict[object, deque[Candidate]] = defaultdict(deque)
    solved = None
    tried = 0
    with suppress(BudgetSpent):
        for behaviour, aim in searcher.search(arena, aims, rng, known):
            candidate = Candidate(behaviour, searcher.name, aim, 0, time.monotonic())
            kept = latest[aim and (aim.name, aim.weights is None or aim.weights.tobytes())]
            if same := next((it for it in kept if it.behaviour == behaviour), None):
                kept.remove(same)
                candidate.found_at = same.found_at
            else:
                tried += 1
            kept.appendleft(candidate)
            if len(kept) > (LATEST_AIMLESS if aim is None else LATEST_MAJOR if _is_major(candidate) else 1):
                kept.pop()
            if behaviour.solved and (aim is None or aim.name == "pay"):
                solved = candidate
    candidates = []
    for kept in latest.values():
        for age, candidate in enumerate(kept):
            candidate.age = age if candidate.aim else 0
            # A solved model's answers are better than a few episodes can tell.
            is_solved = candidate is solved or bool(solved and _is_major(candidate) and not age)
            candidate.is_required = is_solved or candidate.behaviour.scripted
            candidates.append(candidate)
    return Searched(candidates, tried, has_converged=arena.spent < 1)
