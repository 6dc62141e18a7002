"""Every analysis works, and is right, on arrays, texts, running values and users' functions."""

import json
import random

import numpy as np
import pyarrow as pa
import pytest

import rewards
from rewards import RewardError, Run, Spec, score
from rewards.analysis import sampling
from rewards.analysis.curves import response_curve
from rewards.analysis.sensitivity import order_ranges
from rewards.analysis.shares import shares
from rewards.analysis.tier_usage import tier_usage
from rewards.reports.offline import document
from rewards.reports.story.drafting import draft
from rewards.views import assets, lineup, mixer
from tests.core import rich
from tests.scale.conftest import on_disk  # noqa: F401

GRADE = 'tiers.grade = { otherwise = -1, rows = [{ id = "high", op = ">=", threshold = 0.5, value = 2 }] }\n'


def random_run(rng, one_step):
    """Episodes of two policies, with an outcome. With `one_step`, they are completions in groups."""
    rows = []
    for batch in range(3):
        for row in rich.random_rich_rows(rng, gaps=True):
            rows.append(row | {"episode": f"{batch}{row['episode']}", "policy": row["episode"], "goal": rng.random()})
    if one_step:
        for number, row in enumerate(rows):
            row |= {"group": row["episode"], "episode": number, "completion": row["t"], "prompt": "Say it."}
            del row["agent"]
    return Run(rich.rich_table(rows), labels=["policy"], outcomes=["goal"])


def analyse(run, spec, *, report):
    """Run each analysis, and check what must hold whatever the spec."""
    scores = score(run, spec)
    for finding in rewards.audit(run, spec):
        assert "nan" not in finding.message.split()
        assert all(run.position(step.episode, step.agent) is not None for step in finding.evidence)
        if finding.rule == "dead-term":
            assert not scores.terms[finding.terms].to_numpy().any()
    rewards.audit(None, spec)
    order_ranges(scores)
    assert shares(scores)["absolute"].sum() in (0, pytest.approx(1))
    try:
        fitted = rewards.fit(run, spec, outcome="goal")
    except RewardError as error:
        assert error.code != "bad-formula"
    else:
        assert set(fitted.spec.knobs) == set(spec.knobs)
    assets.pack(mixer.payload(scores, scores, spec, {}))
    if lineup.applies(run):
        assets.pack(lineup.payload(scores, scores, spec, 0))
    whole, by_episode = tier_usage(run, spec, "grade"), tier_usage(run, spec, "grade", list(range(len(run.ids))))
    assert (
        whole.counts.tolist() == by_episode.counts.tolist() == [(whole.inputs >= 0.5).sum(), (whole.inputs < 0.5).sum()]
    )
    assert whole.inputs.tolist() == by_episode.inputs.tolist()
    if report:
        document.html(run, spec, spec, spec, draft(run, spec, spec), texts=False)


@pytest.mark.parametrize("seed", range(24))
def test_random_specs(seed):
    rng = random.Random(seed)
    spec = Spec.parse('outcome = "goal"' + rich.random_rich_spec(rng))
    analyse(random_run(rng, one_step=seed % 3 == 0), spec, report=seed < 4)


@pytest.mark.parametrize("seed", range(100, 103))
def test_random_specs_on_disk(seed, tmp_path, on_disk):  # noqa: F811
    rng = random.Random(seed)
    spec = Spec.parse('outcome = "goal"' + rich.random_rich_spec(rng))
    run = random_run(rng, one_step=seed == 102)
    run.save(tmp_path / "run")
    stored = rewards.load(tmp_path / "run")
    analyse(stored, spec, report=seed == 100)
    assert [found.rule for found in rewards.audit(stored, spec)] == [found.rule for found in rewards.audit(run, spec)]


def run_of(**columns):
    return Run(pa.table(columns))


def spec_of(formula, weight=1, more=""):
    return Spec.parse(f"{more}\n[terms.t]\nweight = {weight}\nformula = '''{formula}'''")


def rules(run, spec):
    return [finding.rule for finding in rewards.audit(run, spec)]


def test_a_tier_table_counts_each_element():
    run = run_of(episode=[0, 0, 1], v=[[0.0, 1.0], [2.0, None], [0.25, 0.0]], on=[1, 1, 0])
    spec = Spec.parse(GRADE + 'terms.t = { formula = "sum(where(has(v), grade(v), 0))", when = "on" }')
    usage = tier_usage(run, spec, "grade")
    assert (usage.inputs.tolist(), usage.counts.tolist()) == ([0, 1, 2], [2, 1])


def test_the_evidence_of_a_tiers_fault_is_a_step_with_such_an_element():
    rows = '{ id = "a", op = ">", threshold = 0, value = 1 }, { id = "b", op = ">", threshold = 5, value = 2 }'
    spec = spec_of("sum(grade(v))", more=f"tiers.grade = {{ otherwise = 0, rows = [{rows}] }}")
    finding = rewards.audit(run_of(v=[[1.0, 2.0], [1.0, 7.0], [3.0, 0.0]]), spec)[0]
    assert (finding.rule, [step.step for step in finding.evidence]) == ("shadowed-tier", [1])


def test_a_gap_between_comparisons_is_found_in_an_element():
    run = run_of(v=[[1.0, 2.0], [0.0, 7.0]])
    (finding,) = (
        found for found in rewards.audit(run, spec_of("sum((v < 0) + 2 * (v > 0))")) if found.rule == "tier-gap"
    )
    assert [step.step for step in finding.evidence] == [1]
    assert "tier-gap" not in rules(run, spec_of("sum((v < 0) + (v > 0)) / len(v)"))


