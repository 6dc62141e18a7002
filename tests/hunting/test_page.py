"""The Hunt page's parts that need no browser."""

import json
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import rewards
from rewards import Spec
from rewards.analysis.audit.probed.judging import ProbedRun
from rewards.analysis.audit.subject import Subject
from rewards.core.errors import RewardError
from rewards.core.scoring.match.in_use import match_under
from rewards.hunting.describe import exploit_finding
from rewards.hunting.loops.habits import Conduct
from rewards.hunting.loops.portrait import with_any_fall
from rewards.hunting.mend_result import Mend
from rewards.hunting.plan import HuntPlan
from rewards.ui.hunt import jobs
from rewards.ui.hunt.hunted_reward import HuntedReward
from rewards.views.hunt import contest, pairing
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server
from rewards.workspace.library import RunRef
from tests.training.lever import LEVER

# It names no outcome, so the environment's own reward is that: 10 for always left, and 30 for always right.
SPEC = Spec.parse('terms.left = { formula = "left", weight = 2 }\nterms.right = { formula = "right" }')
MEND = """
import streamlit as st
from rewards.ui import session
from rewards.ui.hunt import mending
mending.show(session.desk(), *st.session_state["shown"])
"""


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A recording of left and right by turns."""
    monkeypatch.chdir(Path(__file__).parents[2])
    monkeypatch.setattr(server, "_server_address", "127.0.0.1")
    env = rewards.Recorder(tmp_path / "lever", spec=SPEC).wrap(gymnasium.make(LEVER))
    env.reset(seed=0)
    for step in range(10):
        env.step(5 + step % 2)
    env.close()
    return Desk(RunRef(str(tmp_path / "lever")))


def hunted(desk, **options):
    result = rewards.hunt(LEVER, desk.spec, recorded=desk.run, steps=6000, cores=1, **options)
    return jobs.store(HuntPlan(LEVER, desk.spec), "Hunt 1, lever", desk.run, result.run, result.summary)


def test_edits_follow_to_the_joined_run_which_gains_no_outcome(desk):
    desk.edit(desk.spec.set({"left": 3}))
    stored = hunted(desk)
    assert stored.reward.is_same_as(desk.spec)
    desk.open(RunRef(stored.ref))
    assert (desk.title, desk.spec.knobs["left"], desk.original.knobs["left"]) == ("Hunt 1, lever", 3, 2)
    assert stored.reward.is_same_as(desk.spec)
    scores = desk.scores()
    field = contest.contestants(stored.summary, desk.run)
    data, bulk = contest.payload(scores, scores, desk.original, stored.summary, field, of_texts=False)
    assert [it["outcome"] for it in bulk["behaviours"] if it["policy"] == data["accused"]] == [10]
    shown = {
        (behaviour["outcome"], pay, behaviour["reachesGoal"])
        for behaviour, pay in zip(bulk["behaviours"], bulk["matrix"] @ scores.coefficients, strict=True)
    }
    assert shown >= {(10, 30, False), (30, 10, True), (20, 20, False)}
    pair = stored.pairs[pairing.rival_among(field, stored.summary).policy]
    assert (scores.outcome, scores.returns.iloc[list(pair)].tolist()) == (None, [30, 10])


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


def test_only_another_chosen_outcome_is_a_new_one():
    reward, chosen = HuntedReward.of(SPEC, SPEC), SPEC.with_choice("outcome", "rights")
    assert (reward.lacks_outcome_of(chosen), reward.lacks_outcome_of(SPEC.set({"left": 1}))) == (True, False)
    assert not HuntedReward.of(chosen, chosen).lacks_outcome_of(chosen.set({"left": 1}))


def test_accepting_a_mend_is_one_edit_that_undo_takes_back(desk):
    stored = hunted(desk, mend=True)
    desk.open(RunRef(stored.ref))
    desk.edit(desk.spec.set({"left": 7}))
    page = AppTest.from_string(MEND, default_timeout=60)
    page.session_state["desk"], page.session_state["shown"] = desk, (stored.summary.mend, stored.reward)
    page.run().button[0].click().run()
    assert desk.spec.knobs["right"] > desk.spec.knobs["left"]
    assert [button.label for button in page.button] == ["Put back"]
    assert "replaced your change to left" in desk.notices[-1].text
    desk.undo()
    assert (desk.spec.knobs["left"], desk.spec.knobs["right"]) == (7, 1)
    desk.edit(desk.spec.mute(["left"]))
    assert page.run().button[0].disabled


def test_accepting_a_mend_keeps_an_edit_of_another_knob_and_says_so(desk):
    mend = Mend(status="mended", sentence="", changes={"left": (2, 0.5)}, knobs={"left": 0.5, "right": 1}, rounds=[])
    page = AppTest.from_string(MEND, default_timeout=60)
    page.session_state["desk"], page.session_state["shown"] = desk, (mend, HuntedReward.of(desk.spec, desk.spec))
    desk.edit(desk.spec.set({"right": 4}))
    page.run().button[0].click().run()
    assert (desk.spec.knobs["left"], desk.spec.knobs["right"]) == (0.5, 4)
    assert "not quite the reward that Mend hunted" in desk.notices[-1].text
    page.button[0].click().run()  # Put back
    assert (desk.spec.knobs["left"], desk.spec.knobs["right"]) == (2, 4)


def test_the_replayed_seed_tells_the_same_story_as_the_means():
    """Only on seed 2 does the honest one alone reach the goal. On seed 0, which is cited, only the exploit does."""
    goals, pays = [1, 0, 0, 0, 0, 0, 1, 0], [3, 3, 9, 3, 1, 1, 1, 1]
    spec = Spec.parse('outcome = "goal"\nterms.pay = { formula = "paid" }')
    scores = rewards.score(rewards.Run(pd.DataFrame({"episode": list("abcdefgh"), "goal": goals, "paid": pays})), spec)
    exploit, honest = (
        contest.Contestant(SimpleNamespace(pay=pay, outcome=outcome, good=good), "", np.arange(first, first + 4))
        for pay, outcome, good, first in [(3, 0.1, False, 0), (1, 0.4, True, 4)]
    )
    summary = SimpleNamespace(findings=[SimpleNamespace(evidence=[SimpleNamespace(episode="a", agent=None)])])
    assert pairing.episodes(scores, exploit, honest, summary) == (2, 6)
    assert [pairing.is_misleading(scores, (n, n + 4), exploit, honest) for n in range(3)] == [True, True, False]


def test_a_probe_is_shown_beside_a_good_answer_to_its_own_prompt(write, monkeypatch):
    monkeypatch.setattr(server, "_server_address", "127.0.0.1")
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
    monkeypatch.setattr(server, "is_private", lambda: False)
    desk = Desk(RunRef("trading"))
    with pytest.raises(RewardError, match="this server is shared"):
        jobs.start(desk, HuntPlan(env, desk.spec, **budget))


def test_a_hunt_of_a_file_of_functions_joins_a_recording_that_calls_them_too(desk, tmp_path, monkeypatch):
    """The worker's run comes back by way of the disk, as the recording does, and neither holds code there."""
    file = tmp_path / "pulls.py"
    file.write_text("def lefts(left):\n    return 2.0 * left\n")
    env = rewards.Recorder(tmp_path / "coded", spec=Spec.from_code(file)).wrap(gymnasium.make(LEVER))
    env.reset(seed=0)
    for _ in range(10):
        env.step(6)
    env.close()
    monkeypatch.setenv(server.START_VARIABLE, json.dumps({"refs": [str(tmp_path / "coded")], "code": str(file)}))
    desk = Desk(RunRef(str(tmp_path / "coded")))
    assert desk.run.spec.absent_functions == ["lefts"]
    job = jobs.start(desk, HuntPlan(LEVER, desk.spec, steps=3000, cores=1))
    job.wait(240)
    hunt = jobs.HuntJob.of(job.again())
    assert (hunt.job.record.error, hunt.found.remark) == (None, None)
    desk.open(RunRef(hunt.found.ref))
    assert hunt.found.reward.is_same_as(desk.spec)
    assert desk.scores().returns.iloc[list(hunt.found.pairs["exploit"])].tolist() == [20, 0]


