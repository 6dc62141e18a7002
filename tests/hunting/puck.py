"""A puck on a line, for each kind of action that a linear policy can take. Importing this registers it."""

import gymnasium
import numpy as np
from gymnasium import spaces

STEPS = 12
# Each kind's space, and the push from -1 to 1 that an action gives.
ACTIONS = {
    "box": (spaces.Box(-1, 1, (1,), np.float32), lambda action: action[0]),
    "shifted": (spaces.Box(100, 300, (1, 1), np.float64), lambda action: (action[0, 0] - 200) / 100),
    "unbounded": (spaces.Box(-np.inf, np.inf, (1,), np.float32), lambda action: np.clip(action[0], -1, 1)),
    "half-open": (spaces.Box(0, np.inf, (1,), np.float32), lambda action: min(action[0] - 1, 1)),
    "whole": (spaces.Box(-1, 1, (1,), np.int64), lambda action: action[0]),
    "discrete": (spaces.Discrete(3, start=-1), lambda action: action),
    "multi-discrete": (spaces.MultiDiscrete([2, 3], start=[5, -1]), lambda action: action[1]),
    "multi-binary": (spaces.MultiBinary(2), lambda action: action[0] - action[1]),
}


class Puck(gymnasium.Env):
    """It starts 0.6 to 0.8 either side of home, and a full push moves it 0.2. Each step costs its distance.

    It observes its place in odd units, then a constant, `echoes` of its place, and an infinity if `endless`.
    """

    def __init__(self, actions="box", echoes=0, endless=False):
        self.action_space, self.push_of = ACTIONS[actions]
        self.echoes, self.extra = echoes, [np.inf] * endless
        self.observation_space = spaces.Box(-np.inf, np.inf, (2 + echoes + endless,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.steps = self.np_random.uniform(0.6, 0.8) * self.np_random.choice([-1, 1]), 0
        return self.observe(), {}

    def step(self, action):
        assert self.steps or self.action_space.contains(action)
        self.place, self.steps = self.place + 0.2 * float(self.push_of(action)), self.steps + 1
        return self.observe(), -abs(self.place), False, self.steps == STEPS, {"place": self.place}

    def observe(self):
        return np.array([5000 + 0.001 * self.place, 7, *[self.place] * self.echoes, *self.extra])


gymnasium.register("Puck-v0", Puck, disable_env_checker=True)
PUCK = "tests.hunting.puck:Puck-v0"
