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
from rewards.training.tasks.base import Task
from rewards.training.vec_env import AgentVecEnv


class Learner:
    """A policy that learns from `spec` in its own instances of the task. `policy` is its name in the results.

    Close its `env` when it is done.
    """

    def __init__(self, task: Task[Any], spec: Spec, policy: str, seed: int) -> None:
        torch.set_num_threads(1)  # faster for networks this small, and the same numbers on any number of cores
        torch.distributions.Distribution.set_default_validate_args(False)
        recipe = task.recipe
        discount = spec.knobs["discount"]
        gamma = discount if discount < 1 else recipe.gamma
        self.policy, self.seed = policy, seed
        self.env = AgentVecEnv([task.new_instance(spec) for _ in range(recipe.instances)], spec, seed)
        self._normalized_env = VecNormalize(self.env, norm_obs=recipe.scale_observations, gamma=gamma)
        self._model = PPO(
            "MlpPolicy",
            self._normalized_env,
            learning_rate=recipe.learning_rate,
            n_steps=recipe.horizon,
            batch_size=recipe.horizon * self.env.num_envs // recipe.batches,
            n_epochs=recipe.epochs,
            gamma=gamma,
            ent_coef=recipe.entropy,
            policy_kwargs={"net_arch": [recipe.width] * 2, "optimizer_kwargs": {"eps": 1e-5, "fused": True}},
            seed=seed,
            device="cpu",
        )
        self._model.set_logger(Logger(None, []))
        if recipe.initial_probabilities:
            bias: Any = self._model.policy.action_net.bias
            bias.data = torch.tensor(recipe.initial_probabilities).log()
        self._save_random_state()
        self.steps = 0  # learned from
        self.cpu_seconds = 0.0  # spent learning, the environment's included

    def learn(self, go_on: Callable[[], bool]) -> None:
        """Gather one batch of steps and learn from it, unless `go_on` says no before it is whole."""
        began = time.process_time()
        batch_steps = self._model.n_steps * self.env.num_envs
        with self._own_random_state():
            self._model.learn(batch_steps, lambda *_: go_on(), reset_num_timesteps=False)
        if self._model.rollout_buffer.full:
            self.steps += batch_steps
        self.cpu_seconds += time.process_time() - began

    def act(self, observations: NDArray[np.float32]) -> Sequence[Any]:
        """An action for each row of observations. They are drawn at random from the policy, as in training."""
        with self._own_random_state():
            actions, _ = self._model.predict(self._normalized_env.normalize_obs(observations))
        return list(actions)

    @contextmanager
    def _own_random_state(self) -> Iterator[None]:
        """Stable-Baselines3 draws from the global generators, so each learner swaps its own state into them."""
        torch.set_rng_state(self._torch_state)
        np.random.set_state(self._numpy_state)
        yield
        self._save_random_state()

    def _save_random_state(self) -> None:
        self._torch_state = torch.get_rng_state()
        self._numpy_state = np.random.get_state()
