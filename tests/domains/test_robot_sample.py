"""The robot sample: real steps of MuJoCo, whose logged reward was worked out without the spec."""

import numpy as np
import pytest

import rewards
from rewards.core.scoring.online import OnlineReward
from rewards.io.sources import samples
from scripts.robot_sample import learning, reward, robot


@pytest.fixture(scope="module")
def scores():
    return rewards.score(rewards.load("robot"))


def test_it_is_small_and_has_pictures_and_the_preset_as_its_spec(scores):
    assert sum(file.stat().st_size for file in samples()["robot"].iterdir()) < 3_000_000
    assert len(scores.run.frames) == 3 and scores.returns.idxmax() in scores.run.frames
    assert scores.spec.to_toml() == rewards.Spec.load("robot").to_toml()
    assert scores.run.arrays["contact_forces"] == (4, 3)


def test_the_preset_pays_each_episode_what_was_logged_and_every_term_fires(scores):
    paid = rewards.score(scores.run, rewards.Spec.load("robot"))
    logged = scores.run.steps.to_pandas().groupby("episode", sort=False, observed=True)["reward"].sum()
    assert paid.returns.tolist() == pytest.approx(logged.tolist(), abs=1e-9)
    assert len(paid.terms.columns) == 11 and (paid.terms != 0).any().all()


def test_each_checkpoint_is_paid_more_than_the_last_and_the_robot_learns_to_walk(scores):
    episodes = scores.run.episodes.assign(paid=scores.returns).groupby("policy", sort=False)
    means = episodes[["paid", "progress", "steps"]].mean()
    assert len(means) == 5 and means["paid"].is_monotonic_increasing
    assert means["progress"].iloc[0] < 0 and means["progress"].iloc[-1] > 4
    assert means["steps"].iloc[0] < means["steps"].iloc[-1] == 120


def test_a_fresh_episode_is_seeded_and_paid_by_the_preset_as_by_numpy():
    ant = robot.make_ant()
    weights = next(learning.learn(ant, seed=0))
    signals, again = (robot.walk(ant, learning.linear_policy(weights, 1), 1) for _ in range(2))
    np.testing.assert_equal(signals, again)
    online = OnlineReward(rewards.Spec.load("robot"))
    expected = reward.reward(signals)
    paid = [
        online.pay({name: values[step] for name, values in signals.items()}).reward for step in range(len(expected))
    ]
    assert paid == pytest.approx(expected.tolist())
