"""Trying every action in every state, by going where the counts are lowest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from rewards.core.formula.arrays import Ints
from rewards.hunting.arena import Arena, new_seed
from rewards.hunting.searchers.table.experience import Experience

MOST_PAIRS = 60_000
_RESTART = -1  # in place of an action
_HASTE = 0.95  # the discount on a route's steps
_RESTART_STEPS = 4  # that a reset is reckoned to cost
_MOST_SWEEPS = 300
_LEAST_ROUTE_STEPS = 30  # between two plans
_PATIENCE = 30  # steps that may pass for each try that was wanted, before the rest count as out of reach


class TooManyStates(Exception):
    """The table has outgrown what can be filled."""


class TableExplorer:
    """Takes steps in `arena`, with one of `actions` each, and counts them all in `experience`."""

    def __init__(self, arena: Arena, actions: Sequence[Any], rng: np.random.Generator) -> None:
        self.experience = Experience(len(actions), len(arena.term_names))
        self._arena = arena
        self._actions = [[action] for action in actions]
        self._rng = rng
        self._state = -1  # negative between episodes
        self._length = 0
        arena.reset(new_seed(rng))

    def explore(self, target: int) -> None:
        """Go on until each pair that can be reached with fair effort has been tried `target` times."""
        tries = self.experience.tries
        route: list[int] = []
        route_steps = 0  # for which it is kept, however stale
        credit = full_credit = max(1000, 2 * (self.experience.horizon or 0))
        while credit > 0:
            if self._state < 0:
                self._restart()
            counts = tries[self._state]
            if (least := min(counts)) < target:
                credit = min(credit + _PATIENCE, full_credit)
                self._step(self._least_tried(counts, least))
                route_steps -= 1
                continue
            is_lost = self._state >= len(route) or route[self._state] >= len(counts)
            if route_steps <= 0 and (is_lost or route_steps < -10 * _LEAST_ROUTE_STEPS):
                if min(map(min, tries)) >= target:
                    return
                route = self._route(target).tolist()
                route_steps = _LEAST_ROUTE_STEPS + len(self.experience.edge_pairs) // 20
                is_lost = route[self._state] >= len(counts)
            action = self._least_tried(counts, least) if is_lost else route[self._state]
            if action == _RESTART and self._length:
                self._state = -1
            else:  # every episode takes a step, as only steps spend the budget
                self._step(self._least_tried(counts, least) if action == _RESTART else action)
            route_steps -= 1
            credit -= 1

    def follow(self, policy: Ints) -> float:
        """Play a whole episode, and give its return. States that are new to the policy get their least tried action."""
        self._restart()
        actions, discount = policy.tolist(), self._arena.discount
        total, weight = 0.0, 1.0
        while self._state >= 0:
            counts = self.experience.tries[self._state]
            action = actions[self._state] if self._state < len(actions) else self._least_tried(counts, min(counts))
            total += weight * self._step(action)
            weight *= discount
        return total

    def _restart(self) -> None:
        self._state, self._length = self.experience.begin(self._arena.reset(None)[0]), 0

    def _step(self, action: int) -> float:
        step = self._arena.step(self._actions[action])
        self._length += 1
        self._state = self.experience.add(self._state, action, step, self._length)
        if len(self.experience.tries) * len(self._actions) > MOST_PAIRS:
            raise TooManyStates
        return step.pay[0]

    def _least_tried(self, counts: list[int], least: int) -> int:
        """Ties go round, so that a first visit to each state doesn't always push the same way."""
        if counts.count(least) == 1:
            return counts.index(least)
        tied = [action for action, count in enumerate(counts) if count == least]
        return tied[int(self._rng.random() * len(tied))]

    def _route(self, target: int) -> Ints:
        """For each state, the action that soonest leads to one with tries wanted, or `_RESTART`.

        In such a state itself, and where none can be reached, it is the number of actions, which is no action.
        """
        experience = self.experience
        tries = np.array(experience.tries)
        pairs, sequels = np.array(experience.edge_pairs), np.array(experience.edge_sequels)
        chances = experience.counts() / tries.ravel()[pairs]
        columns = np.where(sequels >= 0, sequels, len(tries))  # the last stands for a new episode
        rows = pairs % tries.shape[1] * len(tries) + pairs // tries.shape[1]  # by action, as that is quicker to reduce
        moves = sparse.csr_array((_HASTE * chances, (rows, columns)), shape=(tries.size, len(tries) + 1))
        starts = _HASTE**_RESTART_STEPS * np.array(experience.starts) / sum(experience.starts)
        is_wanted = tries.min(axis=1) < target
        values = np.append(is_wanted, starts @ is_wanted)
        for _ in range(_MOST_SWEEPS):
            action_values = (moves @ values).reshape(-1, len(tries))
            before = values
            values = np.maximum(np.maximum(action_values.max(axis=0), before[-1]), is_wanted)
            values = np.append(values, starts @ values)
            if (values <= 1.01 * before).all():
                break
        route = np.where(action_values.max(axis=0) >= values[-1], action_values.argmax(axis=0), _RESTART)
        return np.where(is_wanted | (values[:-1] == 0), tries.shape[1], route)
