"""Record a policy's episodes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rewards.training.tasks.base import EnvInstance, Labels, Transition

Policy = Callable[[NDArray[np.float32]], Sequence[Any]]  # from a row of observations a seat, to an action a seat


def random_policy(stage: EnvInstance, odds: Sequence[float] = ()) -> Policy:
    """A learner that starts with some `odds` is compared with the same odds, so that they don't count as learning."""
    if odds:
        rng = np.random.default_rng(0)
        return lambda observations: list(rng.choice(len(odds), len(observations), p=odds))
    stage.action_space.seed(0)
    return lambda observations: [stage.action_space.sample() for _ in observations]


def record(stages: Sequence[EnvInstance], policy: Policy, episodes: int, prefix: str, labels: Labels) -> None:
    """Play as many episodes at a time as there are `stages`, since a network is called far faster in batches."""
    seats = stages[0].seats
    for first in range(0, episodes, len(stages)):
        numbers = dict(zip(stages, range(first, episodes), strict=False))
        waiting = {stage: stage.show(number) for stage, number in numbers.items()}
        steps: dict[EnvInstance, list[list[Transition]]] = {stage: [] for stage in numbers}
        while waiting:
            actions = policy(np.array([it for seen in waiting.values() for it in seen], np.float32))
            for index, stage in enumerate(list(waiting)):
                moves = stage.step(actions[index * seats : (index + 1) * seats])
                steps[stage].append(moves)
                waiting[stage] = [move.observation for move in moves]
                if moves[0].terminated or moves[0].truncated:
                    del waiting[stage]
        for stage, number in numbers.items():
            stage.keep(f"{prefix}-{number}", labels, steps[stage])
