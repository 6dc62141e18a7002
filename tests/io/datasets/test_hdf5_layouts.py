"""D4RL and robomimic, whose files are whatever h5py writes in their layouts."""

import json

import h5py
import numpy as np
import pytest

from rewards import RewardError, Spec, load, score
from tests.io.datasets.helpers import codes, note, returns, weights

STEPS = np.arange(7.0)


def flags(*rows):
    return np.isin(STEPS, rows)


@pytest.fixture
def d4rl(tmp_path):
    """Seven steps that pay 0 to 6, with a fall on the second and a time-out on the fifth."""

    def write(**changes):
        arrays = {"observations": np.c_[STEPS, -STEPS], "actions": STEPS[:, None].astype(np.float16), "rewards": STEPS}
        arrays |= {"terminals": flags(1), "timeouts": flags(4)} | changes
        with h5py.File(tmp_path / "data.hdf5", "w") as file:
            file.update({name: values for name, values in arrays.items() if values is not None})
        return tmp_path / "data.hdf5"

    return write


@pytest.mark.parametrize("changes", [{}, {"rewards": STEPS[:, None], "terminals": 1.0 * flags(1)[:, None]}])
def test_a_d4rl_episode_ends_at_either_flag(d4rl, changes):
    run = load(d4rl(**changes))
    assert returns(run) == [0 + 1, 2 + 3 + 4, 5 + 6]
    assert run.ranked.tolist() == [True, True, False]
    assert weights(run) == {"reward": 1}  # though an observation and the action equal it
    spec = Spec.parse(
        'terms.a.formula = "observation[1] + sum(actions ** 2)"\nterms.b = { weight = -9, when = "terminated" }'
    )
    assert returns(run, spec) == [-1 + 1 - 9, -9 + 29, -11 + 61]


def test_d4rls_infos_may_be_terms_and_its_metadata_is_no_signal(d4rl):
    extras = {"infos/reward_run": STEPS**2, "infos/reward_ctrl": STEPS - STEPS**2, "infos/qpos": np.ones((7, 3))}
    extras |= {"metadata/algorithm": "SAC", "metadata/policy/bias": np.ones(7), "version": 2}
    run = load(d4rl(**extras))
    assert (weights(run), run.unexplained) == ({"reward_ctrl": 1, "reward_run": 1}, None)
    assert run.values("qpos").shape == (7, 3)
    assert note(run, "array-left-out").endswith(": metadata, version.")


def test_without_timeouts_the_step_limit_is_asked_for(d4rl):
    path = d4rl(timeouts=None)
    assert "longest stretch without a terminal is 5 steps" in note(load(path), "step-limit-unknown")
    limited = load(path, {"step_limit": 3})
    assert returns(limited) == [1, 2 + 3 + 4, 11]  # counted afresh after the fall
    assert limited.values("truncated").tolist() == flags(4).tolist()
    assert "step-limit-unknown" not in codes(load(path, {"step_limit": "none"}))
    with pytest.raises(RewardError, match="--read step_limit=") as raised:
        load(d4rl(timeouts=None, terminals=flags()))
    assert raised.value.question.key == "step_limit"


def test_episodes_of_one_step_keep_their_rewards(d4rl):
    assert returns(load(d4rl(terminals=flags(*range(7))))) == STEPS.tolist()


def test_a_terminal_on_every_step_at_the_goal_is_pointed_out(d4rl):
    assert "2 episodes of one step" in note(load(d4rl(terminals=flags(1, 2, 3))), "one-step-episodes")


@pytest.mark.parametrize(
    ("changes", "read", "message"),
    [
        ({"timeouts": flags(4)[:5]}, {}, r"'timeouts' should have one number for each of 7 steps.*\(5,\)"),
        ({"terminals": STEPS}, {}, "'terminals' should hold flags, but entry 2 is 2"),
        ({"rewards": 1.0}, {}, "'rewards' should hold numbers for each step"),
        ({"rewards": [b"x"] * 7}, {}, "'rewards' should hold numbers"),
        ({"rewards": STEPS[:0], "terminals": STEPS[:0]}, {}, "has no steps"),
        ({"rewards": np.ones((7, 2)), "reward": np.ones((7, 2))}, {}, "each a vector of rewards"),
        ({}, {"step_limit": "0"}, "step_limit should be a number of steps"),
        ({"terminals": None, "rewards": None}, {}, "It holds: actions, observations, timeouts"),
    ],
)
def test_bad_d4rl_files(d4rl, changes, read, message):
    with pytest.raises(RewardError, match=message):
        load(d4rl(**changes), read)


def test_other_flat_arrays_read_as_an_npz_file_does(d4rl):
    path = d4rl(terminals=None, timeouts=None, rewards=None, paid=STEPS + 1, episode=[0, 0, 0, 1, 1, 1, 1])
    assert returns(load(path, {"reward": "paid"})) == [6, 22]


@pytest.fixture
def robomimic(tmp_path):
    """Demo N has four steps, at the heights N to N + 3, and succeeds on the last two."""
    with h5py.File(tmp_path / "low_dim.hdf5", "w") as file:
        data = file.create_group("data")
        data.attrs.update(total=12, env_args=json.dumps({"env_name": "Lift", "type": 1, "env_kwargs": {}}))
        for number in (10, 2, 1):
            demo = data.create_group(f"demo_{number}")
            position = np.c_[np.zeros((5, 2)), number + np.arange(5.0)]
            demo.update(actions=np.ones((4, 7)), rewards=[0.0, 0, 1, 1], dones=[0, 0, 1, 1], states=np.ones((4, 32)))
            demo.update({"obs/eef_pos": position[:-1], "next_obs/eef_pos": position[1:]})
            demo["obs/agentview_image"] = np.zeros((4, 8, 8, 3), np.uint8)
        masks = {"train": ["demo_1", "demo_10"], "valid": ["demo_2"], "better": ["demo_2"], "worse": ["demo_1"]}
        file.update({f"mask/{key}": np.array(names, dtype="S") for key, names in masks.items()})
    return tmp_path / "low_dim.hdf5"


def test_only_its_group_marks_a_robomimic_episode(robomimic):
    run = load(robomimic)
    assert score(run).returns.to_dict() == {"1": 2, "2": 2, "10": 2}
    assert run.episodes.index.tolist() == ["1", "2", "10"]
    assert run.lengths.tolist() == [4, 4, 4]
    assert weights(run) == {"reward": 1}
    assert run.episodes["split"].tolist() == ["train", "valid", "train"]
    assert run.episodes["policy"].tolist() == ["worse", "better", "other"]
    assert "obs/agentview_image (8 × 8 × 3)" in note(run, "array-too-large")
    assert "--shaped" in note(run, "sparse-reward")
    text = (
        'signals.after.column = "next_obs/eef_pos"\nterms.t.formula = "eef_pos[2] * after[2] * (1 - dones) + action[0]"'
    )
    assert returns(run, Spec.parse(text)) == [2 + 6 + 4, 6 + 12 + 4, 110 + 132 + 4]


def test_demos_without_rewards_open_for_a_spec(robomimic):
    with h5py.File(robomimic, "a") as file:
        del file["data/demo_10"], file["data/demo_1/rewards"], file["data/demo_2/rewards"]
    run = load(robomimic)
    assert returns(run, Spec.parse('terms.effort.formula = "sum(actions)"')) == [28, 28]
    assert "has 12 steps, but 8 were found" in note(run, "steps-missing")
