"""The recording wrapper for Stable-Baselines3's vector environments, apart since importing that loads torch."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING, Any

from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecEnvWrapper, VecNormalize

from rewards.io.record.batches import row_of
from rewards.io.record.wrappers.facts import EnvInWorker, facts_of, library_facts
from rewards.io.record.wrappers.lanes import Lanes

if TYPE_CHECKING:
    from rewards.io.record.recorder import Recorder

_LAST_OBSERVATION, _TIMED_OUT = "terminal_observation", "TimeLimit.truncated"  # the keys that SB3 adds to `info`


def wrap_vec_env(env: VecEnv, recorder: Recorder) -> VecEnv:
    """`env`, recording itself. A VecNormalize stays outermost, so that what is recorded is not normalised."""
    recorder.describe(**_facts(env.unwrapped))
    normalizer = None
    layer = env
    while isinstance(layer, VecEnvWrapper):
        normalizer = layer if isinstance(layer, VecNormalize) else normalizer
        layer = layer.venv
    if normalizer is None:
        return _RecordedVecEnv(env, recorder)
    normalizer.venv = _RecordedVecEnv(normalizer.venv, recorder)
    return env


def _facts(env: VecEnv) -> dict[str, Any]:
    if isinstance(env, DummyVecEnv):
        return facts_of(env.envs[0])
    try:
        # A worker dies of an answer that can't be pickled, as a spec may be. Its name, <Class<Id>>, holds the id too.
        named = re.search(r"\w<([\w:./-]+)>+$", env.env_method("__str__", indices=0)[0])
        first = EnvInWorker(env.has_attr, lambda name: env.get_attr(name, 0)[0])
        return library_facts(named[1] if named else None, first)
    except (NotImplementedError, AttributeError, IndexError, TypeError):  # a simulator's own VecEnv may tell nothing
        return {"env_id": None}


class _RecordedVecEnv(VecEnvWrapper):
    def __init__(self, venv: VecEnv, recorder: Recorder) -> None:
        super().__init__(venv)
        self._lanes = Lanes(recorder, recorder._chosen(venv.num_envs))
        self._taken: dict[int, Any] = {}

    def reset(self) -> Any:
        observations = self.venv.reset()
        try:
            for index, lane in self._lanes.items():
                lane.end(finished=False)
                lane.see(row_of(observations, index))
        except Exception as error:
            self._lanes.failed(error)
        return observations

    def step_async(self, actions: Any) -> None:
        self._taken = self._lanes.copies_of(actions)
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        result = self.venv.step_wait()
        try:
            self._record(*result)
        except Exception as error:
            self._lanes.failed(error)
        return result

    def close(self) -> None:
        self._lanes.close()
        self.venv.close()

    def _record(self, observations: Any, rewards: Any, dones: Any, infos: Any) -> None:
        for index, lane in self._lanes.items():
            action, observation, reward = self._taken.get(index), row_of(observations, index), float(rewards[index])
            info = dict(infos[index])
            timed_out = bool(info.pop(_TIMED_OUT, False))
            last_observation = info.pop(_LAST_OBSERVATION, None)
            if dones[index]:  # it has been reset, so the step's picture is gone
                lane.add(action, last_observation, reward, not timed_out, timed_out, info)
                lane.end(finished=True)
                lane.see(observation)
                continue
            if self._lanes.recorder.wants_frame(lane.key):
                lane.film(partial(self._picture, index))
            lane.add(action, observation, reward, False, False, info)

    def _picture(self, index: int) -> Any:
        return self.venv.env_method("render", indices=index)[0] if self.render_mode == "rgb_array" else None
