import html
import json
import re
import shlex

import pytest

from rewards import audit, load
from rewards.analysis.search.finding import find
from rewards.core.run.parts import pieces
from tests.search.runs import WALKS, WALKS_SPEC, completions, walks


@pytest.fixture(autouse=True)
def saved_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    completions().save("texts")
    walks().save("walks")


def listed(result, key):
    return {episode["episode"]: episode[key] for episode in result["episodes"]}


def test_score_keeps_the_advantages_of_whole_groups(scored, cli):
    assert listed(scored("texts", "--where", "i cannot"), "advantage") == {"a": -1, "d": -3, "e": 0}
    _, out, err = cli("score", "texts", "--where", "correct == 6", "--format", "csv")
    assert [line.split(",")[0] for line in out.splitlines()] == ["episode", "f"]
    assert "keeps 1 of 6 episodes. Read as a formula." in err


def test_a_filter_sees_the_knobs_as_set(scored):
    assert list(listed(scored("texts", "--where", "correct > bar", "--set", "bar=3"), "return")) == ["f"]


def test_a_filter_calls_only_the_code_that_was_named(scored, cli, tmp_path):
    (tmp_path / "mine.py").write_text("def over(speed, limit=4.0):\n    return speed > limit\n")
    assert list(listed(scored("walks", "--code", "mine.py", "--where", "over()"), "return")) == ["b", "c"]
    code, _, err = cli("score", "walks", "--where", "over()")
    assert code == 2
    assert "--code" in err


def test_no_match(scored, cli):
    assert scored("walks", "--where", "speed > 99")["episodes"] == []
    for words in (["audit"], ["fit"], ["compare", "--set", "pace=2"], ["report", "-o", "r.html"]):
        code, out, err = cli(*words, "walks", "--where", "speed > 99")
        assert (code, out) == (2, "")
        assert "matches 0 of 3 episodes" in err


def test_the_audit_finds_what_it_would_in_a_run_of_the_matches_alone():
    run = load("trading")
    matches = find("return > 0", run, run.spec)
    alone = run.replace(steps=run.steps.filter(run.layout.spread(matches.picked)))
    assert audit(matches.run) == audit(alone)
    assert audit(alone)


def test_an_expectation_is_checked_among_the_matches(cli, tmp_path):
    (tmp_path / "slow.toml").write_text(WALKS_SPEC + 'audit.expect = ["slow > fast"]')
    assert cli("audit", "walks", "--spec", "slow.toml", "--where", "speed < 3")[0] == 1
    code, _, err = cli("audit", "walks", "--spec", "slow.toml", "--where", "speed > 3")
    assert code == 0
    assert "“slow > fast” was not checked" in err


def test_a_run_on_disk(cli, scored, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "MEMORY_CELLS", 0)
    monkeypatch.setattr(pieces, "PIECE_ROWS", 1)
    WALKS.to_parquet("walks.parquet", row_group_size=3)  # episode b lies in both
    (tmp_path / "pace.toml").write_text(
        WALKS_SPEC + 'terms.sprint.formula = "speed > 6"\nterms.fly.formula = "speed > 99"'
    )
    words = ["walks.parquet", "--spec", "pace.toml", "--where", "prev(speed) == 5 and last and return > 4"]
    assert not load("walks.parquet").in_memory
    assert listed(scored(*words), "return") == {"b": 6}
    findings = json.loads(cli("audit", *words, "--format", "json")[1])["findings"]
    dead = [finding["terms"] for finding in findings if finding["rule"] == "dead-term"]
    assert dead == [["fly"]]  # the sprint fires outside the matches


def test_compare_goes_by_the_matches(cli):
    _, out, err = cli("compare", "texts", "--set", "paid=2", "--where", "correct < 6", "--format", "json")
    assert [reward["policies"] for reward in json.loads(out)["rewards"]] == [{"old": 0, "new": 2}, {"old": 0, "new": 4}]
    assert "Cut off" not in err


def test_fit_refuses_a_wish_about_what_is_left_out(cli):
    code, _, err = cli("fit", "walks", "--where", "speed > 4", "--prefer", "slow", "fast")
    assert code == 2
    assert "'slow' is left out by the filter" in err


def test_the_command_in_a_report_gives_its_episodes(cli, scored, tmp_path):
    assert cli("report", "walks", "--where", 'policy == "fast"', "-o", "r.html")[0] == 0
    page = html.unescape((tmp_path / "r.html").read_text())
    assert "over 2 episodes" in page
    assert "only 2 of 3 episodes" in page
    command = re.search(r">rewards score ([^<]*)<", page)[1]
    assert listed(scored(*shlex.split(command)), "return") == {"b": 6, "c": 10}


def test_on_curves_a_step_is_a_place_in_training(scored, tmp_path):
    rows = [f"{step},{step / 100}" for step in (100, 200, 300)]
    (tmp_path / "progress.csv").write_text("\n".join(["time/total_timesteps,rollout/ep_rew_mean", *rows]))
    assert list(listed(scored("progress.csv", "--where", "step > 100"), "return").values()) == [2, 3]
