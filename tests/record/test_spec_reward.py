"""`SpecReward` pays what a recording predicts, from the same names."""

import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation

import rewards
from rewards import Recorder, RewardError, Spec, SpecReward
from tests.record.helpers import Walk, pushes

LANDER = """
[terms]
approach = { weight = 100, formula = "norm(observation[:2]) - norm(next_observation[:2])" }
upright = { weight = -2, formula = "abs(next_observation_4)" }
legs = { weight = 0.5, formula = "sum(next_observation[-2:])" }
fuel = { weight = -0.3, formula = "action == 2" }
crash = { weight = -10, when = "terminated" }
slow = { weight = -1, when = "truncated" }
"""
CAR = """
[terms]
speed = { weight = 10, formula = "abs(next_observation[1])" }
record = { formula = "cummax(next_observation[0]) - cummax(observation[0])" }
turn = { weight = -0.1, formula = "action != prev(action)" }
time = { formula = "reward" }
"""


def lander_reward(before, action, after, terminated, truncated):
    approach = np.hypot(*before[:2]) - np.hypot(*after[:2])
    flying = 100 * approach - 2 * abs(after[4]) + 0.5 * (after[6] + after[7]) - 0.3 * (action == 2)
    return flying - 10 * terminated - truncated


def played(env, episodes=3):
    """Each step as (observation, action, next observation, terminated, truncated), and each episode's rewards."""
    steps, paid = [], []
    env.action_space.seed(0)
    for seed in range(episodes):
        after, done = env.reset(seed=seed)[0], False
        paid.append([])
        while not done:
            before, action = after, env.action_space.sample()
            after, reward, terminated, truncated, _ = env.step(action)
            steps.append((before.astype(float), action, after.astype(float), terminated, truncated))
            paid[-1].append(reward)
            done = terminated or truncated
    env.close()
    return steps, paid


@pytest.mark.parametrize(("name", "text"), [("LunarLander-v3", LANDER), ("MountainCar-v0", CAR)])
def test_recorded_with_one_line_shaped_from_observations_and_paid_as_predicted(tmp_path, name, text):
    spec, limit = Spec.parse(text), {"max_episode_steps": 90}
    steps, _ = played(Recorder(tmp_path / "run").wrap(gymnasium.make(name, **limit)))
    scores = rewards.score(rewards.load(tmp_path / "run"), spec)
    _, paid = played(SpecReward(gymnasium.make(name, **limit), spec))
    assert [sum(episode) for episode in paid] == pytest.approx(scores.returns.tolist(), rel=1e-12)
    if text is LANDER:
        assert {step[3:] for step in steps} >= {(True, False), (False, True)}  # a crash, and a time-out
        assert np.concatenate(paid) == pytest.approx([lander_reward(*step) for step in steps], abs=1e-9)


class Telling(gymnasium.Wrapper):
    def __init__(self, env, info):
        super().__init__(env)
        self.info = info

    def step(self, action):
        return *self.env.step(action)[:4], self.info


SIGNALS = """
[signals]
told.column = "info/reward"
"""
INFO = {
    "mood": "fine",
    "body": {"forces": np.arange(6.0).reshape(2, 3), "joints": [1, 2], "toe_0": 3, "toe_1": 4},
    "wide": np.arange(40),
    "reward": 7,
}


@pytest.mark.parametrize(
    ("info", "formula", "wanted"),
    [
        (INFO, "sum(observation.place) + 10 * action[1]", [20, 23]),  # though the environment clears the action
        (INFO, "next_observation.place[1]", [2, 4]),
        (INFO, 'mood == "fine"', [1, 1]),
        (INFO, "sum(forces[:, 2]) + wide_39", [46, 46]),
        (INFO, "sum(joints) + 10 * joints_1 + 100 * sum(toe)", [723, 723]),
        (INFO, "reward + 10 * told", [71, 72]),
        ({"action": 5, "terminated": 3, "observation": [7, 8]}, "action + 10 * terminated + observation[1]", [43, 43]),
        ({"policy": {"action": 5}}, "action + terminated", [5, 6]),
    ],
)
def test_each_name_means_the_same_in_a_recording_and_when_paid(tmp_path, info, formula, wanted):
    def make():
        space = spaces.Dict(place=Walk.observation_space)
        return Telling(TransformObservation(Walk(2), lambda place: {"place": place}, space), info)

    spec = Spec.parse(f"terms.it.formula = '{formula}'\n{SIGNALS}")
    for env in (Recorder(tmp_path / "run").wrap(make()), SpecReward(make(), spec)):
        env.reset()
        paid = [env.step(pushes())[1] for _ in range(2)]
        env.close()
    assert paid == wanted
    assert rewards.score(rewards.load(tmp_path / "run"), spec).returns.tolist() == [sum(wanted)]


def test_a_part_that_both_observations_have_is_not_guessed():
    env = TransformObservation(Walk(), lambda place: {"place": place}, spaces.Dict(place=Walk.observation_space))
    env = SpecReward(env, Spec.parse('terms.it.formula = "place[0]"'))
    env.reset()
    with pytest.raises(RewardError, match="'observation/place' or 'next_observation/place'"):
        env.step(pushes())


def test_the_autoreset_wrappers_reset_is_not_paid():
    spec = Spec.parse('terms.it.formula = "1 + step + 10 * observation[0]"')
    env = pickle.loads(pickle.dumps(SpecReward(gymnasium.wrappers.Autoreset(Walk(2)), spec)))
    env.reset()
    assert [env.step(pushes())[1] for _ in range(5)] == [1, 12, 0, 1, 12]


def test_a_function_gets_flags_and_integers_as_they_were_given(tmp_path):
    def pay(fallen, touching, foot, action=None):
        return ~fallen + 10 * (~touching).sum(1) + np.array([0, 100])[foot] + 1000 * action[:, 1]

    def make():
        return Telling(Walk(2), {"fallen": False, "touching": np.array([True, False, False]), "foot": 1})

    for env in (Recorder(tmp_path / "run").wrap(make()), SpecReward(make(), pay)):
        env.reset()
        paid = [env.step(pushes())[1] for _ in range(2)]
        env.close()
    assert paid == [2121] * 2
    assert rewards.score(rewards.load(tmp_path / "run"), pay).returns.tolist() == [4242]


def test_a_recording_under_a_function_opens_without_it(tmp_path):
    def doubled(x):
        return 2 * x

    with Recorder(tmp_path / "run", spec=doubled) as recorder:
        recorder.step(6.0, {"x": 3.0}, done=True)
    assert rewards.score(rewards.load(tmp_path / "run"), doubled).returns.tolist() == [6]
