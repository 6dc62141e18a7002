"""In the app, a reward model runs, or is downloaded, only on the press of its button."""

import pytest
from streamlit.testing.v1 import AppTest

from rewards import RewardError, Run
from rewards.core.models import backends, reward_models
from rewards.workspace import library, models
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import data_folder, server
from rewards.workspace.hosting.server import CommandLine
from rewards.workspace.library import RunRef
from tests.core.test_reward_models import COMPLETIONS, TABLE, bert, logits, spec_of

pytestmark = pytest.mark.model
PAGE = """
import streamlit as st
from rewards.ui import model_button, session
session.begin("tune")
if ref := st.session_state.pop("upload", None):
    session.attempt(session.desk().use, ref)
model_button.show_waiting(session.desk())
session.end()
"""
TOOLBAR_PAGE = """
import streamlit as st
from rewards.ui import model_button, session
from rewards.ui.toolbar import toolbar
session.begin("tune")
toolbar.show(session.desk())
model_button.show_waiting(session.desk(), st.container())
"""


@pytest.fixture(scope="module")
def scorer(tmp_path_factory):
    """A tiny model's folder, and its logit for each completion."""
    model, tokenizer, folder = bert(tmp_path_factory.mktemp("scorer"), num_labels=1)
    return str(folder), [logits(model, tokenizer([text], return_tensors="pt")).item() for text in COMPLETIONS]


@pytest.fixture
def started(monkeypatch):
    """Each download and each loading of a model."""
    calls = []
    load = backends.load
    monkeypatch.setattr(reward_models, "download", lambda name: calls.append("download"))
    monkeypatch.setattr(backends, "load", lambda *args: calls.append("load") or load(*args))
    monkeypatch.setenv(server.START_VARIABLE, "{}")
    reward_models.wait_for_request()
    return calls


@pytest.fixture
def refs(scorer):
    """An uploaded run and an uploaded spec."""
    spec = data_folder.store_file("helpful.toml", spec_of(scorer[0]).to_toml().encode())
    return data_folder.store_run("texts", Run(TABLE)), spec


@pytest.mark.parametrize("way", ["link", "upload", "own spec"])
def test_it_waits_for_the_button_and_loses_nothing(way, scorer, started, refs, monkeypatch):
    monkeypatch.setattr(server, "is_private", lambda: True)
    (run, spec), (folder, wanted) = refs, scorer
    app = AppTest.from_string(PAGE, default_timeout=120)
    link = {
        "link": {"run": run, "spec": spec, "set": "helpful=3.0"},
        "upload": {"run": run},
        "own spec": {"run": data_folder.store_run("own", Run(TABLE, spec_of(folder))), "set": "helpful=3.0"},
    }[way]
    app.query_params.update(link)
    app.session_state["upload"] = spec if way == "upload" else None
    app.run().run()
    assert "has not read 3 texts" in app.info[0].value
    assert "on this machine already" in app.info[0].value
    assert app.session_state["desk"].params.items() >= {key: [value] for key, value in link.items()}.items()
    assert started == []
    app.button[0].click().run()
    assert (started, len(app.info)) == (["download", "load"], 0)
    weight = 2 if way == "upload" else 3
    assert app.session_state["desk"].scores().returns.tolist() == pytest.approx([weight * x for x in wanted], abs=1e-4)


def test_a_waiting_reward_is_named_and_listed_and_a_download_is_announced(started, refs, monkeypatch):
    monkeypatch.setattr(server, "is_private", lambda: True)
    spec = data_folder.store_file("far.toml", spec_of("nobody/absent").to_toml().encode())
    app = AppTest.from_string(TOOLBAR_PAGE, default_timeout=120)
    app.query_params.update(run=refs[0], spec=spec, set="helpful=3.0")
    app.run()
    assert "will first be downloaded" in app.info[0].value
    chosen = next(box for box in app.selectbox if box.label == "Reward")
    assert chosen.options[chosen.index] == "far.toml"
    assert app.table[0].value[["Term", "Weight"]].to_numpy().tolist() == [["Helpful", "3"]]
    assert started == []


def test_a_shared_server_runs_only_a_named_model_and_downloads_none(scorer, started, refs, monkeypatch):
    monkeypatch.setattr(server, "is_private", lambda: False)
    run, spec = refs
    desk = Desk(RunRef(run), {"spec": [spec]})
    with pytest.raises(RewardError, match="shared"):
        models.run(scorer[0], desk.try_again)
    assert started == []
    server.start_with(CommandLine(spec=str(library.path_of(spec))))
    models.run(scorer[0], desk.try_again)
    assert (started, desk.work.problem) == (["load"], None)


def test_a_command_downloads_only_with_the_flag(scorer, started, refs, cli):
    reward_models.wait_for_request(False)
    run, spec = map(library.path_of, refs)
    assert (cli("score", run, "--spec", spec)[0], started) == (0, ["load"])
    assert (cli("score", run, "--spec", spec, "--download")[0], started) == (0, ["load", "download"])
