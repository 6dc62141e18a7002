"""Writes the datasets here with Minari 0.6.0, and `expected.json` from what Minari reads back of them."""

import json
import os
from pathlib import Path

import gymnasium
import minari

HERE = Path(__file__).resolve().parent
os.environ["MINARI_DATASETS_PATH"] = str(HERE)


class WithGoal(gymnasium.ObservationWrapper):
    """A dict of observations, one of them a matrix."""

    def __init__(self, env):
        super().__init__(env)
        box = gymnasium.spaces.Box
        self.observation_space = gymnasium.spaces.Dict(
            {"arm": box(-99, 99, (3, 2), float), "goal": box(-99, 99, (2,), float)}
        )

    def observation(self, observation):
        return {"arm": observation[:6].reshape(3, 2), "goal": observation[8:]}

    def reset(self, **arguments):
        return super().reset(**arguments)[0], {"reward_dist": 0.0, "reward_ctrl": 0.0}  # Minari wants the same keys


for storage in ("hdf5", "arrow", "parquet"):
    made = gymnasium.make("Reacher-v5", reward_control_weight=0.25, max_episode_steps=4)
    env = minari.DataCollector(WithGoal(made), record_infos=True, data_format=storage)
    for seed in range(2):
        env.reset(seed=seed)
        env.action_space.seed(seed)
        for _ in range(4):
            env.step(env.action_space.sample())
    episodes = list(env.create_dataset(f"{storage}-v0").iterate_episodes())
    env.close()

expected = {
    "returns": [episode.rewards.sum() for episode in episodes],
    "control": [episode.infos["reward_ctrl"].sum() for episode in episodes],
    "first_arm": episodes[0].observations["arm"][0].tolist(),
    "last_goal": episodes[-1].observations["goal"][-1].tolist(),
    "last_action": episodes[-1].actions[-1].tolist(),
}
(HERE / "expected.json").write_text(json.dumps(expected, default=float) + "\n")
