"""What a step costs without a learner."""

import time

import numpy as np
import pandas as pd

from rewards.core.scoring.online import OnlineReward
from rewards.training.rollouts import random_policy
from rewards.training.tasks import task_for

STEPS = 8000  # of agents


def step_costs() -> pd.DataFrame:
    """Microseconds of CPU for one agent's step under random actions, and the reward's part of them."""
    return pd.DataFrame({env: _costs(env) for env in ("trading", "grid", "Hopper-v5")}).T


def _costs(env: str) -> dict[str, float]:
    task = task_for(env, {})
    spec = task.default_spec()
    stage = task.stage(spec)
    actions = random_policy(stage, task.recipe.first_odds)(np.zeros((STEPS, 1), np.float32))
    stage.start(0)
    began, steps = time.process_time(), []
    for first in range(0, STEPS, stage.seats):
        steps.append(moves := stage.step(actions[first : first + stage.seats]))
        if moves[0].terminated or moves[0].truncated:
            stage.start(None)
    whole = time.process_time() - began
    reward, began = OnlineReward(spec), time.process_time()
    for moves in steps:
        for seat, move in enumerate(moves):
            reward.pay(move.signals, agent=seat)
    return {"step, µs": 1e6 * whole / STEPS, "of which reward": 1e6 * (time.process_time() - began) / STEPS}
