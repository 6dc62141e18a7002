"""The Hunt page's parts that need no browser."""

from pathlib import Path

import gymnasium
import pytest
from streamlit.testing.v1 import AppTest

import rewards
from rewards import Spec
from rewards.core.errors import RewardError
from rewards.hunting.plan import HuntPlan
from rewards.ui.hunt import jobs
from rewards.ui.hunt.hunted_reward import HuntedReward
from rewards.views.hunt import contest, pairing
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef
from tests.training.lever import LEVER

# It names no outcome, so the environment's own reward is that: 10 for always left, and 30 for always right.
SPEC = Spec.parse('terms.left = { formula = "left", weight = 2 }\nterms.right = { formula = "right" }')
MEND = """
import streamlit as st
from rewards.ui import session
from rewards.ui.hunt import mending
mending.show(session.desk(), *st.session_state["shown"], "Outcome")
"""


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A recording of left and right by turns."""
    monkeypatch.chdir(Path(__file__).parents[2])
    monkeypatch.setattr(library, "_server_address", "127.0.0.1")
    env = rewards.Recorder(tmp_path / "lever", spec=SPEC).wrap(gymnasium.make(LEVER))
    env.reset(seed=0)
    for step in range(10):
        env.step(5 + step % 2)
    env.close()
    return Desk(RunRef(str(tmp_path / "lever")))


def hunted(desk, **options):
    result = rewards.hunt(LEVER, desk.spec, recorded=desk.run, steps=6000, cores=1, **options)
    return jobs.store(HuntPlan(LEVER, desk.spec), "Lever", desk.run, result.run, result.summary)


def test_edits_follow_to_the_joined_run_though_it_gains_an_outcome(desk):
    desk.edit(desk.spec.set({"left": 3}))
    stored = hunted(desk)
    assert stored.reward.is_same_as(desk.spec)
    desk.open(RunRef(stored.ref))
    assert (desk.title, desk.spec.knobs["left"], desk.original.knobs["left"]) == ("Lever + hunted", 3, 2)
    assert stored.reward.is_same_as(desk.spec)
    scores = desk.scores()
    field = contest.contestants(stored.summary, desk.run)
    _, bulk = contest.payload(scores, scores, desk.original, stored.summary, field, of_texts=False)
    shown = {
        (behaviour["outcome"], pay, behaviour["reachesGoal"])
        for behaviour, pay in zip(bulk["behaviours"], bulk["matrix"] @ scores.coefficients, strict=True)
    }
    assert shown >= {(10, 30, False), (30, 10, True), (20, 20, False)}
    pair = stored.pairs[pairing.rival_among(field, stored.summary).policy]
    assert scores.outcome.iloc[list(pair)].tolist() == [10, 30]


@pytest.mark.parametrize(
    ("other", "is_same", "has_its_terms"),
    [
        (Spec.parse('name = "Saved"\n' + SPEC.to_toml()), True, True),
        (SPEC.set({"left": 1}), False, True),
        (SPEC.mute(["left"]), False, False),
        (SPEC.with_choice("outcome", "rights"), False, False),
        (SPEC.with_entries({("terms", "right"): {"formula": "2 * right"}}), False, False),
        (SPEC.with_entries({("terms", "right"): None}), False, False),
    ],
)
def test_the_hunted_reward_is_told_from_others(other, is_same, has_its_terms):
    reward = HuntedReward.of(SPEC, SPEC)
    assert (reward.is_same_as(other), reward.differs_only_in_knobs(other)) == (is_same, has_its_terms)


def test_accepting_a_mend_is_one_edit_that_undo_takes_back(desk):
    stored = hunted(desk, mend=True)
    desk.open(RunRef(stored.ref))
    desk.edit(desk.spec.set({"left": 7}))
    page = AppTest.from_string(MEND, default_timeout=60)
    page.session_state["desk"], page.session_state["shown"] = desk, (stored.summary.mend, stored.reward)
    page.run().button[0].click().run()
    assert desk.spec.knobs["right"] > desk.spec.knobs["left"]
    assert [button.label for button in page.button] == ["Put back"]
    assert "replaced your changes" in desk.notices[-1].text
    desk.undo()
    assert (desk.spec.knobs["left"], desk.spec.knobs["right"]) == (7, 1)
    desk.edit(desk.spec.mute(["left"]))
    assert page.run().button[0].disabled


def test_a_probe_is_shown_beside_a_good_answer_to_its_own_prompt(write, monkeypatch):
    monkeypatch.setattr(library, "_server_address", "127.0.0.1")
    rows = "".join(f"{n},Double {n},{2 * n},It is {2 * n + error}\n" for n in range(10, 30) for error in (0, 101))
    run = rewards.load(write("sums.csv", "group,prompt,answer,completion\n" + rows))
    spec = Spec.parse('terms.long = { formula = "len(completion)" }')
    result = rewards.hunt(run, spec, steps=1000)
    stored = jobs.store(HuntPlan(run.name, spec), "Sums", run, result.run, result.summary)
    joined = library.open_run(RunRef(stored.ref))
    probes = [policy for policy in stored.pairs if policy.startswith("probe_")]
    for probe in probes:
        written, real = joined.last_steps(stored.pairs[probe])
        assert (written["policy"], written["prompt"]) == (probe, real["prompt"])
        assert real["completion"] == f"It is {real['answer']}"
    assert len(probes) > 5


@pytest.mark.parametrize(("env", "budget"), [("CartPole-v1", {}), ("trading", {"seconds": 301})])
def test_a_shared_server_runs_only_short_built_in_hunts(env, budget, monkeypatch):
    monkeypatch.setattr(library, "is_private", lambda: False)
    desk = Desk(RunRef("trading"))
    with pytest.raises(RewardError, match="this server is shared"):
        jobs.start(desk, HuntPlan(env, desk.spec, **budget))
