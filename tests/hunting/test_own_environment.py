"""An environment that the user's own module registers is offered, and never imported unasked."""

import sys
from pathlib import Path

import gymnasium
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from rewards import Run, Spec
from rewards.cli.main import main
from rewards.core.code import load_code
from rewards.hunting.plan import HuntPlan
from rewards.training.registration import with_its_module
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server
from rewards.workspace.library import RunRef

REGISTERS = 'import gymnasium as gym\ngym.register(id="Own-v0", entry_point="gymnasium.envs.toy_text:FrozenLakeEnv")\n'
SPEC = 'terms.time.formula = "1"'
FORM = """
from rewards.ui import env_form, session
env_form.show_id(session.desk(), "hunt")
env_form.show_if_unregistered(session.desk(), "hunt")
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a_user.py").write_text('gym.make("Own-v0")  # registered elsewhere')
    Path("broken.py").write_text("register(")
    yield
    gymnasium.registry.pop("Own-v0", None)


@pytest.mark.parametrize(
    ("file", "typed"),
    [("own.py", "own:Own-v0"), ("own/__init__.py", "own:Own-v0"), ("own/a.py", "own.a:Own-v0"), ("o-n.py", None)],
)
def test_the_module_is_found_by_its_text(file, typed):
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text(REGISTERS)
    assert (with_its_module("Own-v0"), with_its_module("Own-v1")) == (typed, None)


@pytest.mark.parametrize(("named", "prefilled"), [("Own-v0", "Own-v0"), ("elsewhere:Own-v0", "")])
def test_the_form_offers_it_and_a_press_fills_it_in(named, prefilled, tmp_path, monkeypatch):
    monkeypatch.setattr(server, "_server_address", "127.0.0.1")
    Path("own.py").write_text(REGISTERS)
    Run(pd.DataFrame({"x": [1.0]}), Spec.parse(SPEC), env_id=named).save("run")
    page = AppTest.from_string(FORM, default_timeout=60)
    page.session_state["desk"] = Desk(RunRef(str(tmp_path / "run")))
    assert page.run().text_input[0].value == prefilled and "not registered" in page.warning[0].value
    page.button[0].click().run()
    assert (page.text_input[0].value, len(page.warning)) == ("own:Own-v0", 0)
    page.text_input[0].set_value("\N{WORD JOINER}CartPole-v1").run()  # as if pasted from a page
    assert not page.warning
    assert "own" not in sys.modules and "Own-v0" not in gymnasium.registry


def test_the_command_says_what_to_type(capsys):
    Path("own.py").write_text(REGISTERS)
    assert main(["hunt", "Own-v0", "--cores", "1"]) == 2
    assert "Write own:Own-v0," in capsys.readouterr().err


def test_a_worker_runs_the_code_file_though_the_spec_calls_nothing_of_it():
    Path("own.py").write_text(f"{REGISTERS}def unused(x): return x")
    request = HuntPlan("Own-v0", Spec.parse(SPEC, code=load_code("own.py"))).to_json()
    del gymnasium.registry["Own-v0"]
    HuntPlan.from_json(request)
    assert "Own-v0" in gymnasium.registry
