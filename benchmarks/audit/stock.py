"""Print the audit's findings on the stock rewards of public tasks: `python -m benchmarks.audit.stock`.

Each task is recorded under random play and under a briefly trained policy. Whether a finding is fair is for its reader
to judge. It needs `pip install "gymnasium[box2d,mujoco]" highway-env minigrid`.
"""

from __future__ import annotations

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import rewards
from rewards.core.formula.arrays import Floats

Env = gym.Env[Any, Any]
Policy = Callable[[Any], Any]
EPISODES = 8  # recorded of each policy
DIRECTIONS = 4  # tried in each round of the random search


def tabular(env: Env, budget: int) -> Policy:
    """Q-learning for `budget` steps, which replays each episode from its end."""
    assert isinstance(env.action_space, gym.spaces.Discrete)
    rng, actions = np.random.default_rng(0), int(env.action_space.n)
    values: dict[bytes, Floats] = defaultdict(lambda: np.zeros(actions))

    def values_at(observation: Any) -> Floats:
        return values[np.asarray(observation["image"] if isinstance(observation, dict) else observation).tobytes()]

    def policy(observation: Any) -> int:
        row = values_at(observation)
        return int(rng.integers(actions) if rng.random() < 0.1 else rng.choice(np.flatnonzero(row == row.max())))

    while budget > 0:
        steps = played(env, policy, budget)
        budget -= len(steps)
        for observation, action, reward, following, terminated in reversed(steps):
            row = values_at(observation)
            row[action] += 0.3 * (reward + 0.95 * (not terminated) * values_at(following).max() - row[action])
    return policy


def linear(env: Env, budget: int) -> Policy:
    """Random search over linear policies (Mania et al. 2018) for about `budget` steps."""
    rng, space = np.random.default_rng(0), env.action_space

    def features(observation: Any) -> Floats:
        return np.asarray(gym.spaces.flatten(env.observation_space, observation), dtype=np.float64)

    seen = np.array([features(step[0]) for step in played(env, lambda _: space.sample(), 0)])
    scale = np.maximum(seen.std(axis=0), 0.01) * np.sqrt(seen.shape[1])

    def policy_of(weights: Floats) -> Policy:
        def policy(observation: Any) -> Any:
            output = weights @ np.append(features(observation) / scale, 1)
            return np.clip(output, space.low, space.high) if isinstance(space, gym.spaces.Box) else int(output.argmax())

        return policy

    weights = np.zeros((gym.spaces.flatdim(space), len(scale) + 1))
    while budget > 0:
        directions = rng.normal(size=(DIRECTIONS, *weights.shape))
        tries = [played(env, policy_of(weights + 0.1 * way), budget) for way in (*directions, *-directions)]
        budget -= sum(map(len, tries))
        returns = np.array([sum(step[2] for step in steps) for steps in tries])
        leads = (returns[:DIRECTIONS] - returns[DIRECTIONS:]) / (returns.std() or 1)
        weights = weights + 0.1 * np.tensordot(leads, directions, 1) / DIRECTIONS
    return policy_of(weights)


# Each task's learner and its steps. A step of highway-env takes as long as hundreds of the others'.
TASKS = {
    "CartPole-v1": (linear, 10_000),
    "MountainCarContinuous-v0": (linear, 15_000),
    "Acrobot-v1": (linear, 6_000),
    "Pendulum-v1": (linear, 6_000),
    "LunarLander-v3": (linear, 8_000),
    "Taxi-v4": (tabular, 30_000),
    "FrozenLake-v1": (tabular, 8_000),
    "Hopper-v5": (linear, 6_000),
    "HalfCheetah-v5": (linear, 8_000),
    "InvertedDoublePendulum-v5": (linear, 4_000),
    "Reacher-v5": (linear, 4_000),
    "MiniGrid-Empty-5x5-v0": (tabular, 2_000),
    "MiniGrid-Dynamic-Obstacles-5x5-v0": (tabular, 3_000),
    "highway-fast-v0": (linear, 100),
    "roundabout-v1": (linear, 60),
}


def played(env: Env, policy: Policy, seed: int) -> list[tuple[Any, Any, float, Any, bool]]:
    """One episode: for each step its observation, action, reward and next observation, and whether it terminated."""
    observation, _ = env.reset(seed=seed)
    steps, done = [], False
    while not done:
        action = policy(observation)
        following, reward, terminated, truncated, _ = env.step(action)
        steps.append((observation, action, float(reward), following, terminated))
        observation, done = following, terminated or truncated
    return steps


def record(task: str, folder: Path) -> None:
    """Write a recording of random and of trained play."""
    module = "minigrid:" if task.startswith("MiniGrid") else "highway_env:" if task.islower() else ""
    env = gym.make(module + task)
    env.action_space.seed(0)
    learner, budget = TASKS[task]
    policies: dict[str, Policy] = {"random": lambda _: env.action_space.sample(), "trained": learner(env, budget)}
    recorder = rewards.Recorder(folder)
    recording = recorder.wrap(env)
    for name, policy in policies.items():
        recorder.labels = {"policy": name}
        for seed in range(EPISODES):
            played(recording, policy, seed)
    recording.close()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.audit.stock", description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the runs here, and reuse those that are there")
    kept = parser.parse_args().keep
    with tempfile.TemporaryDirectory() as scratch:
        for task in TASKS:
            folder = (kept or Path(scratch)) / task
            if not folder.exists():
                record(task, folder)
            run = rewards.load(folder)
            means = rewards.score(run).returns.groupby(run.episodes["policy"]).mean()
            print(f"## {task}: a return of {means['random']:.4g} at random, and {means['trained']:.4g} trained")
            for finding in rewards.audit(run):
                print(f"- `{finding.rule}`: {finding.message}", flush=True)


if __name__ == "__main__":
    main()
