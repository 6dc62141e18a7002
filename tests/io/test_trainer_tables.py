"""What TRL's and verl's tables hold besides whole training batches, and what they can't prove."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rewards import RewardError, load, score
from rewards.core.scoring.reconcile import match_of

PAID = {"accuracy_reward": 2.0, "style_reward": 0.5}


def weights(run):
    return {name: run.spec.knobs[name] for name in run.spec.model.terms}


def notes(run):
    return {note.code: note for note in run.coded_notes}


def batch(step, groups=4, size=4, rule="group", name="train"):
    """One batch as TRL logs it."""
    rng = np.random.default_rng([step, len(name)])
    rows = groups * size
    table = pd.DataFrame(
        {
            "step": step,
            "prompt": [f"{name} {row // size}" for row in range(rows)],
            "completion": [f"answer {number}" for number in rng.integers(0, 10**6, rows)],
            "accuracy_reward": rng.integers(0, 2, rows).astype(float),
            "style_reward": rng.random(rows).round(3),
        }
    )
    total = 2 * table["accuracy_reward"] + 0.5 * table["style_reward"]
    by_group = total.groupby(table["prompt"])
    lead = total - by_group.transform("mean")
    left_out = lead * size / (size - 1)
    advantages = {
        "group": lead / (by_group.transform("std") + 1e-4),
        "none": lead,
        "rloo": left_out,
        "rloo-batch": left_out / (left_out.std() + 1e-4),
    }
    return table.assign(advantage=advantages[rule].astype("float32"))


def means(step, table):
    logged = {f"rewards/{name}/mean": table[name].mean() for name in PAID}
    return {"step": step, "reward": sum(PAID[name] * table[name].mean() for name in PAID), **logged}


def output_folder(folder, tables, history):
    (folder / "completions").mkdir()
    for table in tables:
        table.to_parquet(folder / "completions" / f"completions_{table['step'].iloc[0]:05}.parquet")
    (folder / "trainer_state.json").write_text(json.dumps({"log_history": history}))
    return folder


def wandb_table(path, table):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"columns": list(table.columns), "data": table.astype(object).to_numpy().tolist()}))
    return path


@pytest.mark.parametrize(
    ("name", "rule", "groups"), [("eval", "batch", 16), ("evalgen", "group", 40), ("evalgen2", "group", 24)]
)
def test_real_evaluations_are_labelled(real, name, rule, groups):
    run = load(real / "trials" / "trl" / name)
    assert (weights(run), run.spec.model.advantage, len(run.groups[1])) == (PAID, rule, groups)
    assert run.episodes["split"].tolist() == (["train"] * 16 + ["eval"] * 16) * 2
    assert match_of(run).good


def test_without_its_state_the_first_step_gives_the_weights_and_the_evaluations_do_not_match(real):
    run = load(pd.concat(map(pd.read_parquet, sorted((real / "trials/trl/eval/completions").iterdir()))))
    assert (weights(run), run.spec.model.advantage, match_of(run).level) == (PAID, "batch", "partial")


def test_real_repeats_and_functions_of_one_name_are_told(real):
    run = load(real / "trials/trl/iter")
    assert (len(run.episodes), weights(run)) == (48, PAID)
    assert "48 of 96 rows are repeats" in notes(run)["repeated-rows"].text
    run = load(real / "trials/trl/samename")
    assert "reward_fn" in notes(run)["shared-name"].text
    assert match_of(run).level == "none"


def test_a_real_rloo_table_asks_for_its_rule(real):
    path = real / "trials/trl/rloo_table.csv"
    run = load(path)
    assert (weights(run), match_of(run).level) == (PAID, "unchecked")
    assert [choice.value for choice in notes(run)["unproved-weights"].question.choices] == ["rloo", "none"]
    for answer in ({"advantage": "rloo"}, {"weight.accuracy_reward": 2}):
        run = load(path, answer)
        assert (weights(run), run.spec.model.advantage, match_of(run).level) == (PAID, "rloo", "exact")
    assert list(weights(load(path, {"advantage": "none"})).values()) == pytest.approx([8 / 3, 2 / 3], abs=1e-3)


def test_real_verl_dumps(real):
    run = load(real / "trials/verl/uid")
    assert run.groups[0].tolist() == np.repeat(range(4), 4).tolist()
    run = load(real / "trials/verl/dapo")
    assert weights(run) == {"score": 1, "overlong_reward": 1}
    assert score(run).returns.tolist()[:4] == [1, 0.75, 0.5, 0]


@pytest.mark.parametrize("rule", ["none", "rloo", "rloo-batch"])
@pytest.mark.parametrize("size", [2, 4])
def test_the_state_tells_rloo_from_grpo(tmp_path, rule, size):
    tables = [batch(step, size=size, rule=rule) for step in (1, 2, 3)]
    run = load(output_folder(tmp_path, tables, [means(step, table) for step, table in enumerate(tables, 1)]))
    assert (weights(run), run.spec.model.advantage, match_of(run).level) == (PAID, rule, "exact")


def test_the_scale_is_asked_for_where_the_digits_do_not_show_it():
    assert weights(load(batch(1))) == PAID
    rounded = batch(1).round({"advantage": 4})
    assert match_of(load(rounded)).level == "unchecked"
    assert notes(load(rounded))["unproved-weights"].question.key == "weight.accuracy_reward"
    told = load(rounded, {"weight.accuracy_reward": 2})
    assert (weights(told), match_of(told).level) == (PAID, "exact")


def test_a_function_that_pays_every_completion_alike_has_no_proved_weight():
    run = load(batch(1).assign(format_reward=1.0))
    assert match_of(run).level == "unchecked"
    assert notes(run)["unproved-weights"].question.key == "weight.format_reward"


def test_a_state_that_averages_over_steps_that_were_not_written_still_gives_the_scale(tmp_path):
    history = [means(10, pd.concat([batch(9), batch(10)]))]
    assert weights(load(output_folder(tmp_path, [batch(10).round({"advantage": 4})], history))) == PAID


def test_a_small_evaluation_pushes_out_part_of_the_training_batch(tmp_path):
    evaluation = batch(2, groups=3, size=2, name="eval")
    history = [means(1, batch(1)), means(2, batch(2)), {"step": 2, "eval_runtime": 1.5, "eval_samples_per_second": 2}]
    run = load(output_folder(tmp_path, [batch(1), pd.concat([batch(2), evaluation])[-16:]], history))
    assert run.episodes["split"].tolist() == ["train"] * 26 + ["eval"] * 6
    assert np.flatnonzero(score(run).advantages.isna()).tolist() == [16, 17]
    assert (weights(run), match_of(run).level) == (PAID, "exact")


def test_the_tables_that_wandb_wrote_repeat_the_last_step_and_keep_chats():
    run = load(Path(__file__).parent / "files" / "trl_wandb" / "table")
    assert (len(run.episodes), weights(run), match_of(run).level) == (16, PAID, "exact")
    assert run.steps["prompt"][0].as_py() == "question 0"


@pytest.mark.parametrize("written", [json.dumps, str])
def test_an_export_that_is_sorted_and_has_chats_as_text(tmp_path, written):
    table = pd.concat([batch(1), batch(2)]).sort_values("style_reward")
    said = table["completion"].tolist()
    table["completion"] = [written([{"role": "assistant", "content": text}]) for text in said]
    table.to_csv(tmp_path / "export.csv", index=False)
    run = load(tmp_path / "export.csv")
    assert (len(run.groups[1]), weights(run), match_of(run).level) == (8, PAID, "exact")
    assert run.steps["completion"].to_pylist() == said


def test_a_table_that_wandb_cut_off(tmp_path):
    run = load(wandb_table(tmp_path / "completions.table.json", batch(1, groups=1700, size=6)[:10_000]))
    assert {"table-cut", "cut-groups"} <= notes(run).keys()
    assert (weights(run), score(run).advantages.isna().sum()) == (PAID, 4)


def test_one_row_a_prompt_has_no_groups_and_proves_nothing(tmp_path):
    run = load(wandb_table(tmp_path / "completions.table.json", batch(1).drop_duplicates("prompt")))
    assert run.groups is None
    assert "log_unique_prompts" in notes(run)["no-groups"].text
    assert notes(run)["unproved-weights"].question.key == "weight.accuracy_reward"


def test_an_infinite_step_and_an_evaluation_of_no_possible_size(tmp_path):
    with pytest.raises(RewardError, match="data row 1 has no step"):
        load(batch(1).assign(step=np.inf))
    history = [means(1, batch(1)), {"step": 2, "eval_runtime": 1.5, "eval_samples_per_second": -1e308}]
    run = load(output_folder(tmp_path, [batch(1), batch(2)], history))
    assert run.episodes["split"].tolist() == ["train"] * 16 + ["eval"] * 16


def verl_dump(write, rows):
    lines = [json.dumps({"input": "p", "output": f"a{at}", "step": 1} | row) for at, row in enumerate(rows)]
    return load(write("1.jsonl", "\n".join(lines)))


def test_a_blank_in_a_tiny_verl_dump_drops_no_term(write):
    rows = [(1.1, 1, 1), (0.1, 0, 1), (0, 0, 0), (1.1, 1, None)]
    run = verl_dump(write, [{"score": paid, "acc": right, "format": tidy} for paid, right, tidy in rows])
    assert weights(run) == {"acc": 1, "format": 0.1}
    assert score(run).returns.tolist() == pytest.approx([1.1, 0.1, 0, 1.1])


def test_dapos_penalty_is_not_added_again_where_the_total_was_kept(write):
    rows = [(1, 0), (1, -0.5), (0, -1), (0, 0)]
    run = verl_dump(write, [{"score": right + over, "acc": right, "overlong_reward": over} for right, over in rows])
    assert score(run).returns.tolist() == [1, 0.5, -1, 0]
