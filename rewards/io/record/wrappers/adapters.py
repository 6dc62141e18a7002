"""Wrappers that feed a recorder from Gymnasium, and the choice of a wrapper for any environment."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from rewards.core.errors import RewardError
from rewards.io.record.batches import Selection, row_of
from rewards.io.record.episodes import RowBlock, Transition
from rewards.io.record.signals import ACTION, OBSERVATION, are_scalar_types, as_array, as_flag
from rewards.io.record.wrappers.facts import facts_of
from rewards.io.record.wrappers.lanes import Lanes

if TYPE_CHECKING:
    from rewards.io.record.recorder import Recorder


def wrap(env: Any, recorder: Recorder) -> Any:
    """`env` in the wrapper for its kind, which tells `recorder` of each step."""
    if isinstance(env, gymnasium.Env | VectorEnv):
        recorder.describe(**facts_of(env))
        if isinstance(env, VectorEnv):
            return _RecordedVectorEnv(env, recorder)
        return _RecordedBatchEnv(env, recorder) if hasattr(env.unwrapped, "num_envs") else _RecordedEnv(env, recorder)
    sb3 = sys.modules.get("stable_baselines3.common.vec_env")  # loading it takes seconds
    if sb3 and isinstance(env, sb3.VecEnv):
        from rewards.io.record.wrappers.sb3 import wrap_vec_env

        return wrap_vec_env(env, recorder)
    from pettingzoo import ParallelEnv

    from rewards.io.record.wrappers.parallel import RecordedParallel

    if isinstance(env, ParallelEnv):
        return RecordedParallel(env, recorder)
    raise RewardError(
        f"a {type(env).__name__} can't be wrapped: it is no environment of Gymnasium, Stable-Baselines3 or "
        "PettingZoo's parallel API. Call recorder.step() or recorder.step_batch() from your own loop.",
        code="unsupported",
    )


def resets_itself(env: gymnasium.Env[Any, Any]) -> bool:
    """Whether `env` is in an Autoreset wrapper, so that the step after an episode's end is only a reset."""
    while isinstance(env, gymnasium.Wrapper):
        if isinstance(env, gymnasium.wrappers.Autoreset):
            return True
        env = env.env
    return False


class _RecordedEnv(gymnasium.Wrapper[Any, Any, Any, Any]):
    """A step of MuJoCo can take 40 µs, so `step` itself holds the usual one: like the one before, and no ending."""

    def __init__(self, env: gymnasium.Env[Any, Any], recorder: Recorder) -> None:
        super().__init__(env)
        self.recorder = recorder
        self._lanes = Lanes(recorder, [0])
        self._lane = self._lanes[0]
        self._pack_action = recorder._buffer.tables.actions.pack
        self._pack_observation = recorder._buffer.tables.observations.pack
        self._seen: Any = None  # the latest observation, packed
        self._block = RowBlock(0, ())  # that of the latest step
        self._resets_itself = resets_itself(env)
        self._resetting = False  # whether the next step is only a reset

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        self._lane.end(finished=False)
        self._resetting = False
        result = self.env.reset(**arguments)
        self._seen = self._pack_observation(result[0])
        return result

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        taken = self._pack_action(action)  # before the environment clips it in place
        observation, reward, terminated, truncated, info = result = self.env.step(action)
        before = self._seen
        after = self._seen = self._pack_observation(observation)
        block = self._block
        if (
            block.room
            and terminated is truncated is False
            and isinstance(reward, float)
            and type(info) is dict
            and tuple(info) == block.keys
            and are_scalar_types(map(type, info.values()))
        ):
            block.values += (reward, before, taken, after, False, False, *info.values())
            block.room -= 1
        elif self._resetting:
            self._resetting = False
        else:
            self._record(reward, info, (before, taken, after, as_flag(terminated), as_flag(truncated)))
        return result

    def close(self) -> None:
        self._lanes.close()
        self.env.close()

    def _record(self, reward: Any, info: Any, transition: Transition) -> None:
        is_filmed = self.recorder.wants_frame(self._lane.key)
        if is_filmed:
            self._lane.film(self.env.render)
        lends = not self._block.room and not is_filmed
        self._block = self.recorder._buffer.add(self._lane.key, reward, info, transition, False, lends)
        if any(transition[-2:]):
            self._lane.end(finished=True)
            self._resetting = self._resets_itself


