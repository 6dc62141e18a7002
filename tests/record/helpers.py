import gymnasium
import numpy as np
from gymnasium import spaces

import rewards


class Walk(gymnasium.Env):
    """It starts at (0, 0), and each step adds the action. It falls on its last step, or else times out there.

    Step k pays k. It reuses its observation, and clips its action in place.
    """

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    render_mode = "rgb_array"
    observation_space = spaces.Box(-np.inf, np.inf, (2,), np.float32)
    action_space = spaces.Box(-10, 10, (2,), np.float32)

    def __init__(self, length=2, falls=True):
        self.length, self.falls, self.place = length, falls, np.zeros(2, np.float32)

    def reset(self, *, seed=None, options=None):
        self.at, self.place = 0, np.zeros(2, np.float32)
        return self.place, {}

    def step(self, action):
        self.at += 1
        self.place += action
        action[:] = 0
        is_last = self.at == self.length
        return self.place, float(self.at), is_last and self.falls, is_last and not self.falls, {"at": self.at}

    def render(self):
        return np.full((8, 8, 3), 50 * self.at, np.uint8)


def pushes(count=None):
    """The action (1, 2), for one environment or for `count`."""
    return np.array([1, 2] if count is None else [[1, 2]] * count, np.float32)


def walked(length, falls):
    """The rows of a whole episode of `Walk` under `pushes`."""
    return [
        {
            "observation": [step, 2 * step],
            "action": [1, 2],
            "next_observation": [step + 1, 2 * step + 2],
            "terminated": step == length - 1 and falls,
            "truncated": step == length - 1 and not falls,
            "reward": step + 1,
            "at": step + 1,
        }
        for step in range(length)
    ]


def finished_episodes(path, columns=None):
    """The rows of each finished episode, shortest first."""
    run = rewards.load(path)
    positions = np.flatnonzero(run.episodes["finished"])
    return sorted((run.episode(at, columns or list(walked(1, True)[0])).to_pylist() for at in positions), key=len)


def column(path, name):
    return rewards.load(path).steps[name].to_pylist()


def returns(path):
    return rewards.score(rewards.load(path)).returns.tolist()
