"""A recording's environment is made again with its arguments, as far as that is safe."""

import json
from contextlib import closing

import gymnasium
import pytest
from streamlit.testing.v1 import AppTest

import rewards
from rewards.cli.main import main
from rewards.training.as_recorded import recorded_settings, unlike_recording
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server
from rewards.workspace.library import RunRef

LAKE = "FrozenLake-v1"
FORM = """
import streamlit as st
from rewards.ui import env_form, session
from rewards.ui.toolbar import named_watch
desk = session.desk()
named_watch.show(desk, st.container())
env_form.show_id(desk, "hunt")
env_form.show_settings(desk, "hunt")
env_form.show_if_unlike_recording(desk, "hunt")
"""


def recorded(path, **arguments):
    with closing(rewards.Recorder(path).wrap(gymnasium.make(LAKE, **arguments))) as env:
        env.reset(seed=0)
        while not any(env.step(1)[2:4]):
            pass
    return path


@pytest.fixture
def lake(tmp_path):
    return recorded(tmp_path / "lake", is_slippery=False, max_episode_steps=7)


def test_a_hunt_and_its_saved_run_repeat_them(lake, tmp_path, capsys):
    main(["hunt", LAKE, "--recorded", str(lake), "--steps", "6000", "--cores", "1", "-o", str(tmp_path / "found")])
    assert "is_slippery=false, max_episode_steps=7, as it was recorded" in capsys.readouterr().err
    result = rewards.hunt(tmp_path / "found", steps=6000, cores=1)
    assert (result.best_outcome.outcome, result.run.lengths.max()) == (1, 7)  # on ice, 7 steps seldom reach the goal


def test_the_users_own_outrank_them_and_the_difference_is_told(lake):
    result = rewards.hunt(lake, env_args={"max_episode_steps": 3}, steps=3000, cores=1)
    assert result.run.lengths.max() == 3
    assert "made with max_episode_steps=7, and this environment is not" in result.notes[0]
    assert recorded_settings(rewards.load(lake), "CartPole-v1") == {}


def test_a_registered_word_is_kept_and_a_map_is_named(tmp_path):
    run = rewards.load(recorded(tmp_path / "lake", map_name="8x8", desc=["SF", "HG"], render_mode="ansi"))
    assert run.env_arguments == {"map_name": "8x8", "desc": None}
    assert "also given desc," in unlike_recording(run, LAKE, {"map_name": "8x8"})
    assert unlike_recording(run, LAKE, {"map_name": "8x8", "desc": ["SF", "HG"]}) is None


@pytest.mark.parametrize("manifest", ["recording.json", "run.json"])
def test_a_file_cannot_choose_a_file_or_a_module(lake, tmp_path, manifest):
    if manifest == "run.json":
        rewards.load(lake).save(lake := tmp_path / "saved")
    unsafe = {"xml_file": "ant.xml", "model": "mine", "config": {"type": "a.b"}, "maps": ["a"], "log_path": 1, "a b": 1}
    written = json.loads((lake / manifest).read_text()) | {"env_arguments": unsafe | {"g": 2}}
    (lake / manifest).write_text(json.dumps(written))
    run = rewards.load(lake)
    assert recorded_settings(run, LAKE) == {"g": 2}
    assert ", ".join(unsafe) in unlike_recording(run, LAKE, {"g": 2})


def test_the_form_shows_them_and_a_fresh_recording_has_no_warning(lake, monkeypatch):
    monkeypatch.setattr(server, "_server_address", "127.0.0.1")
    page = AppTest.from_string(FORM, default_timeout=60)
    page.session_state["desk"] = Desk(RunRef(str(lake)))
    assert [it.value for it in page.run().text_input] == [LAKE, "is_slippery=false max_episode_steps=7"]
    assert not page.warning
    assert not page.exception
    page.text_input[1].set_value("max_episode_steps=7").run()
    assert "slippery" in page.warning[0].value


def test_a_list_is_typed_as_in_python(lake, monkeypatch):
    monkeypatch.setattr(server, "_server_address", "127.0.0.1")
    choose = 'session.attempt(lambda: st.session_state.update(chosen=env_form.chosen(desk, "hunt")))'
    page = AppTest.from_string(FORM + choose, default_timeout=60)
    page.session_state["desk"] = Desk(RunRef(str(lake)))
    page.run().text_input[1].set_value('desc=["SF", "HG"] is_slippery=False').run()
    assert page.session_state["chosen"] == (LAKE, {"desc": ["SF", "HG"], "is_slippery": False})
    page.text_input[1].set_value("desc=[SF, HG]").run()
    assert "need quotes" in page.session_state["problems"][0]


def test_a_hunts_own_run_names_its_environment_but_imports_nothing(tmp_path, capsys):
    spec = rewards.Spec.parse('terms.time = { formula = "1" }')
    rewards.hunt(LAKE, spec, env_args={"max_episode_steps": 2}, steps=2000, cores=1).run.save(tmp_path / "found")
    found = rewards.load(tmp_path / "found")
    assert rewards.hunt(found, steps=2000, cores=1).run.lengths.max() == 2
    found.replace(env_id="mine:Lake-v0").save(tmp_path / "other")
    assert main(["hunt", str(tmp_path / "other")]) == 2
    assert f"rewards hunt mine:Lake-v0 --recorded {tmp_path / 'other'}" in capsys.readouterr().err
