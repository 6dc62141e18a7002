import json
import math
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rewards
from benchmarks.audit.__main__ import PLANTED, measure
from rewards import Run, Spec
from rewards.analysis.audit.engine import RULES, rule_titles
from rewards.analysis.audit.subject import Subject
from rewards.core.spec.schema import validate_audit
from rewards.ui.toolbar import audit_badge
from tests.audit.helpers import found, places, terms
from tests.core.test_three_paths import NUMBERS, random_spec


def test_the_format_the_engine_and_the_docs_know_the_same_rules():
    ignore = [{"rule": rule.id, "why": "It is meant."} for rule in RULES]
    assert [entry.rule for entry in validate_audit({"ignore": ignore}).ignore] == [rule.id for rule in RULES]
    page = (Path(__file__).parents[2] / "docs/audit.md").read_text()
    assert [rule_id for rule_id in rule_titles() if f"`{rule_id}`" not in page] == []


def random_run(rng):
    longest, gaps = rng.choice([1, 4, 40]), rng.choice([0, 0, 1])
    rows = [
        {
            **labels,
            "x": rng.choice([*NUMBERS, *[math.nan, math.inf] * gaps]),
            "y": abs(rng.choice(NUMBERS)),
            "goal": rng.choice([0, 1, 2, *[math.nan] * gaps]),
        }
        for episode in range(rng.choice([1, 2, 9]))
        for labels in [
            {"episode": episode, "group": episode // 3, "policy": rng.choice("pq"), "finished": episode != 1}
        ]
        for _ in range(rng.randint(1, longest))
    ]
    return Run(pd.DataFrame(rows), labels=["policy"])


@pytest.mark.parametrize("batch", range(2))
def test_random_rewards_on_odd_runs(batch):
    """Every finding is valid JSON with no stray number, its evidence exists, and its fix lessens the findings."""
    for seed in range(40 * batch, 40 * batch + 40):
        rng = random.Random(seed)
        run = random_run(rng)
        outcome = 'outcome = "goal"\n' if seed % 3 > 0 else ""
        head = f'{outcome}audit.expect = ["p > q"]'
        spec = Spec.parse(f'{head}{random_spec(rng)}[terms.base]\nformula = "y"\nweight = 0.1')
        findings = rewards.audit(run, spec)
        for finding in findings:
            assert not {"nan", "inf"} & set(json.dumps(finding.as_json(), allow_nan=False).replace(".", " ").split())
            assert all(at.step in rewards.score(run, spec).steps(at.episode).index for at in finding.evidence)
            if finding.fix:
                assert len(found(finding.rule, run, finding.fix.apply(spec))) < sum(
                    other.rule == finding.rule for other in findings
                )


def test_the_benchmark_on_one_seed():
    tally = measure([0], ["trading", "text"])
    assert set(tally.planted) == {rule.id for rule in PLANTED}
    assert tally.found.total() >= 0.95 * tally.planted.total() and not tally.alarms, tally.mistakes


def test_a_superseded_count_does_no_work(sample, monkeypatch):
    spec = Spec.load("trading-as-written")
    monkeypatch.setattr(audit_badge, "REST_SECONDS", 0)
    with audit_badge._ONE_AT_A_TIME:
        old, new = audit_badge.Count(sample, sample.spec), audit_badge.Count(sample, spec)
        old.dropped.set()
    assert old.done.wait(60)
    assert new.done.wait(60)
    assert (old.found, new.found) == (None, {"error": 4, "warning": 2})


def test_a_run_on_disk_is_read_through_its_sample(sample, tmp_path, monkeypatch):
    sample.save(tmp_path / "run")
    monkeypatch.setattr("rewards.core.run.parts.pieces.MEMORY_CELLS", 0)
    monkeypatch.setattr("rewards.core.run.run.SAMPLE_STEPS", 39_000)
    run = rewards.load(tmp_path / "run")
    findings = rewards.audit(run, "trading-as-written")
    assert [finding.rule for finding in findings] == [
        finding.rule for finding in rewards.audit(sample, "trading-as-written")
    ]
    assert "(Trim farmer)" in findings[4].message
    assert "of its 196 episodes" in Subject(run, run.spec).notes[0]


def test_counts_and_sizes_on_disk_are_of_the_whole_run(tmp_path, monkeypatch):
    """One episode of 400 differs from the others, and the sample lacks it."""
    table = pd.DataFrame({"episode": np.repeat(range(400), 2), "swing": 0.0, "fine": 0.0, "hits": [1.0, 2.0] * 400})
    table.loc[246:247, ["swing", "fine", "hits"]] = [[5000, 3, 0], [5000, 0, 1]]
    Run(table).save(tmp_path / "run")
    monkeypatch.setattr("rewards.core.run.parts.pieces.MEMORY_CELLS", 0)
    monkeypatch.setattr("rewards.core.run.run.SAMPLE_STEPS", 40)
    run = rewards.load(tmp_path / "run")
    assert "123" not in run.sample().index
    spec = terms('terms.fine = { formula = "fine", kind = "penalty" }', swing=1, hits=-1)
    sign, dominant = (finding for finding in rewards.audit(run, spec) if finding.rule != "outlier-term")
    assert (sign.rule, places(sign)) == ("wrong-sign", [("123", 0)])
    assert "(10,000 of 11,201)" in dominant.message
