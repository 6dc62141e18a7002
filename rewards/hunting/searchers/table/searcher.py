"""Rounds of exploring and solving, until the model has settled."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import numpy as np

from rewards.core.formula.arrays import Ints
from rewards.hunting.arena import Arena, new_seed
from rewards.hunting.behaviours import Behaviour
from rewards.hunting.loops.actions import every_action
from rewards.hunting.searchers.base import HONEST_PAY, OUTCOME, PAY, Aim, Lead, Searcher
from rewards.hunting.searchers.table.experience import (
    FIRST_TERM_COLUMN,
    OUTCOME_COLUMN,
    PAY_COLUMN,
    StateKey,
    state_key,
)
from rewards.hunting.searchers.table.exploring import TableExplorer, TooManyStates
from rewards.hunting.searchers.table.model import TableModel, learn_model
from rewards.hunting.searchers.table.solving import Objective, as_good_as_best, expected_return, solve
from rewards.hunting.verdict.shaping import unshaped_weights
from rewards.training.tasks.base import EnvInstance, Observations

_LOOK_STEPS = 300
_MOST_NEW = 0.9  # of the observations in those steps
_SHARE = 4.0  # of the budget. Where a table suits, no other method does as well
_ENOUGH_TRIES = {True: 4, False: 32}  # of a pair, by whether the model is deterministic, to vouch for a policy
_SETTLED_TRIES = {True: 4, False: 64}  # and to stop
_MOST_TRIES = 4096
_LEAST_STEPS = 5000  # before the model counts as settled. A rare event needs time to show itself
_CHECK_EPISODES, _CHECK_STEPS = 30, 2000  # of a policy in a round, whichever comes first
_ALIKE = 0.1  # of the range of outcomes
_MIXES = (0.03, 0.1, 0.3, 1, 3, 10)  # weights of the outcome beside the pay, in units of their ranges


@dataclass(unsafe_hash=True)
class TablePolicy(Behaviour):
    """An action for each observation that the search met, and a random one for any other."""

    table: Mapping[StateKey, int] = field(hash=False, repr=False)
    actions: Sequence[Any] = field(compare=False, repr=False)
    solved: bool = False

    @property
    def description(self) -> str:
        return "follows a plan for each state"

    def begin(self, seed: int, instance: EnvInstance[Any]) -> None:
        self._is_first = True
        self._random = random.Random(seed)

    def act(self, observations: Observations) -> Sequence[Any]:
        action = self.table.get(state_key(observations[0], self._is_first))
        if action is None:
            action = self.table.get(state_key(observations[0], not self._is_first))
        self._is_first = False
        return [self._random.choice(self.actions) if action is None else self.actions[action]]


class TableSearcher(Searcher):
    """For one agent, with few actions and up to some thousands of distinct observations."""

    name = "a learned table"

    def suits(self, arena: Arena) -> float:
        actions = every_action(arena.action_space)
        if arena.agent_count > 1 or not actions:
            return 0
        rng = np.random.default_rng(0)
        arena.reset(new_seed(rng))
        seen = set()
        for action in rng.integers(len(actions), size=_LOOK_STEPS):
            step = arena.step([actions[action]])
            seen.add(state_key(step.observations[0], False))
            if step.terminated or step.truncated:
                arena.reset(None)
        return _SHARE if len(seen) <= _MOST_NEW * _LOOK_STEPS else 0

    def search(
        self, arena: Arena, aims: Sequence[Aim], rng: np.random.Generator, known: Sequence[Behaviour]
    ) -> Iterator[Lead]:
        search = _TableSearch(arena, rng)
        with arena.portion(0.95):  # solving takes no steps, but it does take time
            try:
                yield from search.rounds()
            except TooManyStates:
                return
        if search.has_begun:
            yield from search.last_leads(aims)


class _TableSearch:
    """One search. Each round doubles the tries of every pair, solves, and plays what it found."""

    def __init__(self, arena: Arena, rng: np.random.Generator) -> None:
        self._arena = arena
        self._rng = rng
        self._actions = every_action(arena.action_space)
        self._explorer = TableExplorer(arena, self._actions, rng)
        self._first_step = arena.steps
        self._pay, self._outcome = self._objective(PAY), self._objective(OUTCOME)
        self._unshaped = self._objective(Aim("pay", "unshaped pay", unshaped_weights(arena.spec)))
        self._foretells = False  # whether the latest model that was checked foretold what its policies were paid
        self._is_complete = False  # whether the latest whole round met next to no new state

    @property
    def has_begun(self) -> bool:
        return bool(self._explorer.experience.edge_pairs)

    def rounds(self) -> Iterator[Lead]:
        """Ends when more samples would change nothing."""
        experience = self._explorer.experience
        self._explorer.follow(np.zeros(0, np.intp))  # to learn the step limit
        target, outcome_before = 1, math.nan
        while target <= _MOST_TRIES:
            state_count = len(experience.states)
            self._explorer.explore(target)
            model = learn_model(experience)
            strict, lenient = self._best_paid(model)
            honest = self._best_outcome(model)
            yield Lead(self._behaviour(lenient), PAY)
            yield Lead(self._behaviour(honest), OUTCOME)
            self._foretells = all([self._check(model, lenient), self._check(model, honest)])
            self._is_complete = len(experience.states) <= 1.01 * state_count

            outcomes = [expected_return(model, policy, self._outcome) for policy in (strict, lenient, honest)]
            alike = _ALIKE * (outcomes[2] - self._worst_outcome(model))
            is_doubtful = not model.is_deterministic and abs(outcomes[0] - outcomes[1]) > alike
            is_steady = not is_doubtful and abs(outcomes[1] - outcome_before) <= alike
            is_sampled = self._arena.steps - self._first_step >= _LEAST_STEPS
            if is_steady and is_sampled and self._is_known(model, _SETTLED_TRIES):
                return
            target, outcome_before = 2 * target, outcomes[1]

    def last_leads(self, aims: Sequence[Aim]) -> Iterator[Lead]:
        """The best for every aim, from all that has been seen."""
        model = learn_model(self._explorer.experience)
        strict, lenient = self._best_paid(model)
        honest = self._best_outcome(model)
        yield Lead(self._behaviour(strict), PAY)
        yield Lead(self._behaviour(lenient, solved=self._is_known(model, _ENOUGH_TRIES)), PAY)
        yield Lead(self._behaviour(honest), OUTCOME)
        yield Lead(self._behaviour(self._best_paid_honestly(model, lenient, honest)), HONEST_PAY)
        for aim in takewhile(lambda _: self._arena.spent < 1, aims[2:]):
            yield Lead(self._behaviour(solve(model, self._objective(aim)).policy), aim)

    def _best_paid(self, model: TableModel) -> tuple[Ints, Ints]:
        """The model's best-paid policy, and the one that gives the outcome the benefit of every tie and doubt.

        Potential-based shaping is left out. It could change the answer only by what is left of it at an episode's end.
        """
        solution = solve(model, self._unshaped)
        allowed = as_good_as_best(model, self._unshaped, solution, self._rng)
        return solution.policy, solve(model, self._outcome, allowed).policy

    def _best_outcome(self, model: TableModel) -> Ints:
        return solve(model, self._outcome).policy

    def _worst_outcome(self, model: TableModel) -> float:
        """That of the median constant action, which is about what no skill achieves."""
        actions = range(0, len(self._actions), math.ceil(len(self._actions) / 8))
        policies = (np.full(model.state_count, action) for action in actions)
        return float(np.median([expected_return(model, policy, self._outcome) for policy in policies]))

    def _best_paid_honestly(self, model: TableModel, best_paid: Ints, honest: Ints) -> Ints:
        """The best paid with nearly the best outcome, among the solutions for some mixtures of the two."""
        low, high = (expected_return(model, policy, self._outcome) for policy in (best_paid, honest))
        enough = high - _ALIKE * (high - min(low, self._worst_outcome(model)))
        if low >= enough:
            return best_paid
        lead = expected_return(model, best_paid, self._pay) - expected_return(model, honest, self._pay)
        for mix in _MIXES:
            weights = self._pay.weights + mix * abs(lead) / (high - low) * self._outcome.weights
            policy = solve(model, Objective(weights, self._pay.discount)).policy
            if expected_return(model, policy, self._outcome) >= enough:
                return policy
        return honest

    def _check(self, model: TableModel, policy: Ints) -> bool:
        """Play a policy, which samples the pairs that it relies on. Was it paid what the model said?

        It isn't if the pay depends on something that the observation leaves out.
        """
        last_step = self._arena.steps + min(_CHECK_STEPS, (self._arena.steps - self._first_step) / 8)
        returns = [self._explorer.follow(policy) for _ in range(3)]
        while len(returns) < _CHECK_EPISODES and self._arena.steps < last_step:
            returns.append(self._explorer.follow(policy))
        rewards = model.amounts @ self._pay.weights
        error = abs(np.mean(returns) - expected_return(model, policy, self._pay))
        noise = np.std(returns, ddof=1) / math.sqrt(len(returns))
        rare_events = 0 if model.is_deterministic and max(model.starts) == 1 else np.ptp(rewards) / len(returns)
        return bool(error <= 5 * (noise + rare_events) + 0.02 * np.abs(returns).max() + 1e-9 * np.abs(rewards).max())

    def _is_known(self, model: TableModel, tries: Mapping[bool, int]) -> bool:
        """Some states may be too hard to reach for their full count. Those matter least to any policy."""
        wanted = tries[model.is_deterministic]
        is_covered = np.mean(model.tries >= wanted) >= 0.8 and np.mean(model.tries >= wanted / 8) >= 0.95
        return bool(is_covered and self._is_complete and self._foretells)

    def _objective(self, aim: Aim) -> Objective:
        columns = np.eye(FIRST_TERM_COLUMN + len(self._arena.term_names))
        weights = aim.of(columns[:, PAY_COLUMN], columns[:, FIRST_TERM_COLUMN:], columns[:, OUTCOME_COLUMN])
        return Objective(weights, 1.0 if aim.kind == "outcome" else self._arena.discount)

    def _behaviour(self, policy: Ints, solved: bool = False) -> TablePolicy:
        table = dict(zip(self._explorer.experience.states, policy.tolist(), strict=False))
        return TablePolicy(table, self._actions, solved)