class _RecordedVectorEnv(VectorWrapper):  # it takes no subscript before Gymnasium 1.4
    def __init__(self, env: VectorEnv[Any, Any, Any], recorder: Recorder) -> None:
        super().__init__(env)
        self.recorder = recorder
        self._lanes = Lanes(recorder, recorder._chosen(env.num_envs))
        self._mode = AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self._resetting = np.zeros(env.num_envs, dtype=bool)  # those whose next step is only their reset

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        is_reset = as_array((options or {}).get("reset_mask", np.ones(self.num_envs))).astype(bool)
        result: tuple[Any, dict[str, Any]] = self.env.reset(seed=seed, options=options)
        self._resetting &= ~is_reset
        try:
            for index, lane in self._lanes.items():
                if is_reset[index]:
                    lane.end(finished=False)
                    lane.see(row_of(result[0], index))
        except Exception as error:
            self._lanes.failed(error)
        return result

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        taken = self._lanes.copies_of(actions)
        result: tuple[Any, Any, Any, Any, dict[str, Any]] = self.env.step(actions)
        try:
            self._record(taken, *result)
        except Exception as error:
            self._lanes.failed(error)
        return result

    def close(self, **arguments: Any) -> None:
        self._lanes.close()
        self.env.close(**arguments)

    def _record(self, taken: Any, observations: Any, rewards: Any, terminated: Any, truncated: Any, infos: Any) -> None:
        terminated, truncated = as_array(terminated).astype(bool), as_array(truncated).astype(bool)
        resetting, done = self._resetting, terminated | truncated
        self._resetting = done & (self._mode is AutoresetMode.NEXT_STEP)
        pictures = None  # rendered once for all, if any is filmed
        for index, lane in self._lanes.items():
            observation = row_of(observations, index)
            if resetting[index]:
                lane.see(observation)
                continue
            info = infos[index] if isinstance(infos, list) else _info_of(infos, index)
            flags = bool(terminated[index]), bool(truncated[index])
            if done[index] and self._mode is AutoresetMode.SAME_STEP:
                # The step's own observation and info are put aside, and its picture is gone.
                lane.add(taken[index], info.get("final_obs"), rewards[index], *flags, info.get("final_info"))
                lane.see(observation)
            else:
                if self.recorder.wants_frame(lane.key):
                    pictures = pictures or cache(self.env.render)
                    lane.film(partial(_picture_of, pictures, index))
                lane.add(taken[index], observation, rewards[index], *flags, info)
            if done[index]:
                lane.end(finished=True)


class _RecordedBatchEnv(gymnasium.Wrapper[Any, Any, Any, Any]):
    """For a simulator such as Isaac Lab's: one `gymnasium.Env` that steps `num_envs` environments, in tensors.

    It resets each in the step that ends its episode, so the observation that ended it is unknown.
    """

    def __init__(self, env: gymnasium.Env[Any, Any], recorder: Recorder) -> None:
        super().__init__(env)
        self.recorder = recorder
        count = int(env.get_wrapper_attr("num_envs"))
        self._selection = Selection(count, recorder._chosen(count), recorder._buffer.reports.drop)
        self._lanes = Lanes(recorder, self._selection.chosen)

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        result = self.env.reset(**arguments)
        try:
            rows = self._selection.rows([self._observed(result[0])])
            for lane, (observation,) in zip(self._lanes, rows, strict=True):
                lane.end(finished=False)
                lane.see(observation)
        except Exception as error:
            self._lanes.failed(error)
        return result

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        result = self.env.step(action)
        try:
            self._record(action, *result)
        except Exception as error:
            self._lanes.failed(error)
        return result

    def close(self) -> None:
        self._lanes.close()
        self.env.close()

    def _observed(self, observations: Any) -> tuple[str, Any]:
        return OBSERVATION, observations if self._lanes.keeps_observations else None

    def _record(self, action: Any, observations: Any, rewards: Any, terminated: Any, truncated: Any, info: Any) -> None:
        actions = action if ACTION in self.recorder.keep else None
        named = [("reward", rewards), ("terminated", terminated), ("truncated", truncated), ("", info)]
        rows = self._selection.rows([(ACTION, actions), self._observed(observations), *named])
        self.recorder._buffer.never_terms(self._selection.shared)
        for lane, (taken, observation, reward, fell, timed_out, signals) in zip(self._lanes, rows, strict=True):
            flags = as_flag(fell), as_flag(timed_out)
            lane.add(lane.copy_of(taken), None if any(flags) else observation, reward, *flags, signals)
            if any(flags):
                lane.end(finished=True)
                lane.see(observation)


def _picture_of(render_all: Callable[[], Any], index: int) -> Any:
    pictures = render_all()
    return None if pictures is None else pictures[index]


def _info_of(infos: Mapping[str, Any], index: int) -> dict[str, Any]:
    """One environment's share of a batched info, in which `_key` tells who has `key`. A lone value is everyone's."""
    share = {}
    for key, values in infos.items():
        is_mask = str(key).startswith("_") and str(key)[1:] in map(str, infos)
        if is_mask or (f"_{key}" in infos and not infos[f"_{key}"][index]):
            continue
        if isinstance(values, Mapping):
            share[key] = _info_of(values, index)
        else:
            is_batched = isinstance(values, list | tuple) or len(getattr(values, "shape", ()))
            share[key] = values[index] if is_batched and index < len(values) else values
    return share
