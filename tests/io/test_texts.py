"""A verifier gets a log's texts as they were written."""

import json

import pandas as pd
import pytest

import rewards
from rewards import Spec

COMPLETIONS = [" 42\n", "", "[1, 2]", '{"answer": 7}']
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "parquet": lambda frame, path: frame.to_parquet(path),
}


def column(run, name):
    return run.steps[name].to_pylist()


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize(
    ("prompt", "completion", "more"),
    [("prompt", "completion", {"episode": range(4), "reward": 0.5}), ("input", "output", {"score": 0.5})],
    ids=["step table", "verl"],
)
def test_texts_are_kept_to_the_letter(tmp_path, form, prompt, completion, more):
    answers = ["007", "1,000", "$5", "3"]
    frame = pd.DataFrame({prompt: "Say it.\n", completion: COMPLETIONS, "answer": answers, "gts": answers, **more})
    WRITERS[form](frame, tmp_path / "log")
    run = rewards.load(tmp_path / "log")
    assert column(run, "prompt") == ["Say it.\n"] * 4
    assert column(run, "answer") == column(run, "gts") == answers
    assert rewards.score(run, Spec.parse('terms.t.formula = "len(completion)"')).returns.tolist() == [4, 0, 6, 13]


def test_spaces_after_every_comma_are_no_part_of_a_text(tmp_path):
    (tmp_path / "log.csv").write_text("episode, completion, reward\n0, yes please, 1\n1, no, 0\n")
    assert column(rewards.load(tmp_path / "log.csv"), "completion") == ["yes please", "no"]


def test_verls_dataset_fields_are_kept_and_are_no_terms(tmp_path):
    rows = [
        {
            "input": "q",
            "output": f"a{index}",
            "score": 0.5 * index,
            "gts": {"target": index, "numbers": [1, 2, 3][: index + 1]},
            "data_source": "countdown",
            "extra_info": {"index": index, "answer": "7", "aliases": ["seven", "VII"]},
        }
        for index in range(3)
    ]
    (tmp_path / "1.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run = rewards.load(tmp_path / "1.jsonl")
    assert list(run.spec.model.terms) == ["reward"]
    last = run.last_steps([2])[0]
    assert (last["gts/target"], last["gts/numbers"], last["data_source"]) == (2, [1, 2, 3], "countdown")
    assert (last["extra_info/answer"], last["extra_info/aliases"]) == ("7", ["seven", "VII"])


@pytest.mark.parametrize("form", ["jsonl", "parquet"])
def test_completions_with_no_reward_open_in_groups(tmp_path, form):
    chats = [[{"role": "user", "content": question}] for question in ("1 + 1?", "1 + 1?", "2 + 2?", "2 + 2?")]
    frame = pd.DataFrame({"prompt": chats, "completion": ["2", "3", "4", "4"], "answer": ["2", "2", "4", "4"]})
    WRITERS[form](frame, tmp_path / "log")
    run = rewards.load(tmp_path / "log")
    assert column(run, "prompt") == ["1 + 1?", "1 + 1?", "2 + 2?", "2 + 2?"]
    assert "rewards measure" in run.notes[-1]
    scores = rewards.score(run, Spec.parse('advantage = "none"\nterms.right.formula = "completion == answer"'))
    assert scores.advantages.tolist() == [0.5, -0.5, 0, 0]


def test_a_prompt_that_names_the_group_stays_readable():
    frame = pd.DataFrame({"prompt": list("aabb"), "completion": list("wxyz"), "reward": [1.0, 0, 1, 1]})
    run = rewards.load(frame, {"group": "prompt"})
    assert (column(run, "prompt"), run.groups[1], run.layout.count) == (list("aabb"), ("a", "b"), 4)
