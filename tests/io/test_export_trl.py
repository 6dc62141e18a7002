"""The export to TRL, as far as it can be tried without a trainer. `tests/real_trl` trains with it."""

import random

import numpy as np
import pyarrow as pa
import pytest

import rewards
from rewards import Recorder, RewardError, Spec
from rewards.io.export import export
from tests.core import rich


def module_of(code):
    module = {}
    exec(code, module)
    return module


def with_terms(spec, **terms):
    return spec.with_entries({("terms", name): term for name, term in terms.items()})


def length(completions, **_):
    return [len(completion) for completion in completions]


@pytest.fixture
def run(tmp_path):
    with Recorder(tmp_path / "run") as recorder:
        (function,) = recorder.wrap_rewards([length])
        dataset = {"step": [7, 9], "meta": [{"level": 2}, None], "numbers": [[1, 2], None]}
        function(prompts=["q"] * 2, completions=["a", "bb"], **dataset)
    return rewards.load(tmp_path / "run")


def test_weights_come_in_the_order_of_the_functions(real):
    spec = rewards.load(real / "logs/trl_grpo").spec
    first, second, _ = spec.model.terms
    assert "reward_weights=[2.0, 0.5, 1.0]" in export(spec, "trl").code
    assert "reward_weights=[2.0, 4.0, 1.0]" in export(spec.set({second: 4}), "trl").code
    assert "reward_weights=[0.0, 0.5, 1.0]" in export(with_terms(spec, **{first: None}), "trl").code


def test_a_spec_of_plain_columns_gives_weights_in_its_own_order_or_the_runs(run):
    spec = Spec.parse('terms.b = { formula = "b", weight = 3, recorded_with = 0.5 }\nterms.a.formula = "a"')
    assert "reward_weights=[1.5, 1.0]" in export(spec, "trl").code
    with pytest.raises(RewardError, match="recorded at weight 0"):
        export(Spec.parse('terms.t = { weight = 2, formula = "x", recorded_with = 0.0 }'), "trl")
    renamed = Spec.parse('terms.size = { formula = "length", weight = 4 }')
    assert "['length']\nconfig = GRPOConfig(\n    reward_weights=[4.0]" in export(renamed, "trl", run).code


def test_a_spec_alone_gives_functions_of_the_datasets_columns():
    exported = export(Spec.parse('total = "max(0, sum)"\nterms.t = { formula = "abs(x) - 2", weight = 3 }'), "trl")
    assert exported.notes == ("The trainer's dataset must have these columns: x.",)
    module = module_of(exported.code)
    assert module["config"]["reward_weights"] == [3, 1]
    term, adjustment = (it(completions=["", "", ""], x=[-5, 1, None]) for it in module["reward_funcs"])
    assert (term, adjustment) == ([3, -1, None], [0, 3, None])


def test_gdpo_leaves_out_the_total_and_says_so(run):
    spec = Spec.parse('advantage = "gdpo"\ntotal = "2 * sum"\nterms.t.formula = "len(completion)"')
    exported = export(spec, "trl", run)
    assert "the `total` is left out" in exported.notes[0]
    assert [function.__name__ for function in module_of(exported.code)["reward_funcs"]] == ["t"]


@pytest.mark.parametrize("column", ["batch", "finished"])
def test_what_a_function_is_never_given_is_refused(run, column):
    with pytest.raises(RewardError, match=f"reads '{column}', which TRL does not give"):
        export(with_terms(run.spec, new={"formula": column}), "trl", run)


def test_a_renamed_column_a_dict_and_a_list_are_read_also_where_they_are_none(run):
    exported = export(Spec.parse('terms.t.formula = "dataset_step + level * numbers[1]"'), "trl", run)
    assert exported.notes == ("The trainer's dataset must have these columns: step, meta, numbers.",)
    (term,) = module_of(exported.code)["reward_funcs"]
    assert term(completions=["a"], step=[1], meta=[{"level": 3}], numbers=[[0, 10]]) == [31]
    assert term(completions=["a"], step=[1], meta=[None], numbers=[None]) == [None]


def test_zscore_runs_on_from_batch_to_batch(run):
    exported = export(Spec.parse('terms.t.formula = "zscore(len(completion)) + first"'), "trl", run)
    (term,) = module_of(exported.code)["reward_funcs"]
    term(completions=["a"])
    assert term(completions=["abc"]) == pytest.approx([2], abs=1e-5)  # (3 - 2) / 1, and 1 for the first step


def test_a_terms_name_stays_text(run):
    name = '"""\nraise SystemExit  # \\'
    spec = with_terms(run.spec, **{name: {"formula": "words(completion)"}, "config": {"formula": "len(prompt)"}})
    functions = module_of(export(spec, "trl", run).code)["reward_funcs"]
    assert [function.__name__ for function in functions] == ["length", name, "config"]


def test_the_trainers_own_log_exports_a_new_term(real):
    run = rewards.load(real / "trials/trl/smollm")
    exported = export(with_terms(run.spec, short={"formula": "words(completion) < 30"}), "trl", run)
    assert exported.check.passed
    module = module_of(exported.code)
    assert module["config"]["reward_weights"] == [2, 0.5, 0.3, 1]
    chats = [[{"role": "assistant", "content": "word " * count}] for count in (29, 30)]
    assert module["reward_funcs"][-1](prompts=["q", "q"], completions=chats) == [1, 0]


def test_random_rewards_give_the_scores_advantages_by_trls_arithmetic():
    """A completion with no value at all stays out of its group's mean, and any other missing value counts as 0."""
    for seed in range(25):
        rng = random.Random(seed)
        rows = rich.random_rich_rows(rng, gaps=True)
        table = rich.rich_table(rows).drop_columns(["episode", "agent"])
        dataset = table.to_pydict()
        run = rewards.Run(pa.table({**dataset, "episode": range(len(rows)), "group": [0] * len(rows)}))
        spec = Spec.parse(rich.random_rich_spec(rng)).with_choice("advantage", "none")
        exported = export(spec, "trl", run)
        if "only the trainer has" in exported.check.text:  # each term is a plain column, so it is weights alone
            continue
        module = module_of(exported.code)
        completions = [""] * len(rows)
        values = np.array([it(completions=completions, **dataset) for it in module["reward_funcs"]], dtype=float).T
        is_scored = ~np.isnan(values).all(axis=1)
        totals = np.nansum(values * module["config"]["reward_weights"], axis=1)
        wanted = np.where(is_scored, totals - totals[is_scored].sum() / max(is_scored.sum(), 1), 0)
        assert rewards.score(run, spec).advantages.tolist() == pytest.approx(wanted, abs=1e-7), seed
