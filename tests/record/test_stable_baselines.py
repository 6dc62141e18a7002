"""Stable-Baselines3's vector environments, checked against its Monitor."""

import json

import numpy as np
import pytest

import rewards
from rewards import Recorder, RewardError
from tests.record.helpers import Walk, finished_episodes, pushes, walked

pytestmark = pytest.mark.training


@pytest.fixture(scope="module")
def sb3():
    library = pytest.importorskip("stable_baselines3")
    pytest.importorskip("stable_baselines3.common.env_util")
    return library


def monitored(sb3, folder):
    return sorted(sb3.common.monitor.load_results(str(folder))[["l", "r"]].values.tolist())


def recorded(path):
    run = rewards.load(path)
    rows = np.c_[run.episodes["steps"], rewards.score(run).returns]
    return np.array(sorted(rows[run.episodes["finished"].to_numpy(bool)].tolist()))


@pytest.mark.parametrize("normalized", [False, True])
def test_last_observations_and_time_outs_before_any_normalising(tmp_path, sb3, normalized):
    envs = sb3.common.vec_env.DummyVecEnv([lambda: Walk(2), lambda: Walk(3, falls=False)])
    envs = Recorder(tmp_path / "run", frames=[1]).wrap(sb3.common.vec_env.VecNormalize(envs) if normalized else envs)
    envs.reset()
    [envs.step(pushes(2)) for _ in range(6)]
    if normalized:
        envs.save(tmp_path / "statistics.pkl")
    envs.close()
    assert finished_episodes(tmp_path / "run") == [walked(2, True)] * 3 + [walked(3, False)] * 2
    assert len(json.loads(rewards.load(tmp_path / "run").frames["1"])["images"]) == 2  # the last is lost to the reset


@pytest.mark.parametrize("wraps", ["the vector", "each"])
def test_ppo_is_recorded_as_monitor_logs_it(tmp_path, sb3, wraps):
    recorder = Recorder(tmp_path / "run")
    wrapper = recorder.wrap if wraps == "each" else None
    envs = sb3.common.env_util.make_vec_env("Hopper-v5", 3, 0, monitor_dir=str(tmp_path / "log"), wrapper_class=wrapper)
    envs = sb3.common.vec_env.VecNormalize(envs)
    envs = envs if wrapper else recorder.wrap(envs)
    sb3.PPO("MlpPolicy", envs, n_steps=64, n_epochs=1, seed=0).learn(300)
    envs.close()
    assert recorded(tmp_path / "run") == pytest.approx(np.array(monitored(sb3, tmp_path / "log")), abs=1e-4)
    run = rewards.load(tmp_path / "run")
    assert set(run.spec.model.terms) == {"reward_forward", "reward_ctrl", "reward_survive"}
    assert "reproduces the logged reward" in run.notes[0]


def test_subprocesses_are_recorded_from_outside_and_refused_from_within(tmp_path, sb3):
    make, in_workers = sb3.common.env_util.make_vec_env, {"vec_env_cls": sb3.common.vec_env.SubprocVecEnv}
    recorder = Recorder(tmp_path / "run")
    with pytest.raises(RewardError, match="Wrap the vector environment"):
        make("Hopper-v5", 2, wrapper_class=recorder.wrap, **in_workers)

    in_workers |= {"vec_env_kwargs": {"start_method": "fork"}, "env_kwargs": {"healthy_reward": 0.1}}
    envs = recorder.wrap(make("Hopper-v5", 2, 0, monitor_dir=str(tmp_path / "log"), **in_workers))
    envs.reset()
    for actions in np.random.default_rng(0).uniform(-1, 1, (100, 2, 3)):
        envs.step(actions)
    envs.close()
    assert recorded(tmp_path / "run") == pytest.approx(np.array(monitored(sb3, tmp_path / "log")), abs=1e-4)
    spec = rewards.load(tmp_path / "run").spec.model
    assert (spec.trainer.env, spec.terms["reward_survive"].recorded_with) == ("Hopper-v5", 0.1)
