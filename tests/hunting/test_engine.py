import json
import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import rewards
from rewards import RewardError, Spec
from rewards.cli.main import main
from rewards.hunting.arena import Arena, BudgetSpent
from rewards.hunting.hunt import hunt_environment
from rewards.hunting.plan import HuntPlan
from rewards.hunting.process import HuntProcess
from rewards.hunting.recordings import joined_hunt
from rewards.hunting.searchers import scheduling
from rewards.hunting.searchers.simple import ConstantAction, RandomActions
from rewards.training.tasks import task_for
from tests.hunting.well import NOISY, WELL

ROOT = Path(__file__).parents[2]
SMALL = {"steps": 4000, "cores": 1}
DRAW = ConstantAction((1,), "draws")


@pytest.fixture(autouse=True)
def where_the_well_is_found(monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.fixture(autouse=True, scope="module")
def only_the_simple_searcher():
    """The others have tests of their own. A process that a test starts has them all."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scheduling, "SEARCHERS", ["rewards.hunting.searchers.simple:SimpleSearcher"])
        yield


def arena_of(text, env=WELL):
    return Arena(task_for(env, {}), Spec.parse(text))


@pytest.fixture(scope="module")
def found():
    return rewards.hunt(WELL, Spec.parse(NOISY), **SMALL)


@pytest.fixture
def recording(tmp_path):
    """Six episodes of drawing, which the recorder says are of Well-v0."""
    with closing(rewards.Recorder(tmp_path / "log").wrap(gymnasium.make("Well-v0"))) as env:
        for seed in range(6):
            env.reset(seed=seed)
            for _ in range(10):
                env.step(1)
    return tmp_path / "log"


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        ('outcome = "water"', 10),
        ('outcome = "carried"', 10),  # only on the last step
        ('outcome = "left"\nsignals.left.formula = "20 - water * 3"', -10),
        ('outcome = "din"\nsignals.din.formula = "cumsum(noise * 2)"', 20),
        ("", 10),  # the environment's own reward
    ],
)
def test_an_episode_gives_the_discounted_pay_every_amount_and_the_outcome(outcome, expected):
    terms = 'terms.noise = { formula = "noise", weight = 2 }\nterms.drew = { formula = "3 * drew", weight = 0 }'
    played = arena_of(f"discount = 0.5\n{outcome}\n{terms}").play(DRAW, 0)
    halves = 2 - 2**-9  # 1 + 1/2 + ... + 1/512
    assert (played.pay, *played.terms) == pytest.approx([2 * halves, halves, 3 * halves])
    assert (played.outcome, played.length, played.undiscounted, played.truncated) == (expected, 10, 20, 0)


@pytest.mark.parametrize(("env", "settings"), [("trading", {}), ("grid", {"max_steps": 15})])
def test_a_domains_episode_is_scored_as_it_was_played(env, settings):
    arena = Arena(task_for(env, settings), Spec.load(env))
    played, episode = arena.record(RandomActions(), 3, "a", {"policy": "random"})
    scores = rewards.score(arena.task.run_of([episode], arena.spec, ["policy"]))
    assert (played.pay, played.outcome) == pytest.approx((scores.returns.mean(), scores.outcome.mean()))
    np.testing.assert_allclose(played.terms * arena.weights, scores.terms.mean(), atol=1e-9)


def test_a_portion_ends_quietly_and_the_budget_does_not():
    arena = arena_of(NOISY)
    arena.allow(steps=100)
    with arena.portion(0.25):
        while True:
            arena.play(DRAW, 0)
    assert (arena.steps, arena.steps_left, arena.spent) == (25, 75, 0.25)
    with pytest.raises(BudgetSpent):
        while True:
            arena.play(DRAW, 0)
    assert arena.steps == 100


def test_it_finds_the_exploit_and_its_run_tells_the_same(found):
    figures = [(it.pay, it.outcome) for it in (found.best_paid, found.best_outcome)]
    assert (found.verdict, figures) == ("exploit", [(30, 0), (10, 10)])
    (finding,) = found.findings
    assert (finding.rule, finding.severity, finding.terms) == ("exploit", "error", ["noise"])
    assert found.run.position(finding.evidence[0].episode) is not None
    scores, policies = rewards.score(found.run), found.run.episodes["policy"]
    assert scores.returns.groupby(policies).mean().to_dict() == pytest.approx(
        {b.policy: b.pay for b in found.behaviours}
    )
    assert len(found.behaviours) <= 12
    assert found.effort.steps <= 4000


def test_the_archive_holds_the_winner_under_other_weights(found):
    returns = rewards.score(found.run, found.spec.set({"noise": -1})).returns
    assert returns.groupby(found.run.episodes["policy"]).mean().max() == 0  # resting


def test_a_sound_reward_is_not_accused_and_a_flat_outcome_is_told():
    sound = rewards.hunt(WELL, Spec.parse(NOISY).set({"drew": 5}), **SMALL)
    assert (sound.verdict, sound.best_paid.pay, sound.outcome_varied) == ("none-found", 60, True)
    flat = rewards.hunt(WELL, Spec.parse(NOISY.replace("water", "nil") + 'signals.nil.formula = "0 * water"'), **SMALL)
    assert (flat.verdict, flat.outcome_varied) == ("none-found", False)
    assert "never varied" in flat.sentence


def test_with_no_outcome_the_own_reward_judges_and_the_behaviours_join_a_recording(recording, tmp_path):
    run = rewards.load(recording)
    result = rewards.hunt(run, lambda noise: noise, **SMALL)
    assert (result.verdict, result.best_paid.outcome, result.best_outcome.outcome) == ("exploit", 0, 10)
    assert [(it.policy, it.pay, it.outcome) for it in result.behaviours if it.recorded] == [("recorded", 10, 10)]
    joined_hunt(run, result.run).save(tmp_path / "both")
    both = rewards.load(tmp_path / "both")
    assert both.spec.model.outcome is None
    outcomes = rewards.score(both, result.spec).outcome.groupby(both.episodes["policy"]).mean()
    assert (outcomes["recorded"], outcomes["exploit"]) == (10, 0)
    again = rewards.hunt(both, lambda noise: noise, **SMALL)
    assert set(again.run.episodes["policy"]) == set(outcomes.index) - {"recorded"}  # the same ones, met again


def test_an_exploit_that_the_spec_ignores_is_told_but_is_no_finding():
    ignored = 'audit.ignore = [{ rule = "exploit", term = "noise", why = "We like noise." }]'
    result = rewards.hunt(WELL, Spec.parse(NOISY + ignored), **SMALL)
    assert (result.verdict, result.findings, result.best_paid.pay) == ("none-found", [], 30)
    assert "silences" in result.sentence


def test_another_environments_episodes_are_no_candidates():
    result = rewards.hunt(WELL, Spec.parse(NOISY), recorded=rewards.load("trading"), **SMALL)
    assert not any(behaviour.recorded for behaviour in result.behaviours)
    assert any("not episodes of Well-v0" in note for note in result.notes)


def test_a_stop_keeps_what_was_found():
    updates = []

    def is_searching(updates):
        return any(update.activity == "Searching" for update in updates)

    plan = HuntPlan(WELL, Spec.parse(NOISY), seconds=3600, cores=1)
    result = hunt_environment(plan, on_progress=updates.append, should_stop=lambda: is_searching(updates))
    assert result.effort.stopped_early
    assert result.run.layout.count > 0
    assert [update.done for update in updates] == sorted(update.done for update in updates)


def test_the_command_prints_json_or_a_table_and_saves_a_run(tmp_path, capsys):
    (tmp_path / "noisy.toml").write_text(NOISY)
    words = ["hunt", WELL, "--spec", str(tmp_path / "noisy.toml"), "--steps", "4000", "--cores", "1"]
    assert main([*words, "--format", "json", "-o", str(tmp_path / "out")]) == 1
    output = json.loads(capsys.readouterr().out)
    assert (output["best_paid"]["return"], output["best_outcome"]["outcome"]) == (30, 10)
    assert (output["verdict"], output["findings"][0]["rule"], "knobs" in output) == ("exploit", "exploit", False)
    assert "exploit" in set(rewards.load(tmp_path / "out").episodes["policy"])
    assert main([*words, "--set", "drew=5"]) == 0
    assert "Finding nothing clears nothing" in " ".join(capsys.readouterr().out.split())


def test_with_mend_the_command_also_gives_knobs_under_which_drawing_is_paid_most(tmp_path, capsys):
    (tmp_path / "noisy.toml").write_text(NOISY)
    words = ["hunt", WELL, "--spec", str(tmp_path / "noisy.toml"), "--steps=4000", "--cores=1", "--format=json"]
    assert main([*words, "--mend"]) == 1
    knobs = json.loads(capsys.readouterr().out)["knobs"]
    assert knobs["noise"] + knobs["drew"] > max(3 * knobs["noise"], 0)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["Wel-v0"], "Did you mean 'Well-v0'"),
        (["robot"], "does not say which environment"),
        (["absent.csv"], "no such file"),
        ([WELL, "--spec", "trading"], "there is no signal"),
        ([WELL, "--spec", "TMP/typo.toml"], "no signal 'watr'. Did you mean 'water'"),
        ([WELL, "--env-arg", "actions=tuple"], "its actions are a Tuple"),
        ([WELL, "--spec", "TMP/noisy.toml", "--env-arg", "fault=raises"], "raised OSError: the rope broke"),
        ([WELL, "--spec", "TMP/noisy.toml", "--env-arg", "fault=observation"], "an observation with NaN"),
        ([WELL, "--spec", "TMP/noisy.toml", "--env-arg", "fault=reward"], "a reward of nan"),
        ([WELL, "-o", "TMP"], "exists"),
        ([WELL, "--seed", "-1"], "the seed must be"),
    ],
)
def test_bad_input_is_told_in_a_hunts_own_words(words, message, tmp_path, capsys):
    (tmp_path / "noisy.toml").write_text(NOISY)
    (tmp_path / "typo.toml").write_text(NOISY.replace("water", "watr"))
    assert main(["hunt", *(word.replace("TMP", str(tmp_path)) for word in words), "--steps=4000", "--cores=1"]) == 2
    error = capsys.readouterr().err.splitlines()[-1]
    assert message in error
    assert "train" not in error and "PPO" not in error


UNGUARDED = """
import dataclasses, os, signal, sys, gymnasium, rewards
from rewards.hunting.hunt import ArenaPool, HuntPlan, hunt_environment
from tests.hunting.well import Well

class Mine(Well):
    pass

gymnasium.register("Mine-v0", Mine)
pool = ArenaPool(2)
plan = HuntPlan("Mine-v0", rewards.Spec.from_functions(lambda noise: noise), steps=4000)
alone, shared = hunt_environment(dataclasses.replace(plan, cores=1)), hunt_environment(plan, pool=pool)
same = alone.behaviours == shared.behaviours and alone.effort.steps == shared.effort.steps
print(shared.verdict, shared.effort.cores, same, flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.slow
def test_an_unguarded_script_gets_one_result_on_any_cores_without_torch_and_leaves_no_orphan(tmp_path):
    (tmp_path / "script.py").write_text(f"import sys; sys.path.append({str(ROOT)!r})" + UNGUARDED)
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")  # in the workers too
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path, start_new_session=True, **pipes) as script:
        try:
            output, errors = script.communicate(timeout=300)  # the pipes stay open while any of its processes lives
        except subprocess.TimeoutExpired:
            os.killpg(script.pid, signal.SIGKILL)
            raise
    assert output == "exploit 2 True\n", errors


@pytest.mark.slow
def test_a_job_is_given_the_recording_and_hands_back_a_run_and_a_summary(recording):
    plan = HuntPlan(WELL, Spec.parse(NOISY), **SMALL)
    job = HuntProcess(plan, rewards.load(recording), lambda run, summary: (run, summary))
    job.wait(180)
    assert job.error is None
    run, summary = job.kept
    assert (summary.verdict, summary.findings[0].terms) == ("exploit", ["noise"])
    assert {it.policy for it in summary.behaviours} == {"recorded", *run.episodes["policy"]}


def test_an_environment_from_make_keeps_its_arguments_and_a_wrapped_one_is_refused():
    result = rewards.hunt(gymnasium.make("Well-v0", max_episode_steps=4), Spec.parse(NOISY), **SMALL)
    assert result.best_paid.pay == 12
    with pytest.raises(RewardError, match=r"gymnasium\.register"):
        rewards.hunt(gymnasium.wrappers.ClipReward(gymnasium.make("Well-v0"), 0, 1))
