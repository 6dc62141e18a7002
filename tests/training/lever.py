"""Tiny environments whose best policy is plain. Importing this registers them."""

import gymnasium
import numpy as np

STEPS = 10


class Lever(gymnasium.Env):
    """Ten steps of choosing 5 (left) or 6 (right). Its own reward is 1 for left and 3 for right."""

    action_space = gymnasium.spaces.Discrete(2, start=5)
    observation_space = gymnasium.spaces.Dict({"step": gymnasium.spaces.Discrete(STEPS + 1)})

    def __init__(self, breaks=False):
        self.breaks = breaks

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = self.rights = 0
        print("a chatty environment")
        return {"step": 0}, {}

    def step(self, action):
        assert action in self.action_space
        if self.breaks:
            raise OSError("the lever came off")
        right = int(action == 6)
        self.steps, self.rights = self.steps + 1, self.rights + right
        info = {"pulled": {"left": 1 - right, "right": right}, "rights": np.int64(self.rights), "mood": "fine"}
        return {"step": self.steps}, 1.0 + 2 * right, self.steps == STEPS, False, info


gymnasium.register("Lever-v0", Lever)
LEVER = "tests.training.lever:Lever-v0"
SPEC = """
outcome = "rights"
[terms.left]
formula = "left"
[terms.right]
weight = -1
formula = "right"
"""
