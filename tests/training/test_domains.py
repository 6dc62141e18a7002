"""A domain brings its own settings and task, and the commands and forms follow from its one entry."""

import inspect
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import pandas as pd
import pytest
from pydantic import BaseModel
from streamlit.testing.v1 import AppTest

import rewards
import rewards.domains
from rewards.core.domains import Domain, domains
from rewards.core.errors import RewardError
from rewards.core.spec.spec import presets
from rewards.domains.trading import TradingEnv
from rewards.training.catalog import simulator_of, trainable_domains
from rewards.training.plan import TrainingPlan
from rewards.training.simulator import Flag, FormField, Simulator
from rewards.training.tasks import task_for
from rewards.training.tasks.registered import RegisteredTask
from rewards.ui.train import jobs as train_jobs
from rewards.workspace import jobs, library
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server

ORCHARD_SPEC = '[terms.picking]\nweight = 2\nformula = "apples"\n'


class OrchardOptions(BaseModel):
    trees: Annotated[int, Flag("--trees", "default: %(default)s", "N"), FormField("Trees", low=1, high=9)] = 3
    ladder: Annotated[bool, Flag("--ladder", "reach a second apple on each tree"), FormField("Ladder")] = False
    first_crop: Annotated[Path | None, Flag("--first-crop", "a file that holds the first tree's apples")] = None


def pick(options, simulation):
    """A step for each tree."""
    apples = [2 if options.ladder else 1] * options.trees
    if options.first_crop:
        apples[0] = int(options.first_crop.read_text())
    rows = [{"episode": episode, "apples": count} for episode in range(simulation.episodes) for count in apples]
    return rewards.Run(pd.DataFrame(rows), simulation.spec, domain="orchard")


SIMULATOR = Simulator(OrchardOptions, pick, sample_episodes=4, form_episodes=2)


class OrchardTask(RegisteredTask):
    described_as = "the orchard"


@pytest.fixture
def orchard(monkeypatch, write, tmp_path):
    """A further domain, which only the list of domains and the list of presets know of."""
    domain = Domain(
        name="orchard",
        title="Orchard",
        about="Pick apples.",
        folder=tmp_path,
        simulator=f"{__name__}:SIMULATOR",
        task=f"{__name__}:OrchardTask",
    )
    monkeypatch.setitem(presets(), "orchard", write("orchard.toml", ORCHARD_SPEC))
    monkeypatch.setattr(rewards.domains, "DOMAINS", (*rewards.domains.DOMAINS, domain))
    domains.cache_clear()
    yield
    domains.cache_clear()


@pytest.mark.usefixtures("orchard")
def test_a_new_domain_gets_flags_from_its_settings(cli, write, tmp_path, capsys):
    def returns(*words):
        assert cli("simulate", "orchard", *words, "--overwrite", "-o", tmp_path / "run")[0] == 0
        return rewards.score(rewards.load(tmp_path / "run")).returns.tolist()

    assert returns() == [2 * 3] * 4
    assert returns("--trees", 5, "--ladder", "--episodes", 1, "--set", "picking=3") == [3 * 5 * 2]
    assert returns("--first-crop", write("crop.txt", "10"), "--episodes", 1) == [2 * (10 + 1 + 1)]
    with pytest.raises(SystemExit):
        cli("simulate", "--help")
    shown = " ".join(capsys.readouterr().out.split())
    assert "{trading,grid,orchard}" in shown
    assert "orchard: --trees N default: 3 --ladder reach a second apple on each tree --first-crop FIRST_CROP" in shown


def simulate_form():
    import streamlit as st

    from rewards.ui.runs import simulating
    from rewards.workspace.desk import Desk

    if "desk" not in st.session_state:
        st.session_state["desk"] = Desk.at({"run": ["trading"]})
        st.session_state["desk"].view["simulate"] = ["orchard"]
    simulating.show(st.session_state["desk"])


@pytest.mark.usefixtures("orchard")
def test_a_new_domain_gets_a_form_from_its_settings():
    app = AppTest.from_function(simulate_form, default_timeout=120).run()
    assert not app.exception
    assert {field.label: field.value for field in app.number_input} == {"Episodes": 2, "Seed": 1, "Trees": 3}
    trees = app.number_input(key="simulate_trees")
    assert (trees.min, trees.max) == (1, 9)

    trees.set_value(4)
    app.checkbox(key="simulate_ladder").check()
    app.button[0].click().run()
    desk = app.session_state["desk"]
    (job,) = jobs.all_of(desk.folder)
    job.wait(120)
    desk.open(library.RunRef(job.again().record.made))
    assert desk.ref.title == "Orchard, 2 episodes, seed 1"
    assert rewards.score(desk.run).returns.tolist() == [2 * 4 * 2] * 2


@pytest.mark.usefixtures("orchard")
def test_a_new_domain_is_trained_in_through_its_task(cli, capsys, monkeypatch):
    assert trainable_domains() == ["trading", "grid", "orchard"]
    assert isinstance(task_for("orchard", {}), OrchardTask)
    with pytest.raises(SystemExit):
        cli("train", "--help")
    assert "trading|grid|orchard|ENV_ID" in capsys.readouterr().out
    monkeypatch.setattr(server, "is_private", lambda: False)
    desk = Desk(library.RunRef("trading"))
    with pytest.raises(RewardError, match="only in the trading environment and the grid world and the orchard"):
        train_jobs.start(desk, TrainingPlan("CartPole-v1", desk.spec))


@pytest.mark.parametrize("domain", ["trading", "grid"])
def test_the_default_number_of_episodes_is_the_samples(domain):
    episodes = rewards.load(domain).index.get_level_values("episode").nunique()
    assert simulator_of(domain).sample_episodes == episodes


def test_the_trading_defaults_are_the_environments():
    parameters = inspect.signature(TradingEnv).parameters
    defaults = simulator_of("trading").settings().model_dump(exclude={"bars"})
    assert defaults == {name: parameters[name].default for name in ("capital", "spread", "hard_stop")}


def test_flags_and_forms_are_drawn_without_loading_an_environment():
    script = (
        "import argparse, sys\n"
        "from rewards.cli.main import COMMANDS\n"
        "import rewards.ui.runs.simulating\n"
        "for command in COMMANDS.values(): command.describe(argparse.ArgumentParser())\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"rewards.domains.trading_simulator", "rewards.domains.grid.simulator"} <= set(loaded)
    assert not {"gymnasium", "pettingzoo", "torch"} & set(loaded)
