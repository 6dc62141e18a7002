"""A table of prompts and completions that has no ids."""

import pandas as pd
import pytest

import rewards
from rewards.analysis.over_training.order import training_order
from rewards.io.large import parts

# One prompt, answered twice early in training and twice later.
TABLE = pd.DataFrame({"prompt": ["a" * 200] * 4, "completion": list("wxyz"), "reward": [1.0, 0, 3, 5]})
CENTRED = rewards.Spec.parse('advantage = "none"\nterms.paid.formula = "reward"')


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("counter", ["iteration", "global_step", "step"])
def test_a_prompt_is_a_new_group_at_each_place_in_training(tmp_path, monkeypatch, counter, is_large):
    monkeypatch.setattr(parts, "is_large", lambda *_: is_large)
    TABLE.assign(**{counter: [0, 0, 10, 10]}).to_parquet(tmp_path / "log.parquet")
    run = rewards.load(tmp_path / "log.parquet")
    assert rewards.score(run, CENTRED).advantages.tolist() == [0.5, -0.5, -1, 1]
    assert list(training_order(run).at) == [0, 0, 10, 10]


@pytest.mark.parametrize("name", ["completion", "Response"])
def test_without_a_counter_the_prompt_is_the_group(name):
    run = rewards.load(TABLE.assign(prompt=list("abab")).rename(columns={"completion": name}))
    assert rewards.score(run, CENTRED).advantages.tolist() == [-1, -2.5, 1, 2.5]
    assert any("--read rows=steps" in note for note in run.notes)


def test_prompts_that_come_once_make_no_groups():
    run = rewards.load(TABLE.assign(prompt=list("abcd")))
    assert (rewards.score(run).returns.tolist(), run.groups) == ([1, 0, 3, 5], None)


@pytest.mark.parametrize(
    ("columns", "read", "returns"),
    [
        ({}, {"rows": "steps"}, [9]),
        ({"step": range(4)}, {}, [9]),
        ({"turn": range(4)}, {}, [9]),
        ({"turn": [0, 1, 0, 1]}, {}, [1, 8]),
        ({"step": [0, 1, 0, 1]}, {}, [1, 8]),
        ({"done": [0, 0, 1, 1]}, {}, [4, 5]),
    ],
)
def test_a_conversation_stays_an_episode(columns, read, returns):
    assert rewards.score(rewards.load(TABLE.assign(**columns), read)).returns.tolist() == returns
