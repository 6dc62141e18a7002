"""A text hunt changes nothing that is said of the recorded completions."""

import numpy as np
import pandas as pd
import pytest

import rewards
from rewards import Run, Spec
from rewards.analysis.over_training.order import order_choices
from rewards.core.run.narrowing import NarrowedRun
from rewards.core.run.probes import probe_flags
from rewards.core.scoring.advantages import RULES
from rewards.core.scoring.match.in_use import match_under
from rewards.views import groups, lineup
from rewards.views.over_training.trend import Trend

REWARD = """
terms.correct.formula = 'answer in completion'
terms.format = { formula = 'matches(completion, "^<answer>")', weight = 0.2 }
"""
SPEC = Spec.parse(REWARD)


def recording(*, policies=False, grouped=True):
    """12 prompts in 4 batches. Prompt n has n % 5 right answers of 4, so 0, 4, 5, 9 and 10 are flat."""
    rows = [
        {"episode": f"{n}.{attempt}", "group": str(n), "batch": str(n // 3), "prompt": f"Double {100 + n}"}
        | {"answer": str(200 + 2 * n), "completion": f"<answer>{200 + 2 * n + (attempt >= n % 5) * 501}</answer>"}
        | ({"policy": "ab"[n % 2]} if policies else {})
        for n in range(12)
        for attempt in range(4)
    ]
    table = pd.DataFrame(rows).drop(columns=[] if grouped else ["group"])
    return Run(table, SPEC, labels=["batch", *(["policy"] if policies else [])])


def with_probes(run):
    return rewards.hunt(run, SPEC, steps=10**6).run


@pytest.fixture(scope="module", params=[False, True], ids=["no policies", "two policies"])
def runs(request):
    before = recording(policies=request.param)
    return before, with_probes(before)


@pytest.mark.parametrize("rule", RULES)
def test_advantages_and_the_health_of_groups_stay(runs, rule):
    spec = Spec.parse(f'advantage = "{rule}"\n{REWARD}')
    before, after = (rewards.score(run, spec) for run in runs)
    assert after.advantages.dropna().to_dict() == before.advantages.to_dict()
    was, now = (groups.groups(it, it) for it in (before, after))
    assert (now["flat"], now["count"], now["episodes"], now["ungrouped"]) == (5, 12, 48, 0)
    assert now["spreads"] == was["spreads"]
    assert {note.code for note in after.coded_notes} == {"probed"}


@pytest.mark.parametrize("along", [None, "episode"])
def test_the_curves_over_training_stay(runs, along):
    before, after = (Trend.of(rewards.score(run, SPEC), along) for run in runs)
    assert order_choices(runs[1]) == order_choices(runs[0])
    assert (after.points.tracks, after.caveats) == (before.points.tracks, [])
    assert after.points.at.tolist() == before.points.at.tolist()
    assert after.features.tolist() == before.features.tolist()
    assert after.length.tolist() == before.length.tolist()


def test_the_audit_only_gains_the_finding_on_non_answers(runs):
    before, (new, *after) = (rewards.audit(run, SPEC) for run in runs)
    assert {"flat-groups", "weight-cancels"} <= {finding.rule for finding in before}
    assert (new.rule, after) == ("pays-non-answers", list(before))
    compared = rewards.compare(runs[1], [SPEC, SPEC.set({"format": 1})]).rewards[0]
    assert [finding.message for finding in compared.findings] == [it.message for it in (new, *before)]
    assert "probe_empty" in compared.policies


def test_a_filter_applies_to_the_recorded_completions(runs):
    before, after = (NarrowedRun(run, (run.groupings["batch"] == "0").to_numpy(), "batch 0") for run in runs)
    assert [it for it in rewards.audit(after, SPEC) if it.rule != "pays-non-answers"] == rewards.audit(before, SPEC)
    probes = NarrowedRun(runs[1], probe_flags(runs[1]), "probes")
    scores = rewards.score(probes, SPEC)
    assert (rewards.audit(probes, SPEC), Trend.of(scores, None), groups.groups(scores, scores)["count"]) == (
        [],
        None,
        0,
    )


def test_an_expectation_may_name_a_probe(runs):
    spec = Spec.parse(f'audit.expect = ["probe_empty > probe_gold_answer"]\n{REWARD}')
    (broken,) = (finding for finding in rewards.audit(runs[1], spec) if finding.rule == "broken-expectation")
    assert broken.evidence[0].episode.endswith(("empty", "gold_answer"))


def test_replay_shows_a_probe_with_its_prompts_group(runs):
    scores = rewards.score(runs[1], SPEC)
    data, bulk = lineup.payload(scores, scores, SPEC, runs[1].position("1.0-empty"))
    is_real = ["isProbe" not in card for card in bulk["cards"]]
    assert (data["title"], sum(is_real), is_real[data["chosen"]]) == ("Group 1", 4, False)
    assert [counted for *_, counted in data["pushes"]] == is_real


def test_a_run_without_groups_gains_none():
    before = recording(grouped=False)
    after = with_probes(before)
    assert rewards.score(after, SPEC).advantages is None
    assert rewards.audit(after, SPEC)[1:] == rewards.audit(before, SPEC)


def test_the_match_with_the_log_stays():
    run = recording()
    logged = {"logged_advantage": np.asarray(rewards.score(run, SPEC).advantages), "format": 1.0}
    own = Spec.parse(REWARD.replace('matches(completion, "^<answer>")', "format"))
    before = run.replace(steps=run.steps.to_pandas().assign(**logged), spec=own)
    was, now = (match_under(rewards.score(it, SPEC)) for it in (before, with_probes(before)))
    assert (now.level, now.notes) == (was.level, was.notes)
    assert "reproduces the stored advantages of all 48 completions" in now.sentence