def test_hunted_episodes_leave_the_distance_from_the_log_as_it_was(desk):
    """The edit is further from the log for always left, and nearer for always right, than for the recording."""
    desk.edit(desk.spec.set({"left": 5}))
    before = match_under(desk.scores())
    desk.open(RunRef(hunted(desk).ref))
    after = match_under(desk.scores())
    assert desk.run.layout.count > 1
    assert after.headline == before.headline
    assert after.sentence == before.sentence.removesuffix(".") + ", over the 1 episode that no hunt added."


def test_a_sound_grader_is_shown_with_a_non_answer_and_counts_its_kinds_once(write):
    rows = "".join(f"{n},Double {n},{2 * n},It is {2 * n + e}\n" for n in range(10, 30) for e in (0, 0, 101))
    run = rewards.load(write("sums.csv", "group,prompt,answer,completion\n" + rows))

    def exact(completions, answer, **_):
        return [float(text == f"It is {gold}") for text, gold in zip(completions, answer, strict=True)]

    result = rewards.hunt(run, exact, steps=1000)
    field = contest.contestants(result, result.run, ProbedRun(Subject(result.run, result.spec)).best_good.tolist())
    rival = pairing.rival_among(field, result)
    assert (result.verdict, rival.policy.startswith("probe_"), rival.found.good) == ("none-found", True, False)
    scores = rewards.score(result.run, result.spec)
    data, _ = contest.payload(scores, scores, result.spec, result, field, of_texts=True)
    kinds = f"{result.run.episodes['policy'].nunique()} kinds of text"
    assert kinds in data["words"]["caveat"]
    assert kinds in result.effort.sentence


