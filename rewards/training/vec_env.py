"""Several instances of an environment as one Stable-Baselines3 vector environment."""

import math
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv

from rewards.core.errors import RewardError
from rewards.core.scoring.online import episode_buckets
from rewards.core.spec.spec import Spec
from rewards.training.progress import EndedEpisode
from rewards.training.tasks.base import EnvInstance, Transition


class AgentVecEnv(VecEnv):
    """Each agent of each instance counts as one environment, so one policy learns to play them all.

    `spec` is what the instances pay. An instance whose episode ends is reset at once.
    """

    def __init__(self, instances: Sequence[EnvInstance[Any]], spec: Spec, seed: int) -> None:
        first = instances[0]
        self.instances = instances
        self.spec = spec
        if spec.program.outcome is not None:
            for instance in instances:
                instance.online_reward.watch([spec.program.outcome])
        super().__init__(len(instances) * first.agent_count, first.observation_space, first.action_space)
        # Hashed, so that neighbouring seeds share no environment.
        self.instance_seeds: list[int] = np.random.SeedSequence([seed, 0, 1]).generate_state(len(instances)).tolist()
        self.cpu_seconds = 0.0  # spent in the instances
        self._ended: list[EndedEpisode] = []
        # For each agent, the buckets of every step of its episode so far.
        self._buckets: list[list[Mapping[str, float]]] = [[] for _ in range(self.num_envs)]

    def take_ended(self) -> list[EndedEpisode]:
        """The episodes that have ended since the last call."""
        ended, self._ended = self._ended, []
        return ended

    def reset(self) -> NDArray[np.float32]:
        """Begin an episode in every instance, from its own seed. Gives a row of observations for each agent."""
        observations: list[NDArray[Any]] = []
        for instance, seed in zip(self.instances, self.instance_seeds, strict=True):
            observations += instance.reset(seed)
        return np.array(observations, np.float32)

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions: Any = actions.tolist() if actions.ndim == 1 else actions

    def step_wait(self) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.bool_], list[dict[str, Any]]]:
        """Take the actions of `step_async`. Gives each agent's observation, reward, whether it is done, and info."""
        began = time.process_time()
        observations: list[NDArray[Any]] = []
        rewards: list[float] = []
        dones = np.zeros(self.num_envs, bool)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for instance in self.instances:
            first = len(rewards)
            transitions = instance.step(self._actions[first : first + instance.agent_count])
            has_ended = transitions[0].ends_episode
            for agent, transition in enumerate(transitions, first):
                rewards.append(transition.reward)
                self._buckets[agent].append(transition.buckets)
                if has_ended:
                    dones[agent] = True
                    infos[agent] = self._end_episode(agent, transition, self._outcome(instance, agent - first))
            if has_ended:
                observations += instance.reset(None)
            else:
                observations += [transition.observation for transition in transitions]
        observation_rows, reward_row = _finite_arrays(observations, rewards)
        self.cpu_seconds += time.process_time() - began
        return observation_rows, reward_row, dones, infos

    def _outcome(self, instance: EnvInstance[Any], agent: int) -> float:
        """Of one of the instance's agents, on its latest step. NaN if there is none that is a finite number."""
        if self.spec.program.outcome is None:
            return math.nan
        value = instance.online_reward.watched()[agent][0]
        return value if isinstance(value, float) and math.isfinite(value) else math.nan

    def _end_episode(self, agent: int, last: Transition, outcome: float) -> dict[str, Any]:
        """Keep the agent's episode for `take_ended`. Gives the `info` that Stable-Baselines3 expects at an end."""
        steps, self._buckets[agent] = self._buckets[agent], []
        self._ended.append(EndedEpisode(episode_buckets(steps, self.spec), len(steps), outcome))
        return {
            "terminal_observation": np.asarray(last.observation, np.float32),
            "TimeLimit.truncated": not last.terminated,
        }

    def close(self) -> None:
        for instance in self.instances:
            instance.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [None] * self.num_envs  # only `render_mode` is asked for

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        raise NotImplementedError

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs


def _finite_arrays(
    observations: list[NDArray[Any]], rewards: list[float]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Both in single precision, as the network takes them. Refuses a value that is not finite there."""
    with np.errstate(over="ignore"):
        observation_rows = np.array(observations, np.float32)
        reward_row = np.array(rewards, np.float32)
    if not np.isfinite(reward_row).all():
        raise RewardError(
            "a step's reward is too large to learn from. Lower the weights, or clip the total.", code="too-large"
        )
    if not np.isfinite(observation_rows).all():
        raise RewardError("the environment gave an observation that is not finite.", code="bad-value")
    return observation_rows, reward_row
