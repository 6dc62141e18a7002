"""Wrappers that feed a recorder from Gymnasium and PettingZoo."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from rewards.core.errors import RewardError
from rewards.io.infer.spec_writer import ARM_CONTROL, MUJOCO
from rewards.io.libraries.highway import HIGHWAY_TERMS
from rewards.io.record.recorder import Recorder


def wrap(env: Any, recorder: Recorder) -> Any:
    if isinstance(env, gymnasium.Env | VectorEnv):
        _describe(env, recorder)
        return _Vector(env, recorder) if isinstance(env, VectorEnv) else _Single(env, recorder)
    from pettingzoo import ParallelEnv

    from rewards.io.record.parallel import RecordedParallel

    if isinstance(env, ParallelEnv):
        return RecordedParallel(env, recorder)
    raise RewardError(
        f"a {type(env).__name__} can't be wrapped: it is no Gymnasium or PettingZoo parallel environment. "
        "Call recorder.step() from your own loop."
    )


def _describe(env: Any, recorder: Recorder) -> None:
    """A MuJoCo environment knows its own weights, so they need not be asked for at export."""
    single = getattr(env.unwrapped, "envs", [env])[0]
    weights = {name: getattr(single.unwrapped, f"_{name}", None) for name in (*MUJOCO.values(), ARM_CONTROL)}
    known = {name: float(weight) for name, weight in weights.items() if weight is not None}
    if type(single.unwrapped).__module__.startswith("highway_env"):
        config = getattr(single.unwrapped, "config", {})
        recorder.describe(config={name: float(it) for name, it in config.items() if name in HIGHWAY_TERMS})
    recorder.describe(env_id=getattr(single.spec, "id", None), recorded_with=known)


class _Single(gymnasium.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: gymnasium.Env[Any, Any], recorder: Recorder) -> None:
        super().__init__(env)
        self.recorder, self._filming = recorder, False

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        self.recorder.end(finished=False)
        self._filming = self.recorder.wants_frame()
        return self.env.reset(**arguments)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        result = self.env.step(action)
        if self._filming:
            self.recorder.frame(self.env.render())
        self.recorder.step(result[1], result[4])
        if result[2] or result[3]:
            self.recorder.end()
        return result

    def close(self) -> None:
        self.recorder.close()
        self.env.close()


class _Vector(VectorWrapper[Any, Any, Any]):
    def __init__(self, env: VectorEnv[Any, Any, Any], recorder: Recorder) -> None:
        super().__init__(env)
        self.recorder = recorder
        self._mode = AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self._resetting = np.zeros(env.num_envs, dtype=bool)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        for index in np.flatnonzero((options or {}).get("reset_mask", np.ones(self.num_envs))).tolist():
            self.recorder.end(index, finished=False)
            self._resetting[index] = False
        return self.env.reset(seed=seed, options=options)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        result = self.env.step(actions)
        _, rewards, terminated, truncated, infos = result
        done, pictures = np.asarray(terminated | truncated), None
        for index in np.flatnonzero(~self._resetting).tolist():
            # With same-step autoreset the step's own info is put aside, and its picture is gone.
            replaced = done[index] and self._mode is AutoresetMode.SAME_STEP
            if self.recorder.wants_frame(index) and not replaced:
                pictures = pictures or self.env.render() or [None] * self.num_envs
                self.recorder.frame(pictures[index], index)
            info = infos[index] if isinstance(infos, list) else _own(infos, index)
            self.recorder.step(rewards[index], info.get("final_info", {}) if replaced else info, env=index)
            if done[index]:
                self.recorder.end(index)
        self._resetting = done & (self._mode is AutoresetMode.NEXT_STEP)
        return result

    def close(self, **arguments: Any) -> None:
        self.recorder.close()
        self.env.close(**arguments)


def _own(infos: Mapping[str, Any], index: int) -> dict[str, Any]:
    """One environment's share of a batched info, in which `_key` tells who has `key`."""
    return {
        key: _own(values, index) if isinstance(values, Mapping) else values[index]
        for key, values in infos.items()
        if not str(key).startswith(("_", "final_obs")) and (f"_{key}" not in infos or infos[f"_{key}"][index])
    }
