"""Wrappers that feed a recorder from Gymnasium and PettingZoo."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from rewards.core.errors import RewardError
from rewards.io.libraries import libraries

if TYPE_CHECKING:
    from rewards.io.record.recorder import Recorder


def wrap(env: Any, recorder: Recorder) -> Any:
    """A Gymnasium environment, single or vector, or a PettingZoo parallel one, that tells `recorder` of each step."""
    if isinstance(env, gymnasium.Env | VectorEnv):
        _describe(env, recorder)
        return _RecordedVectorEnv(env, recorder) if isinstance(env, VectorEnv) else _RecordedEnv(env, recorder)
    from pettingzoo import ParallelEnv

    from rewards.io.record.parallel import RecordedParallel

    if isinstance(env, ParallelEnv):
        return RecordedParallel(env, recorder)
    raise RewardError(
        f"a {type(env).__name__} can't be wrapped: it is no Gymnasium or PettingZoo parallel environment. "
        "Call recorder.step() from your own loop.",
        code="unsupported",
    )


def _describe(env: Any, recorder: Recorder) -> None:
    """Keep the environment's id, and whatever a known library tells of its weights."""
    single = getattr(env.unwrapped, "envs", [env])[0]
    facts = {"env_id": getattr(single.spec, "id", None)}
    for library in libraries():
        facts |= library.describe(single.unwrapped)
    recorder.describe(**facts)


class _RecordedEnv(gymnasium.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: gymnasium.Env[Any, Any], recorder: Recorder) -> None:
        super().__init__(env)
        self.recorder = recorder
        self._filming = False

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        self.recorder.end(finished=False)
        self._filming = self.recorder.wants_frame()
        return self.env.reset(**arguments)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        result = self.env.step(action)
        _, reward, terminated, truncated, info = result
        if self._filming:
            self.recorder.frame(self.env.render())
        self.recorder.step(reward, info)
        if terminated or truncated:
            self.recorder.end()
        return result

    def close(self) -> None:
        self.recorder.close()
        self.env.close()


class _RecordedVectorEnv(VectorWrapper[Any, Any, Any]):
    def __init__(self, env: VectorEnv[Any, Any, Any], recorder: Recorder) -> None:
        super().__init__(env)
        self.recorder = recorder
        self._mode = AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self._resetting = np.zeros(env.num_envs, dtype=bool)  # those whose next step is only their reset

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        for index in np.flatnonzero((options or {}).get("reset_mask", np.ones(self.num_envs))).tolist():
            self.recorder.end(index, finished=False)
            self._resetting[index] = False
        return self.env.reset(seed=seed, options=options)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        result = self.env.step(actions)
        _, rewards, terminated, truncated, infos = result
        done = np.asarray(terminated | truncated)
        pictures = None  # rendered once for all, if any is filmed
        for index in np.flatnonzero(~self._resetting).tolist():
            # With same-step autoreset the step's own info is put aside, and its picture is gone.
            was_reset = done[index] and self._mode is AutoresetMode.SAME_STEP
            if self.recorder.wants_frame(index) and not was_reset:
                pictures = pictures or self.env.render() or [None for _ in done]
                self.recorder.frame(pictures[index], index)
            info = infos[index] if isinstance(infos, list) else _info_of(infos, index)
            self.recorder.step(rewards[index], info.get("final_info", {}) if was_reset else info, env=index)
            if done[index]:
                self.recorder.end(index)
        self._resetting = done & (self._mode is AutoresetMode.NEXT_STEP)
        return result

    def close(self, **arguments: Any) -> None:
        self.recorder.close()
        self.env.close(**arguments)


def _info_of(infos: Mapping[str, Any], index: int) -> dict[str, Any]:
    """One environment's share of a batched info, in which `_key` tells who has `key`."""
    return {
        key: _info_of(values, index) if isinstance(values, Mapping) else values[index]
        for key, values in infos.items()
        if not str(key).startswith(("_", "final_obs")) and (f"_{key}" not in infos or infos[f"_{key}"][index])
    }