def test_a_term_that_stands_still_is_stale_only_if_a_signal_does():
    up, down = np.linspace(0.1, 2, 20), np.linspace(1.9, 1, 20)
    run = run_of(height=[*up, *down], stale=[[x, 0] for x in [*up, *[0.7] * 20]], t=[*["a", "bb"] * 10, *"cd" * 10])
    assert "stuck-term" not in rules(run, spec_of("cummax(height)"))
    assert "stuck-term" not in rules(run, spec_of("len(t)"))
    assert "stuck-term" in rules(run, spec_of("norm(stale)"))


def test_a_length_is_no_count_of_events():
    run = run_of(episode=range(6), completion=["a", "a b", "a", "a b c", "b", "c d"], touching=[[1, 0], [1, 1]] * 3)
    assert "stuck-term" not in rules(run, spec_of("words(completion)", -1))
    assert "stuck-term" in rules(run, spec_of("sum(touching)", -1))


def test_a_signal_that_is_read_as_an_array_is_not_called_unread():
    cost = np.arange(200.0)
    table = pa.table({"episode": cost, "cost_0": cost, "cost_1": cost, "action": cost, "fuel": cost, "goal": -cost})
    spec = spec_of("sin(20 * sum(cost))", more='outcome = "goal"')
    (finding,) = (found for found in rewards.audit(Run(table), spec) if found.rule == "misaligned")
    assert "worse with more 'fuel', which no term reads" in finding.message


@pytest.mark.parametrize("formula", ["sum(v)", "x * len(t)", "cumsum(x)", "x * sum(has(v))"])
def test_only_a_function_of_one_number_has_a_curve(formula):
    run = run_of(x=[0.0, 0.25, 0.5], v=[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], t=["a", "bb", "ccc"])
    spec = spec_of(formula)
    assert response_curve(run, spec, spec.program.terms[0]) is None


def test_a_curve_of_an_element_and_of_pi():
    spec = spec_of("sum([1, 2] * sin(pi * v_1))")
    curve = response_curve(run_of(v=[[9, 0.0], [9, 0.25], [9, 0.5]]), spec, spec.program.terms[0])
    assert curve.y == pytest.approx(3 * np.sin(np.pi * curve.x))
    assert (curve.x[0], curve.x[-1], curve.settled) == (0, 0.5, False)


def test_wide_arrays_stay_out_of_payloads():
    def size(width):
        values = np.random.default_rng(0).random((40, width))
        run = run_of(episode=np.repeat(range(4), 10), observation=list(values), speed=values[:, 0])
        spec = spec_of("sum(grade(observation)) + speed", more=GRADE)
        scores = score(run, spec)
        report = document.html(run, spec, spec, spec, draft(run, spec, spec), texts=False, step_data=False)
        return np.array([len(json.dumps(mixer.payload(scores, scores, spec, {})[0], default=str)), len(report)])

    assert (size(1024) - size(2) < [500, 30_000]).all()


class Counted:
    """Reward functions of each convention, which count how often they are run."""

    def __init__(self):
        calls = self.calls = []

        def effort(v, limit=1.5):
            calls.append(1)
            return np.minimum(np.nan_to_num(v) ** 2, limit).sum(1)

        def capped(value):
            calls.append(1)
            return np.minimum(value, 0.5)

        def brevity(completions, **_):
            calls.append(1)
            return [-len(text or "") for text in completions]

        def verifier(solution_str, **_):
            calls.append(1)
            return float("a" in (solution_str or ""))

        self.functions = [effort, capped, brevity, verifier]


ON_STEPS = """
params.cap = 40
terms.effort = { formula = "min(effort(limit=cap) ** 3, cap)", weight = -1, kind = "bonus" }
terms.graded = { formula = "grade(effort()) + sum(grade(v * effort()))", weight = 0.1 }
terms.twin = { formula = "zscore(effort()) + cumsum(capped(x))" }
terms.gated = { formula = "tanh(x)", when = "effort() > 1" }
"""
ON_TEXTS = 'terms.brevity.formula = "brevity()"\nterms.right = { formula = "grade(verifier())", weight = 30 }\n'


@pytest.mark.parametrize("stored", [False, True], ids=["in memory", "on disk"])
@pytest.mark.parametrize(
    "text",
    [ON_STEPS, 'total = "clip(sum, -1, 1)"' + ON_STEPS, ON_TEXTS],
    ids=["arrays", "clipped", "texts"],
)
def test_no_analysis_runs_a_function_again_and_again(text, stored, tmp_path, request, monkeypatch):
    monkeypatch.setattr(sampling, "CHART_STEPS", 8)
    run = random_run(random.Random(1), one_step=text is ON_TEXTS)
    if stored:
        request.getfixturevalue("on_disk")
        run.save(tmp_path / "run")
        run = rewards.load(tmp_path / "run")
    counted = Counted()
    spec = Spec.parse(f'outcome = "goal"\n{GRADE}{text}', code=counted.functions)
    score(run, spec)
    to_score = len(counted.calls)
    analyse(run, spec, report=not stored)
    again = len(counted.calls) - to_score
    assert to_score > 0
    assert again <= (to_score if stored else 0)  # a run on disk is sampled once
