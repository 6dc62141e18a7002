"""What a step costs without a learner.

On an x86-64 Linux VM, one agent's step takes 70 µs in trading, 162 µs in the grid and 215 µs in Hopper, resets
included. The reward's parts of those are 15, 35 and 9 µs.
"""

import time

import numpy as np
import pandas as pd

from rewards.core.scoring.online import OnlineReward
from rewards.training.rollouts import random_actions
from rewards.training.tasks import task_for

STEPS = 8000  # of agents


def step_costs() -> pd.DataFrame:
    """Microseconds of CPU for one agent's step under random actions, and the reward's part of them."""
    return pd.DataFrame({env: _costs(env) for env in ("trading", "grid", "Hopper-v5")}).T


def _costs(env: str) -> dict[str, float]:
    task = task_for(env, {})
    spec = task.default_spec()
    instance = task.new_instance(spec)
    act = random_actions(instance.action_space, task.recipe.initial_probabilities)
    actions = act(np.zeros((STEPS, 1), np.float32))
    instance.reset(0)

    steps = []
    began = time.process_time()
    for first in range(0, STEPS, instance.agent_count):
        transitions = instance.step(actions[first : first + instance.agent_count])
        steps.append(transitions)
        if transitions[0].ends_episode:
            instance.reset(None)
    step_seconds = time.process_time() - began

    reward = OnlineReward(spec)
    began = time.process_time()
    for transitions in steps:
        for agent, transition in enumerate(transitions):
            reward.pay(transition.signals, agent=agent)
    reward_seconds = time.process_time() - began
    return {"step, µs": 1e6 * step_seconds / STEPS, "of which reward": 1e6 * reward_seconds / STEPS}
