"""What a notebook shows, and the functions that stand for commands."""

import json
import re
from html import unescape

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rewards
from rewards import RewardError, Run, Spec, score

MARKUP = "<img src=x onerror=alert(1)>"
SPEC = Spec.parse("""
outcome = "distance"
terms.pace = { formula = "speed", weight = 2, bucket = "motion" }
terms.fuel = { formula = "burn", weight = -1 }
""")
LOG = {"episode": [0, 0, 1], "reward_speed": [1, 2, 4], "reward_ctrl": [-1, 0, -3], "reward": [0, 2, 1]}


@pytest.fixture
def run():
    """Returns: a = 2 × 3 − 2 = 4, b = 2 × 5 − 0.5 = 9.5, c = 2 × 1 − 1 = 1."""
    steps = {
        "episode": ["a", "a", "b", "c"],
        "policy": ["slow", "slow", MARKUP, "slow"],
        "speed": [1.0, 2.0, 5.0, 1.0],
        "burn": [1.0, 1.0, 0.5, 1.0],
        "distance": [1.0, 3.0, 2.0, 1.0],
    }
    return Run(pd.DataFrame(steps), SPEC, labels=["policy"], outcomes=["distance"], name=MARKUP)


def rows(shown):
    found = re.findall(r"<tr>(.*?)</tr>", shown._repr_html_())
    return [[unescape(cell) for cell in re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row)] for row in found]


def test_scores_show_each_policys_means_best_first(run):
    assert rows(score(run)) == [
        ["mean of policy", "return", "distance", "motion", "fuel"],
        [MARKUP, "9.50", "2", "10", "−0.50"],
        ["slow", "2.50", "2", "4", "−1.50"],
    ]


def test_a_spec_shows_its_weights_as_they_stand():
    assert rows(SPEC.set({"pace": 0.125}).mute(["fuel"]))[1:] == [
        ["pace", "motion", "0.125", "speed"],
        ["fuel", "fuel (muted)", "−1", "burn"],
    ]


def test_findings_are_a_list_that_shows_each_fix():
    found = rewards.audit(None, Spec.parse('terms.crash = { formula = "crashes > 0", kind = "penalty", weight = 2 }'))
    (_, (severity, rule, _, fix)) = rows(found)
    assert (severity, rule, fix) == ("error", "wrong-sign", "crash = −2")
    assert found == [found[0]]


def test_users_texts_stay_text(run):
    compared = rewards.compare(run, {MARKUP: SPEC, "other": SPEC.set({"pace": 0})})
    for shown in run, score(run), compared:
        assert "<img" not in shown._repr_html_()
        assert "&lt;img" in shown._repr_html_()
    assert "<img" not in json.dumps(json.loads(score(run).plot("returns").to_json()))


def test_a_fit_shows_the_knobs_that_moved(run):
    found = rewards.fit(run, prefer=[("a", "c"), ("c", "b")])
    assert [row[0] for row in rows(found)[1:]] == list(found.changes)


@pytest.mark.parametrize("name", ["grid", "text", "robot"])
def test_every_kind_of_sample_has_tables_figures_and_a_replay(name):
    run = rewards.load(name)
    scores = score(run)
    assert all(len(rows(shown)) > 1 for shown in (run, run.spec, scores))
    assert scores.plot().data[0].x[-1] == pytest.approx(scores.returns[run.ranked].mean())
    desk = rewards.desk(run)
    desk._outbox = [{"number": 1, "type": "view", "params": {"tab": ["replay"]}}]
    assert json.loads(desk._shown)["component"] == {"grid": "arena", "text": "lineup", "robot": "player"}[name]


def test_alignment_is_kendalls_tau(run):
    assert score(run).alignment == pytest.approx(1 / 3)  # a and b are the wrong way round; c is last on both sides
    assert score(run, SPEC.with_choice("outcome", None)).alignment is None


def test_figures_hold_the_scores(run):
    scores = score(run)
    assert scores.plot("waterfall", "a").data[0].x == (6, 6, -2, 4)  # motion, its term, fuel, the return
    assert [list(trace.y) for trace in scores.plot("steps", "a").data] == [[2, 4], [-1, -1], [1, 3]]
    assert [list(trace.y) for trace in scores.plot("returns").data] == [[4, 1], [9.5]]
    with pytest.raises(RewardError, match="no episode 'z'"):
        scores.plot("waterfall", "z")


def test_the_widget_applies_each_action_once_and_keeps_the_reward_after_a_bad_one(run):
    desk = rewards.desk(run)
    first = {"number": 1, "type": "set", "knobs": {"pace": 3}}
    desk._outbox = [first]
    assert desk.scores.returns.tolist() == [7, 14.5, 2]
    desk.spec = desk.spec.set({"pace": 1})
    desk._outbox = [first, {"number": 2, "type": "set", "knobs": {"nope": 1}}]
    shown = json.loads(desk._shown)
    assert (desk.spec.knobs["pace"], shown["applied"]) == (1, 2)
    assert "'nope'" in shown["problem"]
    with pytest.raises(RewardError, match="height"):
        desk.spec = Spec.parse('terms.up.formula = "height"')
    desk._outbox = [{"number": 3, "type": "reset"}]
    assert desk.spec == run.spec


def test_a_report_tells_of_step_data_and_replaces_nothing_unasked(run, tmp_path, caplog):
    path = rewards.report(run, SPEC.set({"pace": 7}), tmp_path / "r.html", compare={"before": SPEC})
    assert "weight = 7" in path.read_text()
    assert "step_data=False" in caplog.text
    with pytest.raises(RewardError, match="overwrite=True"):
        rewards.report(run, output=path)
    with pytest.raises(RewardError, match="output="):
        rewards.report(run, "other.html")


def test_an_export_says_when_it_was_not_checked(caplog):
    exec(rewards.export(None, SPEC), exported := {})
    assert exported["reward"]({"speed": 2.0, "burn": 1.0}) == 3
    assert "Not checked" in caplog.text


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_other_libraries_tables_open_as_a_dataframe_does(make):
    assert score(rewards.load(make(LOG))).terms.to_dict("list") == {"reward_speed": [3, 4], "reward_ctrl": [-1, -3]}


@pytest.mark.model
def test_a_hugging_face_dataset_opens_with_its_filter_and_one_with_splits_asks():
    import datasets

    dataset = datasets.Dataset.from_dict(LOG)
    assert score(rewards.load(dataset.select([0, 1]))).returns.tolist() == [2]
    with pytest.raises(RewardError, match="splits: train, test"):
        rewards.load(datasets.DatasetDict(train=dataset, test=dataset))


@pytest.mark.parametrize(("source", "hint"), [(pl.LazyFrame(LOG), "collect"), (LOG, "DataFrame"), (3, "'int'")])
def test_what_is_no_table_is_refused_with_a_way_on(source, hint):
    with pytest.raises(RewardError, match=hint):
        rewards.load(source)
