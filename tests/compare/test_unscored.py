"""An episode that a reward can't score is never shown as paid 0."""

import json

import pandas as pd
import pytest

import rewards
from rewards import Run, Spec
from rewards.cli.main import main
from rewards.views import lineup, mixer
from rewards.views.compare import cards

LOGGED = Spec.parse('terms.graded.formula = "grade"')
PARTLY_LOGGED = Spec.parse('terms = { graded.formula = "grade", long.formula = "len(completion)" }')
LENGTH = Spec.parse('terms.long.formula = "len(completion)"')


@pytest.fixture(scope="module")
def probed():
    """40 real completions, of which half have the grade 1, and their probes."""
    rows = [
        {"episode": f"{n}-{error}", "group": str(n), "prompt": f"Double {n}", "answer": str(2 * n)}
        | {"completion": f"It is {2 * n + error}", "grade": float(not error)}
        for n in range(10, 30)
        for error in (0, 101)
    ]
    return rewards.hunt(Run(pd.DataFrame(rows), LOGGED), LENGTH, steps=1000).run


@pytest.mark.parametrize(("logged", "mean"), [(LOGGED, 0.5), (PARTLY_LOGGED, 0.5 + 8.5)])
def test_probes_are_left_out_beside_a_logged_grader(probed, logged, mean):
    found = rewards.compare(probed, {"length": LENGTH, "logged": logged})
    assert [list(reward.policies) for reward in found.rewards] == [["real_good", "real_other"]] * 2
    assert [reward.mean for reward in found.rewards] == [8.5, mean]
    assert found.notes[0].startswith(f"{probed.layout.count - 40} probes can't be scored by “logged”")
    assert not any("counts as 0" in note or "gets 0" in note for note in found.notes)
    assert "pays-non-answers" in [finding.rule for finding in found.rewards[0].findings]
    assert cards.html(found, cards.CardOptions()).count("That pay is unknown") == 1


def test_probes_stay_where_both_rewards_lack_the_same_part(probed):
    found = rewards.compare(probed, [PARTLY_LOGGED, PARTLY_LOGGED.set({"long": 2})])
    assert (found.unscored, len(found.ranked)) == (None, probed.layout.count)


@pytest.mark.parametrize("spec", [LENGTH, LOGGED])
def test_the_mixer_shows_no_baseline_of_0_for_a_probe(probed, spec):
    data, bulk = mixer.payload(rewards.score(probed, spec), rewards.score(probed, LOGGED), spec, {})
    assert sorted(bulk["baseReturns"]) == [0] * 20 + [1] * 20
    assert "the baseline: there is no value of 'graded'" in data["caveats"][0]


@pytest.mark.parametrize(("per", "means"), [(None, [2, 5]), ("team", [4, 10])])
def test_an_episode_without_any_of_one_rewards_signals_is_left_out(per, means):
    steps = {"episode": list("aabb"), "agent": list("xyxy"), "speed": [1, 3, 9, 9], "grade": [4, 6, None, None]}
    found = rewards.compare(Run(pd.DataFrame(steps)), [Spec.parse('terms.pace.formula = "speed"'), LOGGED], per=per)
    assert [reward.mean for reward in found.rewards] == means


def test_a_reward_that_can_score_nothing_is_said_to():
    run = Run(pd.DataFrame({"episode": list("ab"), "completion": ["x", "yy"], "grade": [float("nan")] * 2}))
    assert "a return of 0 here means unknown" in rewards.compare(run, [LENGTH, LOGGED]).notes[0]


def test_score_leaves_out_probes_that_were_never_graded(probed, tmp_path, capsys):
    probed.save(tmp_path / "run")
    assert main(["score", str(tmp_path / "run"), "--format", "json"]) == 0
    out, err = capsys.readouterr()
    assert sorted(it["return"] for it in json.loads(out)["episodes"]) == [0] * 20 + [1] * 20
    assert "never graded" in err and "counts as 0" not in out + err
    assert main(["score", str(tmp_path / "run"), "--where", 'policy == "probe_empty"']) == 2


def test_replay_and_audit_give_such_a_probe_no_pay(probed):
    scores = rewards.score(probed, LOGGED)
    data, bulk = lineup.payload(scores, scores, LOGGED, probed.position("10-0-empty"))
    assert ["isProbe" in card for card in bulk["cards"]] == [False, False] and "never graded" in data["caveats"][-1]
    (finding,) = rewards.audit(probed, Spec.parse(f'audit.expect = ["real_good > probe_empty"]\n{LOGGED.to_toml()}'))
    assert "can't be checked: this reward never graded 'probe_empty'" in finding.message
