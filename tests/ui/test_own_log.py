"""What the Runs and Replay pages make of a log with its own column names."""

import pandas as pd
import pytest

import rewards
from rewards.ui.runs import mapping
from rewards.views import signals


@pytest.fixture
def path(tmp_path):
    rows = [
        {"Ep": ep, "tick": tick, "speed": tick * ep, "battery": 9 - tick, "success": ep % 2, "rew": 2.0 * tick * ep}
        for ep in range(4)
        for tick in range(6)
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "log.csv", index=False)
    return tmp_path / "log.csv"


@pytest.mark.parametrize(
    ("read", "role", "shown"),
    [
        ({}, "episode", "Ep (automatic)"),
        ({}, "reward", "rew (automatic)"),
        ({}, "step", "No column (automatic)"),
        ({}, "outcome", "success (automatic)"),
        ({"reward": "speed"}, "reward", "rew (automatic)"),
        ({"outcome": "battery"}, "outcome", "Automatic"),
    ],
)
def test_the_mapping_names_the_column_that_the_reader_takes(path, read, role, shown):
    assert mapping.automatic(rewards.load(path, read), read, role) == shown


def test_an_environments_own_reward_is_not_titled_as_the_tuned_one():
    run = rewards.Run(pd.DataFrame({"episode": "a", "info/reward": [1.0, 2.0], "info/x": [0.0, 1.0]}))
    assert [signals.title(run, name) for name in ("info/reward", "info/x")] == ["Info/reward", "X"]


def test_a_replay_draws_what_moves_before_an_outcome_that_is_flat(path):
    assert signals.default_signals(rewards.score(rewards.load(path, {"step": "tick"}))) == [
        "battery",
        "speed",
        "success",
    ]
    moving = rewards.load(path, {"step": "tick", "outcome": "speed"})
    assert signals.default_signals(rewards.score(moving))[0] == "speed"
