"""TRL's completions and verl's dumps, written here as each trainer writes them."""

import json

import numpy as np
import pandas as pd
import pytest

from rewards import RewardError, load, score


def weights(run):
    return {name: run.spec.knobs[name] for name in run.spec.model.terms}


def trl_step(step, size, paid, scale="group"):
    """Four groups, two neighbours of which share a prompt, and the mean reward that the trainer would log."""
    rng = np.random.default_rng(step)
    words = rng.integers(3, 40, 4 * size)
    table = pd.DataFrame(
        {
            "step": step,
            "prompt": [[{"role": "user", "content": prompt}] for prompt in np.repeat(["a", "b", "b", "c"], size)],
            "completion": [[{"role": "assistant", "content": f"answer {at}"}] for at in range(4 * size)],
            "correct": rng.integers(0, 2, 4 * size).astype("float32"),
            "brevity": 1 - words / 64,
            "format_reward": rng.random(4 * size).astype("float32"),
            "n_words": words,
            "entropy": rng.random(4 * size),
        }
    )
    table.loc[size, "correct"] = np.nan
    if size > 2:
        table.loc[1, list(paid)] = np.nan
    total = (table[list(paid)] * pd.Series(paid)).sum(axis=1, min_count=1)
    groups = total.groupby(np.arange(4 * size) // size)
    spread = {"group": groups.transform("std") + 1e-4, "batch": total.std() + 1e-4, "none": 1}[scale]
    table["advantage"] = ((total - groups.transform("mean")) / spread).fillna(0).astype("float32")
    return table, total.mean()


PAID = {"correct": 1.0, "brevity": 0.3, "format_reward": 2.0}


@pytest.fixture
def trl(tmp_path):
    def write(size, paid=PAID, scale="group", state=".", steps=(1, 2)):
        folder = tmp_path / "out" / "completions"
        folder.mkdir(parents=True)
        history, tables = [], []
        for step in steps:
            table, mean = trl_step(step, size, paid, scale)
            table.to_parquet(folder / f"completions_{step:05}.parquet")
            history.append({"step": step, "reward": mean, **{f"rewards/{it}/mean": 0 for it in paid}})
            tables.append(table)
        if state:
            (folder.parent / state).mkdir(exist_ok=True)
            (folder.parent / state / "trainer_state.json").write_text(json.dumps({"log_history": history}))
        return folder.parent, pd.concat(tables)["advantage"].to_numpy()

    return write


@pytest.mark.parametrize("state", [".", "checkpoint-2", None])
@pytest.mark.parametrize("size", [3, 6, 8])
def test_group_size_and_weights_are_recovered_despite_chats_extras_and_unscorable_rows(trl, size, state):
    folder, stored = trl(size, state=state)
    run = load(folder)
    assert weights(run) == PAID
    assert len(run.groups[1]) == 8
    assert score(run).advantages.to_numpy() == pytest.approx(stored, abs=1e-4)
    assert (run.steps["prompt"][0].as_py(), run.steps["completion"][0].as_py()) == ("a", "answer 0")
    assert ("scale from trainer_state.json" in run.notes[1]) == bool(state)


@pytest.mark.parametrize("scale", ["none", "batch"])
def test_other_scalings(trl, scale):
    folder, stored = trl(4, scale=scale)
    run = load(folder)
    assert weights(run) == PAID
    assert score(run).advantages.to_numpy() == pytest.approx(stored, abs=1e-4)


@pytest.mark.parametrize("state", [".", None])
def test_a_function_at_weight_zero_keeps_its_place(trl, state):
    paid = {**PAID, "format_reward": 0.0}
    assert weights(load(trl(4, paid, state=state)[0])) == paid


def test_groups_of_two_hide_the_weights_and_it_is_said(trl):
    folder, stored = trl(2)
    notes = " ".join(load(folder).notes)
    assert "can't be recovered" in notes
    assert "default weight of 1 is assumed" in notes
    told = load(folder, {f"weight.{name}": weight for name, weight in PAID.items()})
    assert score(told).advantages.to_numpy() == pytest.approx(stored, abs=1e-4)


@pytest.mark.parametrize(
    ("read", "message"),
    [({"group_size": 5}, "32 rows don't fall into groups of 5"), ({"terms": "corect"}, "Did you mean 'correct'")],
)
def test_settings_that_do_not_fit(trl, read, message):
    with pytest.raises(RewardError, match=message):
        load(trl(4)[0], read)


def test_a_damaged_file_is_named():
    table = trl_step(1, 4, PAID)[0].astype({"format_reward": str})
    table.loc[[0, 1], "format_reward"] = "oops"
    with pytest.raises(RewardError, match="'format_reward' should hold numbers, but data row 1 has 'oops'"):
        load(table)


def verl_step(step, extra):
    rows = [("p", "007", 1, 1), ("q", "7", 0, 1), ("p", "8", 0, 0), ("q", "9", 1, 0)]
    lines = []
    for prompt, output, right, tidy in rows:
        paid = right + 0.1 * tidy
        line = {"input": prompt, "output": output, "gts": "7", "score": paid, "step": step}
        lines.append(json.dumps(line | extra(paid, right, tidy)))
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("validation", [False, True])
def test_verl_groups_by_step_and_input(write, tmp_path, validation):
    for step in (10, 2):
        text = verl_step(
            step, lambda paid, a, b: {"acc": bool(a), "format": b} | ({"reward": paid} if validation else {})
        )
        write(f"{step}.jsonl", text)
    run = load(tmp_path)
    assert weights(run) == {"acc": 1, "format": 0.1}
    assert run.episodes["batch"].tolist() == ["2"] * 4 + ["10"] * 4
    assert run.steps["completion"].to_pylist()[:2] == ["007", "7"]
    assert score(run).advantages.tolist() == pytest.approx([0.707, -0.707, -0.707, 0.707] * 2, abs=1e-3)
    assert weights(load(tmp_path, {"terms": "acc"})) == {"acc": 1}


def test_verl_with_only_a_score_says_that_its_parts_are_unknown(write):
    run = load(write("1.jsonl", verl_step(1, lambda *_: {})))
    assert score(run).returns.tolist() == [1.1, 0.1, 0, 1]
    assert "No set of columns adds up" in run.notes[0]


def test_verl_with_a_score_that_is_no_number(write):
    with pytest.raises(RewardError, match=r"1\.jsonl: the column 'score' should hold numbers, but data row 4"):
        load(write("1.jsonl", verl_step(1, lambda paid, *_: {"score": "error"} if paid == 1 else {})))
