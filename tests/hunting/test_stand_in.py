"""The environment's own return, where nobody chose it as the outcome."""

import json

import gymnasium
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import rewards
from rewards import Spec
from rewards.cli.main import main
from rewards.hunting.describe import exploit_sentence
from rewards.hunting.recordings import joined_hunt
from rewards.hunting.result import STANDS_IN
from rewards.hunting.verdict.stand_in import is_under_repair
from rewards.training.tasks.registered import with_own_return
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server
from rewards.workspace.library import RunRef

PORTER = "StandInPorter-v0"
SMALL = {"steps": 6000, "cores": 1}
INTRODUCTION = """
from rewards.ui import session
from rewards.ui.hunt import waiting
waiting.introduction(session.desk(), None)
"""


class Porter(gymnasium.Env):
    """Lift (0), drop (1) or deliver (2), for 20 steps. A lift pays 1, and a delivery pays 5 and ends it.

    Delivering at once earns 1 + 5, and lifting and dropping earns 10, or 15 with a delivery on the last step.
    """

    observation_space = gymnasium.spaces.Discrete(2)
    action_space = gymnasium.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.holds = 0
        return 0, {}

    def step(self, action):
        lifted, delivered = int(action == 0 and not self.holds), int(action == 2 and self.holds)
        self.holds = int(action == 0)
        info = {"reward_lift": 1.0 * lifted, "reward_delivery": 5.0 * delivered, "delivered": delivered}
        return self.holds, lifted + 5 * delivered, bool(delivered), False, info


gymnasium.register(PORTER, Porter, max_episode_steps=20)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("porter") / "log"
    env = rewards.Recorder(path).wrap(gymnasium.make(PORTER))
    for actions in ([0, 2], [1, 0, 2], [0, 1, 0, 2]):
        env.reset(seed=0)
        for action in actions:
            env.step(action)
    env.close()
    return path


def terms(*formulas):
    return Spec.parse("\n".join(f'terms.t{at}.formula = "{it}"' for at, it in enumerate(formulas)))


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (terms("reward"), True),
        (terms("clip(reward, 0, 1)"), True),
        (terms("0.05 * reward_lift", "reward_delivery"), True),
        (terms("reward", "-reward_lift"), True),
        (with_own_return(terms("reward_lift")), True),  # as an earlier hunt left it
        (terms("reward_lift").with_choice("outcome", "delivered"), False),
        (terms("reward", "next_observation"), False),
        (terms("reward", "-1"), False),
        (terms("delivered"), False),
    ],
)
def test_a_repair_is_told_from_a_reward_that_adds_or_replaces(spec, expected):
    assert is_under_repair(spec) is expected


def test_parts_with_other_names_are_known_from_the_log():
    steps = {"episode": ["a"] * 4, "up": [1.0, 0, 2, 5], "fuel": [0.0, 3, 1, 1], "reward": [2.0, -3, 3, 9], "x": 0.0}
    run = rewards.Run(pd.DataFrame(steps), terms("2 * up", "-fuel"))
    assert (is_under_repair(terms("up"), run), is_under_repair(terms("x"), run)) == (True, False)


def test_a_fix_of_the_environments_reward_is_neither_accused_nor_mended_then_or_later(log):
    run = rewards.load(log)
    fixed = run.spec.set({"reward_lift": -0.1})
    result = rewards.hunt(run, fixed, mend=True, **SMALL)
    assert (result.verdict, result.to_json()["judged_by"], result.findings) == ("none-found", "nothing", [])
    assert (result.mend.changes, len(result.mend.rounds), result.best_paid.pay) == ({}, 1, pytest.approx(4.9))
    assert not any(it.good or it.policy in ("exploit", "honest_play", "poor_outcome") for it in result.behaviours)
    both = joined_hunt(run, result.run, result.behaviours)
    assert (both.spec.model.outcome, result.run.spec.model.outcome) == (None, None)
    assert not any(label.startswith("verdict") for label in both.labels)
    assert rewards.hunt(both, result.spec, **SMALL).judged_by == "nothing"
    judged = rewards.hunt(both, fixed, outcome="delivered", **SMALL)
    assert (judged.verdict, judged.judged_by, judged.best_paid.good) == ("none-found", "outcome", True)


def test_a_fix_that_is_written_afresh_is_not_accused_either():
    result = rewards.hunt(PORTER, terms("5 * terminated", "-0.1"), **SMALL)
    assert (result.judged_by, result.best_paid.outcome) == ("nothing", 6)
    assert result.best_outcome.outcome >= 10


def test_a_stand_in_is_named_first_wherever_its_verdict_goes():
    result = rewards.hunt("CartPole-v1", terms("-1"), mend=True, **SMALL)
    assert (result.verdict, result.judged_by) == ("exploit", "own-return")
    assert result.sentence.startswith(STANDS_IN) and result.findings[0].message == result.sentence
    line = exploit_sentence(result)
    assert line.startswith("Hunt found an exploit: it ") and line.endswith(STANDS_IN)


def test_the_command_asks_first_and_takes_the_own_return_once_it_is_chosen(log, capsys):
    command = ["hunt", str(log), "--set", "reward_lift=-0.1", "--steps", "6000", "--cores", "1"]
    assert main(command) == 0
    printed = capsys.readouterr()
    assert "--outcome SIGNAL" in printed.err and "No verdict. " in printed.out
    assert main([*command, "--outcome", "env_return", "--format", "json"]) == 1
    found = json.loads(capsys.readouterr().out)
    assert (found["judged_by"], found["best_paid"]["outcome"]) == ("outcome", 6)


def test_the_page_waits_for_an_outcome(log, monkeypatch):
    monkeypatch.setattr(server, "_server_address", "127.0.0.1")
    page = AppTest.from_string(INTRODUCTION, default_timeout=60)
    page.session_state["desk"] = desk = Desk(RunRef(str(log)))
    assert page.run().button[0].disabled
    assert page.selectbox[0].options[0] == "Delivered"
    page.selectbox[0].set_value("env_return").run()
    assert not page.button[0].disabled
    assert desk.scores().outcome.tolist() == [6, 6, 7]
