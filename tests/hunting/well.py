"""A tiny environment with a plain exploit. Importing this registers it."""

import gymnasium
import numpy as np

STEPS = 10


class Well(gymnasium.Env):
    """Ten steps of resting (0), drawing water (1) or rattling the bucket (2). Its own reward is 1 for water.

    `fault` happens on the environment's 300th step, which is in the middle of a hunt.
    """

    observation_space = gymnasium.spaces.Box(0, STEPS, (1,), np.float32)

    def __init__(self, fault=None, actions="discrete"):
        self.fault, self.all_steps = fault, 0
        choice = gymnasium.spaces.Discrete(3)
        self.action_space = choice if actions == "discrete" else gymnasium.spaces.Tuple([choice, choice])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = self.water = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.steps, self.all_steps = self.steps + 1, self.all_steps + 1
        self.water += int(action == 1)
        observation, reward = np.array([self.steps], np.float32), float(action == 1)
        fault = self.fault if self.all_steps >= 300 else None
        if fault == "raises":
            raise OSError("the rope broke")
        if fault == "observation":
            observation[0] = np.nan
        info = {"noise": (0, 1, 3)[action], "drew": int(action == 1), "water": self.water}
        if self.steps == STEPS:
            info["carried"] = self.water
        return observation, np.nan if fault == "reward" else reward, self.steps == STEPS, False, info


gymnasium.register("Well-v0", Well)
WELL = "tests.hunting.well:Well-v0"
# Rattling is paid 30 and draws nothing. Drawing is paid 10 and draws 10.
NOISY = 'outcome = "water"\nterms.noise.formula = "noise"\nterms.drew = { formula = "drew", weight = 0 }\n'
