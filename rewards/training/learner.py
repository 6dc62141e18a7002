"""One PPO learner, which can take turns with others and still learn exactly what it would have alone."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecNormalize

from rewards.core.spec.spec import Spec
from rewards.training.seats import Seats
from rewards.training.tasks.base import Task


class Learner:
    def __init__(self, task: Task, spec: Spec, policy: str, seed: int) -> None:
        torch.set_num_threads(1)  # faster for networks this small, and the same numbers on any number of cores
        torch.distributions.Distribution.set_default_validate_args(False)
        recipe, discount = task.recipe, spec.knobs["discount"]
        gamma = discount if discount < 1 else recipe.gamma
        self.spec, self.policy, self.seed = spec, policy, seed
        self.seats = Seats([task.stage(spec) for _ in range(recipe.copies)], spec, seed)
        self._scaled = VecNormalize(self.seats, norm_obs=recipe.scale_observations, gamma=gamma)
        self._model = PPO(
            "MlpPolicy",
            self._scaled,
            learning_rate=recipe.learning_rate,
            n_steps=recipe.horizon,
            batch_size=recipe.horizon * self.seats.num_envs // recipe.batches,
            n_epochs=recipe.epochs,
            gamma=gamma,
            ent_coef=recipe.entropy,
            policy_kwargs={"net_arch": [recipe.width] * 2, "optimizer_kwargs": {"eps": 1e-5, "fused": True}},
            seed=seed,
            device="cpu",
        )
        self._model.set_logger(Logger(None, []))
        if recipe.first_odds:
            bias: Any = self._model.policy.action_net.bias
            bias.data = torch.tensor(recipe.first_odds).log()
        self._dice = torch.get_rng_state(), np.random.get_state()
        self.steps = 0  # learned from
        self.busy = 0.0  # seconds of CPU, the stages' included

    def learn(self, go_on: Callable[[], bool]) -> None:
        """Gather one batch of steps and learn from it, unless `go_on` says no before it is whole."""
        began, batch = time.process_time(), self._model.n_steps * self.seats.num_envs
        with self._own_dice():
            self._model.learn(batch, lambda *_: go_on(), reset_num_timesteps=False)
        self.steps += batch * self._model.rollout_buffer.full
        self.busy += time.process_time() - began

    def act(self, observations: NDArray[np.float32]) -> Sequence[Any]:
        """Actions are drawn, as in training."""
        with self._own_dice():
            return list(self._model.predict(self._scaled.normalize_obs(observations))[0])

    @contextmanager
    def _own_dice(self) -> Iterator[None]:
        """Stable-Baselines3 draws from the global generators."""
        torch.set_rng_state(self._dice[0])
        np.random.set_state(self._dice[1])
        yield
        self._dice = torch.get_rng_state(), np.random.get_state()
