"""A run of iterations in the commands, the views and the report."""

import numpy as np
import pandas as pd
import pytest

from rewards import Spec, audit, load, score
from rewards.reports.offline import summary
from rewards.reports.story import findings
from rewards.reports.story.drafting import draft
from rewards.views import mixer
from tests.io.curves.helpers import FILES, beside, returns

WANDB = FILES / "wandb"  # forward is 1 + i² and control -0.5 i, for i to 5. In evaluation forward is 10 higher


def test_score_prints_a_row_an_iteration_and_the_evaluation_apart(cli, scored):
    result = scored(WANDB, "--set", "control=0")
    assert (result["rows"], result["axis"]) == ("iterations", "Global step")
    assert [row["return"] for row in result["episodes"]] == [1, 2, 5, 10, 17, 26]
    (curve,) = result["curves"]
    assert curve == {"run": None, "split": "evaluation", "at": [150, 350], "return": [12, 20], "logged": [11.5, 18.5]}
    lines = [line.split() for line in cli("score", WANDB)[1].splitlines()]
    assert (lines[0][:3], lines[-1]) == (["global", "step", "return"], ["350", "18.5000", "18.5000"])


def test_the_audit_runs_only_rules_that_need_no_episodes():
    big = 1000.0 * np.arange(1, 41)
    log = pd.DataFrame({"reward/big": big, "reward/twin": big / 1e4, "reward/never": 0.0})
    run = load(log.assign(mean_reward=log.sum(axis=1), iteration=range(40)), {"terms": "big,twin,never"})
    assert [(finding.rule, finding.terms) for finding in audit(run)] == [("dead-term", ["never"])]
    wrong = Spec.parse('terms.cost = { formula = "abs(big)", kind = "penalty", weight = 1 }')
    assert [finding.rule for finding in audit(run, wrong)] == ["wrong-sign"]


def test_the_report_tells_of_the_last_iteration_and_ranks_nothing():
    run = load(FILES / "mlruns")
    story = draft(run, run.spec, run.spec)
    found = findings.of(run, run.spec)
    tiles = {tile.label: tile.value for tile in summary.tiles(run, run.spec, None, story, found)}
    assert tiles["Reward at the end"] == "9.50"  # the mean of 8.5 and 10.5
    assert "Paid most" not in tiles
    assert [scene.view for scene in story.scenes] == ["parts", "ranking"]


def test_a_stored_run_keeps_its_axis_and_evaluation(tmp_path):
    load(WANDB).save(tmp_path / "run")
    run = load(tmp_path / "run")
    assert (run.training.axis, beside(run, control=0)) == ("Global step", {("", "evaluation"): {150: 12, 350: 20}})
    both = load([tmp_path / "run", WANDB])
    assert len(both.lines) == 2
    assert {name for name, _ in beside(both)} == set(both.lines)


@pytest.mark.parametrize(("evaluated", "expected"), [([5, 5, 5], [2, 2, 2]), ([9, 9, 9], [9, 9, 9])])
def test_evaluation_is_weighted_again_only_if_its_parts_give_its_total(evaluated, expected):
    log = {"iteration": [0, 1, 2], "reward/a": [1, 2, 4], "reward/b": [3, 1, 1], "mean_reward": [4, 3, 5]}
    run = load(pd.DataFrame(log | {"eval/reward/a": 2, "eval/reward/b": 3, "eval/mean_reward": evaluated}))
    assert returns(run, b=0) == {"0": 1, "1": 2, "2": 4}
    assert list(beside(run, b=0)["", "evaluation"].values()) == expected


def test_long_lines_are_thinned_evenly_and_keep_their_ends(monkeypatch):
    monkeypatch.setattr(mixer, "MAX_EPISODES", 6)
    run = load(pd.DataFrame({"run": ["a"] * 9 + ["b"] * 9, "iteration": [*range(9)] * 2, "mean_reward": range(18)}))
    data, bulk = mixer.payload(score(run), score(run), run.spec, {})
    assert bulk["training"]["at"].tolist() == [0, 4, 8] * 2
    assert [(line["run"], line["start"], line["stop"]) for line in bulk["training"]["lines"]] == [
        ("a", 0, 3),
        ("b", 3, 6),
    ]
    assert data["caveats"] == ["The lines go through 6 of 18 iterations."]
