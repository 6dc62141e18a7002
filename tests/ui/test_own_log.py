"""What the Runs and Replay pages make of a log with its own column names."""

import re

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import rewards
from rewards.ui.runs import mapping, previews
from rewards.views import signals
from tests.io.curves.helpers import FILES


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


@pytest.mark.parametrize(
    ("steps", "shown"), [([0, 1], "{} (automatic)"), (["warm up", "sprint"], "No column (automatic)")]
)
@pytest.mark.parametrize("name", ["step", "timestep"])
def test_the_mapping_names_a_step_column_only_if_it_holds_numbers(tmp_path, name, steps, shown):
    pd.DataFrame({"episode": 0, name: steps, "reward": [1.0, 3.0]}).to_csv(tmp_path / "log.csv", index=False)
    assert mapping.automatic(rewards.load(tmp_path / "log.csv"), {}, "step") == shown.format(name)


def test_the_preview_is_a_corner_as_text_until_all_is_asked_for():
    def page():
        import pyarrow as pa

        from rewards.ui.runs import previews

        first = {"time": 1700000000123.0, "x": 1 / 3, "gap": None, "pose": [1.5, 2], "say": "<b>" + "a" * 50}
        previews.glimpse(pa.Table.from_pylist([{**first, "frame": b"0", **{f"c{at}": at for at in range(30)}}] * 8))

    app = AppTest.from_function(page, default_timeout=60).run()
    cells = re.findall(r"<td[^>]*>(.*?)</td>", app.get("html")[0].proto.body)
    assert cells[:6] == ["1700000000123", "0.333333", "", "[1.5, 2]", "&lt;b&gt;" + "a" * 36 + "…", "0"]
    assert len(cells) == 5 * 24
    assert app.toggle[0].set_value(True).run().dataframe[0].value.shape == (8, 35)


def test_the_preview_of_several_files_names_each_once_and_last(tmp_path):
    (tmp_path / "sweep").mkdir()
    for seed in (1, 2):
        (tmp_path / "sweep" / f"seed{seed}.csv").write_text(f"episode,step,reward\n7,0,{seed}\n7,1,5\n")
    rows = previews.first_rows(rewards.load(tmp_path / "sweep"))
    assert rows["episode"].to_pylist() == ["7"] * 4
    assert rows.columns[-1].to_pylist() == ["seed1.csv", "seed1.csv", "seed2.csv", "seed2.csv"]


def test_the_preview_of_curves_starts_with_their_axis():
    rows = previews.first_rows(rewards.load(FILES / "wandb"))
    assert rows.column_names[0] == "Global step"
    assert rows["Global step"].to_pylist()[:2] == [0, 100]
    assert {"episode", "step"}.isdisjoint(rows.column_names)


def test_an_environments_own_reward_is_not_titled_as_the_tuned_one():
    run = rewards.Run(pd.DataFrame({"episode": "a", "info/reward": [1.0, 2.0], "info/x": [0.0, 1.0]}))
    assert [signals.title(run, name) for name in ("info/reward", "info/x")] == ["Environment's step reward", "X"]


def test_a_replay_draws_what_moves_before_an_outcome_that_is_flat(path):
    assert signals.default_signals(rewards.score(rewards.load(path, {"step": "tick"}))) == [
        "battery",
        "speed",
        "success",
    ]
    moving = rewards.load(path, {"step": "tick", "outcome": "speed"})
    assert signals.default_signals(rewards.score(moving))[0] == "speed"
