"""Several stages as one Stable-Baselines3 vector environment, in which each agent counts as an environment."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv

from rewards.core.errors import RewardError
from rewards.core.scoring.online import episode_buckets
from rewards.core.spec.spec import Spec
from rewards.training.progress import Ended
from rewards.training.tasks.base import EnvInstance


class Seats(VecEnv):
    def __init__(self, stages: Sequence[EnvInstance], spec: Spec, seed: int) -> None:
        self.stages, self.spec, self.seats = stages, spec, stages[0].seats
        super().__init__(len(stages) * self.seats, stages[0].observation_space, stages[0].action_space)
        # Hashed, so that neighbouring seeds share no environment.
        self.stage_seeds: list[int] = np.random.SeedSequence([seed, 0, 1]).generate_state(len(stages)).tolist()
        self._ended: list[Ended] = []
        self.busy = 0.0  # seconds of CPU spent in the stages
        self._paid: list[list[Mapping[str, float]]] = [[] for _ in range(self.num_envs)]

    def take_ended(self) -> list[Ended]:
        ended, self._ended = self._ended, []
        return ended

    def reset(self) -> NDArray[np.float32]:
        starts = zip(self.stages, self.stage_seeds, strict=True)
        return np.array([it for stage, seed in starts for it in stage.start(seed)], np.float32)

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions: Any = actions.tolist() if actions.ndim == 1 else actions

    def step_wait(self) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.bool_], list[dict[str, Any]]]:
        began = time.process_time()
        seen: list[NDArray[Any]] = []
        rewards: list[float] = []
        done, infos = np.zeros(self.num_envs, bool), [dict[str, Any]() for _ in range(self.num_envs)]
        for stage in self.stages:
            first = len(rewards)
            moves = stage.step(self._actions[first : first + self.seats])
            over = moves[0].terminated or moves[0].truncated
            for seat, move in enumerate(moves, first):
                rewards.append(move.reward)
                self._paid[seat].append(move.buckets)
                if over:
                    done[seat] = True
                    infos[seat]["terminal_observation"] = np.asarray(move.observation, np.float32)
                    infos[seat]["TimeLimit.truncated"] = not move.terminated
                    steps, self._paid[seat] = self._paid[seat], []
                    self._ended.append(Ended(episode_buckets(steps, self.spec), len(steps), move.signals))
            seen += stage.start(None) if over else [move.observation for move in moves]
        with np.errstate(over="ignore"):
            observations, paid = np.array(seen, np.float32), np.array(rewards, np.float32)
        if not np.isfinite(paid).all():
            raise RewardError("a step's reward is too large to learn from. Lower the weights, or clip the total.")
        if not np.isfinite(observations).all():
            raise RewardError("the environment gave an observation that is not finite.")
        self.busy += time.process_time() - began
        return observations, paid, done, infos

    def close(self) -> None:
        for stage in self.stages:
            stage.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [None] * self.num_envs  # only `render_mode` is asked for

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        raise NotImplementedError

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs
