"""Batched simulators: arrays and tensors whose first axis is the environment."""

import gymnasium
import numpy as np
import pytest

import rewards
from rewards import Recorder, RewardError
from tests.record.helpers import column, finished_episodes, returns


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_each_environment_has_its_own_episodes(tmp_path):
    paid, torques = np.zeros(3), np.zeros((3, 40))
    with Recorder(tmp_path / "run") as recorder:
        for step in range(1, 5):
            paid[:], torques[:] = step * np.array([1, 10, 100]), step  # reused buffers
            recorder.step_batch(paid, {"torques": torques}, done=step % np.array([2, 3, 5]) == 0)
    run = rewards.load(tmp_path / "run")
    assert sorted(zip(returns(tmp_path / "run"), run.episodes["finished"], strict=True)) == [
        (1 + 2, True),
        (3 + 4, True),
        (40, False),
        (10 + 20 + 30, True),
        (1000, False),
    ]
    assert run.episode(0)["torques"].to_pylist() == [[1] * 40, [2] * 40]
    assert "terminated" not in run.columns  # `done` doesn't tell


def test_values_that_are_not_for_each_environment(tmp_path):
    with pytest.warns(UserWarning) as warned, Recorder(tmp_path / "run") as recorder:
        for pay in (1.0, 3.0):
            log = {"Episode_Reward/track": np.array(pay), "Curriculum/level": 2, "of_those_reset": np.ones(2)}
            signals = {"log": log, "rest": np.array([[7.0, 8.0]]), "camera": np.zeros((3, 8, 8, 3))}
            recorder.step_batch(np.full(3, pay), signals)
    assert ["its first axis has 2 entries" in str(warned[0].message), "8 × 8 × 3" in str(warned[1].message)] == [1, 1]
    run = rewards.load(tmp_path / "run")
    assert run.episode(2, ["log/Episode_Reward/track", "log/Curriculum/level", "rest_1"]).to_pydict() == {
        "log/Episode_Reward/track": [1, 3],
        "log/Curriculum/level": [2, 2],
        "rest_1": [8, 8],
    }
    assert [used.name for used in run.spec.program.uses] == ["reward"]  # though an average happens to equal it


@pytest.mark.parametrize(
    "ending",
    [
        {"terminated": [1, 0, 0], "truncated": [0, 1, 0]},
        {"done": [1, 1, 0], "truncated": np.array([[0], [1], [0]])},
        {"done": [1, 1, 0], "terminated": [1, 0, 0]},
        {"done": [1, 1, 0], "signals": {"time_outs": np.array([False, True, True])}},  # stale, as legged_gym's is
    ],
)
def test_falls_and_time_outs(tmp_path, ending):
    with Recorder(tmp_path / "run") as recorder:
        recorder.step_batch([1, 2, 3], **ending)
    steps = rewards.load(tmp_path / "run").steps.select(["reward", "terminated", "truncated", "finished"])
    assert [list(row.values()) for row in steps.to_pylist()] == [[1, 1, 0, 1], [2, 0, 1, 1], [3, 0, 0, 0]]


@pytest.mark.parametrize("key", ["time_outs", "timeouts", "terminals", "is_done", "done"])
def test_a_signal_that_is_named_like_an_end_flag_ends_no_episode(tmp_path, key):
    with Recorder(tmp_path / "run") as recorder:
        for step, flag in enumerate([False, True, False]):
            recorder.step_batch([1], {key: np.array([flag])}, done=[step == 2])
    run = rewards.load(tmp_path / "run")
    assert run.episodes["steps"].tolist() == [3]
    assert run.numbers(key).tolist() == [0, 1, 0]


def test_a_fault_raises_on_the_first_step_and_only_warns_later(tmp_path):
    with Recorder(tmp_path / "run", envs=[2]) as recorder:
        with pytest.raises(RewardError, match="a reward for each environment"):
            recorder.step_batch(1.0)
        with pytest.raises(RewardError, match="only 2 environments"):
            recorder.step_batch([1, 2])
        recorder.step([1, 2, 3], [{"x": 4}, {"x": 5}, {"x": 6}], done=np.ones(3))  # `step` knows a batch by its flags
        with pytest.warns(UserWarning, match="only 2 environments"):
            recorder.step_batch([1, 2])
    assert (returns(tmp_path / "run"), column(tmp_path / "run", "x")) == ([3], [6])


@pytest.mark.model
def test_a_few_of_thousands_leave_the_device_in_one_copy(tmp_path, torch, monkeypatch):
    copied, cpu = [], torch.Tensor.cpu
    monkeypatch.setattr(torch.Tensor, "cpu", lambda tensor: copied.append(tensor.nbytes) or cpu(tensor))
    index = torch.arange(4096)
    signals = {
        "contact": index % 2 == 1,
        "forces": (index[:, None, None] * torch.ones(3, 4, dtype=torch.float64)).transpose(1, 2),
        "half": (index / 8).to(torch.bfloat16),
        "log": {"level": torch.tensor(3)},
    }
    with Recorder(tmp_path / "run", envs=torch.tensor([5, 4000])) as recorder:
        paid = index * torch.ones(1, requires_grad=True)
        recorder.step_batch(paid, signals, done=torch.ones(4096, 1, dtype=torch.long), action=-paid[:, None])
    assert copied == [2 * (4 + 1 + 12 * 8 + 4 + 8 + 8 + 4)]
    steps = rewards.load(tmp_path / "run").steps
    assert steps.select(["reward", "contact", "forces", "half", "log/level", "action", "finished"]).to_pydict() == {
        "reward": [5, 4000],
        "contact": [1, 0],
        "forces": [[[5] * 3] * 4, [[4000] * 3] * 4],
        "half": [0.625, 500],
        "log/level": [3, 3],
        "action": [[-5], [-4000]],
        "finished": [True, True],
    }


@pytest.mark.model
def test_step_takes_tensors_too(tmp_path, torch):
    value = torch.tensor([0.5, 2.0], dtype=torch.bfloat16, requires_grad=True)
    with Recorder(tmp_path / "run") as recorder:
        recorder.step(value[0], {"x": value, "y": [value[1], 3]}, action=value, done=torch.tensor(True))
    assert finished_episodes(tmp_path / "run", ["reward", "x_1", "y_0", "action"]) == [
        [{"reward": 0.5, "x_1": 2, "y_0": 2, "action": [0.5, 2]}]
    ]


@pytest.mark.model
def test_one_environment_that_steps_many_as_isaac_labs_does(tmp_path, torch):
    class Counting(gymnasium.Env):
        """Environment k counts its steps, and is reset in place on step k + 1."""

        num_envs = 3

        def reset(self, **_):
            self.count = torch.zeros(3, 1)
            return {"policy": self.count}, {}

        def step(self, action):
            self.count += action
            paid, fell = self.count[:, 0].clone(), self.count[:, 0] == torch.arange(1, 4)
            self.count[fell] = 0
            return {"policy": self.count}, paid, fell, torch.zeros(3, dtype=torch.bool), {"log": {"mean": paid.mean()}}

    env = Recorder(tmp_path / "run", envs=[1]).wrap(Counting())
    env.reset()
    [env.step(torch.ones(3, 1)) for _ in range(4)]
    env.close()
    assert returns(tmp_path / "run") == [3, 3]
    assert column(tmp_path / "run", "observation/policy") == [[0], [1], [0], [1]]
    after = np.array(column(tmp_path / "run", "next_observation/policy"))
    np.testing.assert_array_equal(after, [[1], [np.nan], [1], [np.nan]])  # the last one is lost to the reset


def test_parts_one_wide_keep_their_names(tmp_path):
    with Recorder(tmp_path / "run") as recorder:
        for step in range(3):
            a, b = np.array([[1.0], [step]]), np.array([[step * step], [0.5]])
            recorder.step_batch(a + b, {"rew_a": a, "rew_b": b})
    assert list(rewards.load(tmp_path / "run").spec.model.terms) == ["rew_a", "rew_b"]


def test_a_signal_one_wide_keeps_its_axis(tmp_path):
    with Recorder(tmp_path / "run") as recorder:
        for step in range(3):
            recorder.step_batch(np.zeros((2, 1)), {"height": np.array([[2.0], [3.0]])}, done=np.full((2, 1), step == 2))
    run = rewards.load(tmp_path / "run")
    assert rewards.score(run, lambda height: 1 / (height**2).sum(-1)).returns.tolist() == pytest.approx([3 / 4, 3 / 9])
    for formula in ("height", "height[0]"):
        assert rewards.score(run, rewards.Spec.parse(f"terms.it.formula = '{formula}'")).returns.tolist() == [6, 9]
