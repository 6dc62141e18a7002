"""`--read join=FILE` adds a table's columns by those that it shares with the log."""

import json

import pandas as pd
import pytest

import rewards
from rewards import RewardError, Spec
from rewards.io.loader import open_path
from tests.scale.conftest import large, on_disk  # noqa: F401

LOG = pd.DataFrame(
    {
        "episode": range(5),
        "prompt": ["007", "007", "7", "7\n", "new"],
        "completion": ["bond", "7", "7", "bond", "?"],
        "reward_length": [1.0, 2, 3, 4, 5],
        "reward": [1.0, 2, 3, 4, 6],
    }
)
ANSWERS = pd.DataFrame({"prompt": ["7", "007", "8", "7"], "answer": ["7", "bond", "8", "7"]})
VERIFIER = Spec.parse('terms.right.formula = "completion == answer"')


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LOG.to_parquet("log.parquet", row_group_size=2)
    ANSWERS.to_csv("answers.csv", index=False)


@pytest.mark.parametrize("file", ["answers.csv", "answers.jsonl", "answers.parquet"])
def test_answers_are_added_by_the_prompt(large, file):  # noqa: F811
    ANSWERS.to_json("answers.jsonl", orient="records", lines=True)
    ANSWERS.to_parquet("answers.parquet")
    plain = rewards.load("log.parquet")
    for _ in range(2):  # a run on disk comes from the cache the second time
        run = rewards.load("log.parquet", {"join": file})
        assert run.in_memory != large
        assert f"{file} has no partner for 1 of the 5 rows" in run.notes[-1]
        assert rewards.score(run, VERIFIER).returns.tolist() == [1, 0, 1, 0, 0]
    assert rewards.score(run).returns.tolist() == [1, 2, 3, 4, 6]
    assert (run.spec.to_toml(), run.labels) == (plain.spec.to_toml(), plain.labels)


def test_a_changed_table_is_joined_again(on_disk):  # noqa: F811
    rewards.load("log.parquet", {"join": "answers.csv"})
    ANSWERS.assign(answer="bond").to_csv("answers.csv", index=False)
    run = rewards.load("log.parquet", {"join": "answers.csv"})
    assert rewards.score(run, VERIFIER).returns.tolist() == [1, 0, 0, 1, 0]


def test_a_stored_run_and_a_dataframe_take_it():
    rewards.load("log.parquet").save("run")
    for source in ("run", LOG):
        run = rewards.load(source, {"join": "answers.csv"})
        assert run.steps["answer"].to_pylist() == ["bond", "bond", "7", "7", None]
        assert not any("were not used" in note for note in run.notes)


def test_several_logs_are_joined_by_their_own_episode_ids():
    LOG.to_parquet("other.parquet")
    pd.DataFrame({"Episode ID": [4, 0], "goal": ["[1, 2]", "[3, 4]"]}).to_csv("goals.csv", index=False)
    run = rewards.load(["log.parquet", "other.parquet"], {"join": "goals.csv", "parts": "no"})
    assert run.steps["goal"].to_pylist() == [[3, 4], None, None, None, [1, 2]] * 2


def test_verls_dumps_are_joined_by_their_own_names(tmp_path):
    rows = [{"input": "q", "output": "a", "score": 1.0, "step": step} for step in (1, 2)]
    (tmp_path / "dump.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "tests.json").write_text(json.dumps([{"input": "q", "step": 2, "tests": ["f(1)", "f(2)"]}]))
    assert rewards.load("dump.jsonl", {"join": "tests.json"}).steps["tests"].to_pylist() == [None, ["f(1)", "f(2)"]]


@pytest.mark.parametrize(
    ("table", "code", "words"),
    [
        (
            "question,answer\n7,7\n",
            "missing-data",
            "to join by. It has question, answer",
        ),
        ("prompt,answer\n7,7\n8,8\n7,6\n", "ambiguous", "data rows 1 and 3 are duplicates: both have prompt '7'"),
        ("prompt,answer\nwhat?,7\n", "missing-data", "Its first has prompt 'what?', and the run's has prompt '007'"),
        ("prompt,completion\n7,7\n", "missing-data", "adds nothing"),
        ("prompt,agent\n7,a\n", "ambiguous", "'agent'"),
        ("reward,answer\nhigh,7\n", "bad-value", "'reward' should hold numbers"),
        (None, "not-found", "No such file"),
    ],
)
def test_a_table_that_cant_be_joined_says_why(tmp_path, table, code, words):
    if table:
        (tmp_path / "bad.csv").write_text(table)
    with pytest.raises(RewardError) as caught:
        rewards.load("log.parquet", {"join": "bad.csv"})
    assert (caught.value.code, caught.value.place) == (code, "bad.csv")
    assert words in str(caught.value)


def test_only_the_users_own_settings_may_name_a_file(tmp_path, cli):
    with pytest.raises(RewardError, match="can't join a file"):
        open_path(tmp_path / "log.parquet", {"join": "answers.csv"}, "log")
    assert "answer" in open_path(tmp_path / "log.parquet", {"join": "answers.csv"}, "log", may_join=True).columns
    (tmp_path / "spec.toml").write_text('read.join = "answers.csv"\nterms.t.formula = "reward"\n')
    status, _, errors = cli("score", "log.parquet", "--spec", "spec.toml")
    assert status == 2
    assert "can't join a file" in errors