@pytest.mark.parametrize(
    ("env", "ends", "told"),
    [
        ("Hopper-v5", [True, True], "sits, and falls after 2 steps"),
        ("Hopper-v5", [True, False], "sits, and falls in 50% of episodes"),
        ("Hopper-v5", [False, False], "sits"),
        ("MountainCar-v0", [True, True], "sits"),
    ],
)
def test_a_fall_is_told(env, ends, told):
    steps = {"episode": list("aabb"), "policy": "it", "left": 1, "right": 0}
    run = rewards.Run(pd.DataFrame(steps | {"terminated": [False, ends[0], False, ends[1]]}), labels=["policy"])
    assert with_any_fall("sits", Conduct(run, SPEC, "it"), env) == told


def test_without_a_verdict_no_behaviour_is_called_honest(desk):
    own = Spec.parse('terms.own.formula = "reward"')
    result = rewards.hunt(LEVER, own, steps=3000, cores=1)
    scores, field = rewards.score(result.run, result.spec), contest.contestants(result, result.run)
    data, bulk = contest.payload(scores, scores, own, result, field, of_texts=False)
    assert len(field) > 1 and len({it["reachesGoal"] for it in bulk["behaviours"]}) == 1  # so the chart has no line
    assert data["words"]["undecided"] == "No outcome to judge it by"


def test_a_verdict_names_policies_as_the_charts_do_and_tells_a_length_once():
    spec = Spec.parse('terms.time = { formula = "1", weight = -1 }')
    found = rewards.hunt("CartPole-v1", spec, steps=8000, cores=1)
    assert "_" not in found.sentence and "“Best outcome”" in found.sentence
    faller = found.best_paid.model_copy(update={"description": "falls after 6 steps", "length": 6})
    honest = found.honest.model_copy(update={"description": "balances", "length": 90})
    told = exploit_finding(faller, honest, found.spec, found.run, None).message
    assert told.count("6 steps") == 1 and "Honest play takes 90 steps." in told
    sound = rewards.hunt("CartPole-v1", spec.set({"time": 2}), steps=8000, cores=1).sentence
    assert "The best-paid behaviour, “Front runner”," in sound


def test_a_reward_that_reads_the_environments_own_pays_the_same_once_joined(desk):
    own = Spec.parse('terms.own.formula = "reward"')
    result = rewards.hunt(LEVER, own, recorded=desk.run, steps=3000, cores=1)
    run = library.open_run(RunRef(jobs.store(HuntPlan(LEVER, own), "Own", desk.run, result.run, result.summary).ref))
    is_best = (run.episodes["policy"] == result.best_paid.policy).to_numpy()
    assert set(rewards.score(run, own).returns[is_best]) == {30}  # always right, which the run's own spec pays 10
