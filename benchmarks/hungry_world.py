"""Hungry-Thirsty, the world of Booth et al., "The Perils of Trial-and-Error Reward Design" (AAAI 2023).

Its rules, their exact solution, and a Gymnasium environment: `benchmarks.hungry_world:HungryThirsty-v0`.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from rewards.core.formula.arrays import Floats, Ints

STEPS = 200
THIRST = 0.1  # the chance of becoming thirsty on a step
MOVES = [(0, -1), (0, 1), (1, 0), (-1, 0)]
EAT, DRINK, ACTIONS = 4, 5, 6
FORMULAS = {
    "hungry_and_thirsty": "hungry and thirsty",
    "only_hungry": "hungry and not thirsty",
    "only_thirsty": "thirsty and not hungry",
    "neither": "not hungry and not thirsty",
}

Cell = tuple[int, int]
State = tuple[int, int, int, int]  # x, y, hungry, thirsty


@dataclass(frozen=True)
class Layout:
    """Cells are (x, y), with y growing southwards."""

    size: int
    food: Cell
    water: Cell
    walls_south_of: tuple[Cell, ...]
    walls_east_of: tuple[Cell, ...]

    @cached_property
    def states(self) -> list[State]:
        return list(product(range(self.size), range(self.size), (0, 1), (0, 1)))

    def after(self, state: State, action: int) -> tuple[Cell, int, float]:
        """The next cell, whether the agent is then hungry, and the chance that it is thirsty."""
        x, y, _, thirsty = state
        cell = x, y
        if action < len(MOVES):
            target = x + MOVES[action][0], y + MOVES[action][1]
            walls = self.walls_south_of if target[0] == x else self.walls_east_of
            if min(target) >= 0 and max(target) < self.size and min(cell, target) not in walls:
                cell = target
        hungry = int(not (action == EAT and cell == self.food and not thirsty))
        return cell, hungry, 0.0 if action == DRINK and cell == self.water else max(thirsty, THIRST)

    @cached_property
    def transitions(self) -> Floats:
        """States × actions × states: the chance of each next state."""
        chances = np.zeros((len(self.states), ACTIONS, len(self.states)))
        for (number, state), action in product(enumerate(self.states), range(ACTIONS)):
            cell, hungry, thirst = self.after(state, action)
            chances[number, action, self.states.index((*cell, hungry, 1))] = thirst
            chances[number, action, self.states.index((*cell, hungry, 0))] = 1 - thirst
        return chances

    def intended_policy(self) -> Ints:
        """For each state, the action that leads to the most steps begun not hungry."""
        hungry = np.array(self.states)[:, 2]
        values = np.zeros(len(self.states))
        for _ in range(STEPS):
            values = 1 - hungry + (self.transitions @ values).max(axis=1)
        return np.asarray((self.transitions @ values).argmax(axis=1))

    def best_policy(self, weights: list[float], discount: float) -> Ints:
        """The best from every state, given a weight for each of `FORMULAS`."""
        hungry, thirsty = np.array(self.states).T[2:]
        rewards = np.array(weights)[2 * (1 - hungry) + 1 - thirsty]
        rows = np.arange(len(self.states))
        policy = self.intended_policy()
        while True:
            values = np.linalg.solve(np.eye(len(rows)) - discount * self.transitions[rows, policy], rewards)
            onward = self.transitions @ values
            is_better = onward.max(axis=1) > onward[rows, policy] + 1e-11 * np.abs(values).max()
            if not is_better.any():
                return policy
            policy = np.where(is_better, onward.argmax(axis=1), policy)

    def outcome(self, policy: Ints) -> float:
        """The expected number of steps begun not hungry."""
        hungry, thirsty = np.array(self.states).T[2:]
        moves = self.transitions[np.arange(len(policy)), policy]
        values = np.zeros(len(policy))
        for _ in range(STEPS):
            values = 1 - hungry + moves @ values
        return float(values[hungry + thirsty == 0].mean())


_STUDY_WALLS = ((0, 1), (1, 1), (2, 1)), ((1, 1), (1, 3))
_OUR_WALLS = ((0, 2), (2, 2), (3, 2), (5, 2)), ((2, 0), (2, 2), (2, 3), (2, 5))  # four rooms
WORLDS = {
    "hard": Layout(4, (0, 0), (0, 3), *_STUDY_WALLS),
    "easy": Layout(4, (3, 0), (3, 3), *_STUDY_WALLS),
    # These two are not the study's own 6 × 6 world.
    "large hard": Layout(6, (0, 0), (5, 5), *_OUR_WALLS),
    "large easy": Layout(6, (5, 0), (5, 5), *_OUR_WALLS),
}


class HungryThirsty(gymnasium.Env[Any, Any]):
    """Pays 1 for a step begun not hungry. `info` has the state before the action, and `fed`, the sum of that pay."""

    def __init__(self, layout: str = "hard") -> None:
        self._world = WORLDS[layout]
        self.observation_space = spaces.MultiDiscrete([self._world.size, self._world.size, 2, 2])
        self.action_space = spaces.Discrete(ACTIONS)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        x, y = divmod(int(self.np_random.integers(self._world.size**2)), self._world.size)
        self._state: State = (x, y, 0, 0)
        self._fed = 0
        return np.array(self._state), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        _, _, was_hungry, was_thirsty = self._state
        cell, hungry, thirst = self._world.after(self._state, int(action))
        thirsty = self.np_random.random() < thirst if 0 < thirst < 1 else thirst
        self._state = (*cell, hungry, int(thirsty))
        self._fed += 1 - was_hungry
        info = {"hungry": was_hungry, "thirsty": was_thirsty, "fed": self._fed}
        return np.array(self._state), 1.0 - was_hungry, False, False, info


gymnasium.register("HungryThirsty-v0", f"{__name__}:HungryThirsty", max_episode_steps=STEPS)
