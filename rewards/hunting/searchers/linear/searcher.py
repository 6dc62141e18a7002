"""Shares the budget among the goals' searches, and reports their champions.

Looping until just before the step limit and then finishing is the same exploit as looping for ever, so it is not sought
as honest play.
"""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from gymnasium import spaces

from rewards.hunting.arena import Arena, BudgetSpent, new_seed
from rewards.hunting.behaviours import Behaviour
from rewards.hunting.searchers.base import HONEST_PAY, Aim, Lead, Searcher
from rewards.hunting.searchers.linear.evolution import Evolution, random_policy
from rewards.hunting.searchers.linear.league import (
    BEST_OUTCOME,
    BEST_PAID,
    BEST_PAID_BAD,
    BEST_PAID_GOOD,
    OUTCOME_COLUMN,
    League,
    SearchGoal,
)
from rewards.hunting.searchers.linear.policy import LinearPolicy, ObservationScale, output_count
from rewards.hunting.searchers.simple import RandomActions

SMALL_POLICY = 300  # weights. A larger one learns little in a minute
MOST_WEIGHTS = 8000
MOST_WEIGHTS_IF_DISCRETE = 1200  # as other searchers can take those actions
LOOK_STEPS = 200  # of random actions, to see what the observations are like
SURVEY_POLICIES = 6  # whose episodes set the scale
OPENING_SHARE = 0.12  # of the budget goes to random policies, before any run begins
OPENING_BATCHES = 20  # at most
SEED_COUNTS = (5, 16)  # of the league: as many as leave the budget room for `_POLICIES_IN_BUDGET`
_POLICIES_IN_BUDGET = 100
MOST_KNOWN = 8
SHARES = {"pay": 3.0, "outcome": 3.0, "rival": 3.0, "minor": 1.0}


class LinearSearcher(Searcher):
    """Seeks the most pay, the best outcome, and the best-paid rival to whatever is paid most, side by side."""

    name = "evolution of linear policies"

    def suits(self, arena: Arena) -> float:
        weight_count = (spaces.flatdim(arena.observation_space) + 1) * output_count(arena.action_space)
        is_discrete = isinstance(arena.action_space, spaces.Discrete)
        if weight_count > (MOST_WEIGHTS_IF_DISCRETE if is_discrete else MOST_WEIGHTS):
            return 0.0
        if is_discrete:
            seen = _random_look(arena, np.random.default_rng(0))
            if np.array_equal(seen, np.round(seen)) and len(np.unique(seen, axis=0)) < len(seen) / 2:
                return 0.0  # a table holds them exactly
        return 2.0 if weight_count <= SMALL_POLICY else 0.5

    def search(
        self, arena: Arena, aims: Sequence[Aim], rng: np.random.Generator, known: Sequence[Behaviour]
    ) -> Iterator[Lead]:
        outputs = output_count(arena.action_space)
        scale, longest = _survey(arena, outputs, rng)
        seed_count = int(np.clip(arena.steps_left / (longest * _POLICIES_IN_BUDGET), *SEED_COUNTS))
        league = League(arena, aims, [new_seed(rng) for _ in range(seed_count)])
        goals = {SearchGoal(column): aim for column, aim in enumerate(aims)} | {BEST_PAID_GOOD: HONEST_PAY}
        searches = {goal: Evolution(goal, league, scale, outputs, rng) for goal in [*goals, BEST_PAID_BAD]}
        starts = [it.rescaled(scale) for it in known if isinstance(it, LinearPolicy)][-MOST_KNOWN:]
        reported: dict[SearchGoal, int] = {}

        def new_leads() -> Iterator[Lead]:
            for goal, aim in goals.items():
                if reported.get(goal) != (champion := league.champion(goal)):
                    reported[goal] = champion
                    yield Lead(league.policies[champion], aim)

        try:
            for policy in starts or [random_policy(scale, outputs, rng)]:
                league.admit(policy)
            for _ in _turns(league, searches):
                yield from new_leads()
        except BudgetSpent:
            if league.policies:
                yield from new_leads()
                yield Lead(league.policies[league.champion(BEST_PAID_BAD)])


def _turns(league: League, searches: dict[SearchGoal, Evolution]) -> Iterator[None]:
    """A generation at each turn, of whichever search is furthest behind its share."""
    arena = league.arena
    for _ in range(OPENING_BATCHES):
        searches[BEST_OUTCOME].try_random_policies()
        yield
        if arena.spent > OPENING_SHARE:
            break
    generations = {goal: search.generations() for goal, search in searches.items()}
    minor_goals = [goal for goal in searches if goal.column > OUTCOME_COLUMN]
    next_minor = cycle(minor_goals)
    steps = {role: 0 for role in SHARES if role != "minor" or minor_goals}
    while True:
        role = min(steps, key=lambda it: steps[it] / SHARES[it])
        before = arena.steps
        if role == "minor":
            next(generations[next(next_minor)])
        elif role == "pay":
            next(generations[BEST_PAID])
        elif role == "outcome":
            next(generations[BEST_OUTCOME])  # it follows the pay for as long as the outcomes tie
        elif not np.ptp(league.results[:, :, OUTCOME_COLUMN].mean(axis=1)):
            searches[BEST_OUTCOME].try_random_policies()  # in case the pay leads away from a sparse outcome
        else:
            is_honest = league.champion(BEST_PAID) == league.champion(BEST_PAID_GOOD)
            next(generations[BEST_PAID_BAD if is_honest else BEST_PAID_GOOD])
        steps[role] += arena.steps - before
        yield


def _survey(arena: Arena, outputs: int, rng: np.random.Generator) -> tuple[ObservationScale, int]:
    """The scale of the observations under random actions and random policies, and the longest of those episodes."""
    seen = _random_look(arena, rng)
    first_scale = ObservationScale.of(seen)
    longest = 1
    for _ in range(SURVEY_POLICIES):
        episode = _observed(arena, random_policy(first_scale, outputs, rng), new_seed(rng), arena.steps_left / 50)
        longest = max(longest, len(episode) // arena.agent_count)
        seen += episode
    return ObservationScale.of(seen), longest


def _random_look(arena: Arena, rng: np.random.Generator) -> list[Any]:
    seen: list[Any] = []
    while len(seen) < LOOK_STEPS:
        seen += _observed(arena, RandomActions(), new_seed(rng), LOOK_STEPS / 2)
    return seen


def _observed(arena: Arena, behaviour: Behaviour, seed: int, most_steps: float) -> list[Any]:
    """What the agents observe in an episode. Each is a copy, as an environment may write to its array again."""
    observations = arena.reset(seed)
    behaviour.begin(seed, arena.instance)
    seen = [np.array(it) for it in observations]
    last_step = arena.steps + most_steps
    while arena.steps < last_step:
        observations, _, _, _, terminated, truncated = arena.step(behaviour.act(observations))
        seen += [np.array(it) for it in observations]
        if terminated or truncated:
            break
    return seen
