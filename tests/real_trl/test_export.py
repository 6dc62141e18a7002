"""Record a real trainer, change its reward, export that, and train again: its advantages must be ours."""

import importlib.util
import pickle
import re
import sys

import pytest

import rewards
from rewards import Recorder, RewardError, Spec, score
from rewards.core.code import load_code
from rewards.io.export import export
from tests.real_trl import tiny
from tests.real_trl.test_recording import RULES, Judge, counter
from tests.real_trl.tiny import hedges, length

FORMAT = {"weight": 0.5, "formula": 'matches(completion, "^<think>|</answer>$")'}
VERIFIER = {"weight": 3, "formula": 'number(extract(completion, "<answer>(.*?)</answer>")) == answer'}
CODE = """
import re


def correct(completions, answer, credit=1.0, **_):
    found = [re.search("<answer>(.*?)</answer>", it if isinstance(it, str) else it[0]["content"]) for it in completions]
    pairs = zip(found, answer)
    return [credit * (int(it[1]) == gold) if it and gold in (1, 2, 3) else None for it, gold in pairs]


async def spelled(prompts, completions, spellings, limits, completion_ids):
    assert prompts[0][0] == {"role": "system", "content": "well"}
    rows = zip(completions, spellings, limits, completion_ids)
    return [sum(map(it[0]["content"].count, ways)) - (len(ids) > limit["words"]) for it, ways, limit, ids in rows]


def like_verl(data_source, solution_str, ground_truth, extra_info=None):
    return {"score": float(f">{ground_truth}<" in solution_str)}


def brevity(completion_tokens, scale=4):
    return 1 - completion_tokens / scale
"""


def record(folder, functions, **settings):
    """The recording of a training run, and the trainer's own advantages."""
    trainer = tiny.trainer(folder, functions, **settings)
    Recorder(folder / "run").attach(trainer)
    _, advantages = tiny.trained(trainer)
    return rewards.load(folder / "run"), advantages


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    return record(tmp_path_factory.mktemp("first"), [length, hedges], reward_weights=[0.2, -1])[0]


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """Save an export as reward.py, and import it."""
    monkeypatch.setattr(sys, "path", list(sys.path))  # a user's file leaves its folder there

    def load(code):
        (tmp_path / "reward.py").write_text(code)
        found = importlib.util.spec_from_file_location("reward", tmp_path / "reward.py")
        module = importlib.util.module_from_spec(found)
        monkeypatch.setitem(sys.modules, "reward", module)
        found.loader.exec_module(module)
        return module

    return load


@pytest.fixture
def train_again(tmp_path, imported):
    """Train with the export of `spec`, and hold the trainer's advantages equal to those that `spec` scores.

    The trainer's own functions are run once more here, to give the new completions the columns that `spec` reads.
    """

    def train(spec, run, yours=(length, hedges), **settings):
        exported = export(spec, "trl", run)
        assert exported.check.passed, exported.check.text
        reward = imported(exported.code)
        functions = reward.with_yours(list(yours)) if reward.YOURS else reward.reward_funcs
        is_rloo = "RLOOConfig" in reward.__doc__
        again, advantages = record(tmp_path / "again", functions, rloo=is_rloo, seed=1, **reward.config, **settings)
        steps = again.steps.drop_columns([it.name for it in again.spec.program.uses if it.name != "trainer_kl"])
        texts, answers = steps["completion"].to_pylist(), steps["answer"].to_pylist()
        steps = steps.append_column("length", [length(texts)]).append_column("hedges", [hedges(texts, answers)])
        scores = score(rewards.Run(steps), spec)
        assert scores.advantages.tolist() == pytest.approx(advantages, abs=2e-4)
        spreads = scores.terms.groupby(again.groups[0]).std().max()
        assert spreads[[term.name for term in spec.program.terms if not term.muted]].min() > 0
        return scores

    return train


def with_terms(spec, **terms):
    return spec.with_entries({("terms", name): term for name, term in terms.items()})


def right_answers(run):
    steps = run.steps.to_pydict()
    firsts = [re.search("<answer>(.)", completion) for completion in steps["completion"]]
    return [bool(first) and int(first[1]) == answer for first, answer in zip(firsts, steps["answer"], strict=True)]


@pytest.mark.parametrize("rule", RULES)
def test_a_format_check_and_a_verifier_under_each_rule(first_run, train_again, rule):
    spec = with_terms(first_run.spec, format=FORMAT, correct=VERIFIER).with_choice("advantage", rule)
    scores = train_again(spec, first_run, chat=rule in ("group", "gdpo"))
    assert scores.terms["correct"].tolist() == [3 * it for it in right_answers(scores.run)]


@pytest.mark.parametrize(("rule", "chat"), [("group", False), ("batch", True), ("gdpo", True)])
def test_a_format_check_and_a_verifier_in_the_users_file(first_run, train_again, write, rule, chat):
    spec = first_run.spec.with_code(load_code(write("verifiers.py", CODE))).with_choice("advantage", rule)
    spec = with_terms(spec, format=FORMAT, correct={"formula": "correct()", "weight": 2}).set({"correct.credit": 1.5})
    scores = train_again(spec, first_run, chat=chat)
    assert scores.terms["correct"].tolist() == [3 * it for it in right_answers(scores.run)]


def test_functions_of_every_convention_inside_formulas(tmp_path, train_again, write):
    run, _ = record(tmp_path, [length, hedges], chat=True)
    text = """
        signals.spelling.formula = "spelled()"
        [terms]
        spelled.formula = "clip(spelling, -1, 1) + spelling / 4"
        next_best.formula = "correct(answer=answer % 3 + 1, credit=1 / 2)"
        verl.formula = "like_verl(ground_truth=answer)"
        brevity = { formula = "brevity(scale=8)", when = "length > 1" }
    """
    spec = Spec.parse(text, code=load_code(write("verifiers.py", CODE)))
    assert export(spec, "trl", run).notes == (
        "The trainer's dataset must have these columns: answer, spellings, limits.",
    )
    train_again(spec, run, chat=True)


def test_a_reward_model_of_the_spec_is_run_by_the_export(tmp_path, first_run, imported):
    for part in (tiny.reward_model(), tiny.tokenizer()):
        part.save_pretrained(tmp_path / "judge")
    signal = {"model": str(tmp_path / "judge"), "text": "completion"}
    spec = with_terms(first_run.spec.with_entries({("signals", "judge"): signal}), judged={"formula": "judge"})
    *_, judged = imported(export(spec, "trl", first_run).code).reward_funcs
    logit = tiny.reward_model()(**tiny.tokenizer()("so well", return_tensors="pt")).logits.item()
    assert judged(completions=[[{"role": "assistant", "content": "so well"}]]) == pytest.approx([logit], abs=1e-5)


def test_the_commands_alone_take_a_recording_to_a_module(tmp_path, cli, imported):
    run, _ = record(tmp_path, [length], max_steps=1)
    with_terms(run.spec, correct=VERIFIER).save(tmp_path / "run" / "spec.toml", overwrite=True)
    code, out, err = cli("export", tmp_path / "run", "--to", "trl", "--set", "length=0.25")
    assert code == 0
    assert "Checked on 8 episodes" in err
    assert "The trainer's dataset must have these columns: answer." in err
    reward = imported(out)
    assert reward.config["reward_weights"] == [0.25, 3]
    with pytest.raises(RuntimeError, match="with_yours"):
        reward.reward_funcs[0](completions=["so"])
    with pytest.raises(ValueError, match=r"a list of your \['length'\]"):
        reward.with_yours([length, hedges])
    mine, correct = pickle.loads(pickle.dumps(reward.with_yours([length])))
    assert (mine, correct.__name__) == (length, "correct")
    completions = ["<answer> 2 </answer>", "<answer>3</answer>", "so", "<answer>2</answer>"]
    assert correct(completions=completions, answer=[2, 2, 2, None]) == [1, 0, None, None]
    assert correct(completions=completions, answer=[3, 3, 3, "2"]) == [0, 1, None, 1]


@pytest.mark.parametrize("rule", ["group", "gdpo"])
def test_missing_values_and_conditions_count_as_in_the_scores(first_run, train_again, rule):
    """With no answer to check and the condition off, a completion has no value at all, and stays out of its group."""
    long = {"weight": -2, "formula": "completion_tokens / 6", "when": "words(completion) > limit"}
    spec = with_terms(first_run.spec, length=None, hedges=None, correct=VERIFIER, long=long)
    spec = spec.with_entries({("signals", "limit"): {"column": "limits/words"}}).with_choice("advantage", rule)
    scores = train_again(spec, first_run, yours=())
    assert 0 < (~scores.grouped.counted).sum() < 12


def test_terms_on_the_trainers_functions_with_tiers_and_a_total(first_run, train_again):
    calls = []

    async def slow_length(**arguments):
        calls.append(arguments["trainer_state"].global_step)
        return length(**arguments)

    spec = Spec.parse("""
        total = "max(buckets.style, -1) + buckets.hedges * (1 + trainer_step)"
        params.cap = 2.5
        tiers.grade = { otherwise = -1.5, rows = [{ id = "long", op = ">", threshold = 2, value = 1 }] }
        [terms]
        hedges = { formula = "hedges", weight = -0.7 }
        length = { formula = "min(length, cap)", weight = 0.3, bucket = "style" }
        "graded 'length'" = { formula = "grade(length)", when = 'topic == "sums"', bucket = "style" }
    """)
    scores = train_again(spec, first_run, yours=(slow_length, hedges))
    assert calls == [0, 1, 2]
    assert scores.terms["adjustment"].any()


def test_a_reward_model_and_functions_of_one_name_are_built_on(tmp_path, imported):
    def yours():
        return [counter("well"), tiny.reward_model(), Judge(), counter("then")]

    run, _ = record(tmp_path, yours())
    spec = with_terms(run.spec, judge={"formula": "tanh(judge) * (1 + occurrences_3)"}, occurrences_0=None)
    reward = imported(export(spec, "trl", run).code)
    config = dict(reward.config)  # as a GRPOConfig that is made first holds it
    trainer = tiny.trainer(tmp_path, reward.with_yours(yours()), max_steps=1, **config)
    _, advantages = tiny.trained(trainer)
    assert trainer.reward_func_names == ["judge", "Judge", "occurrences_3", "judge"]
    assert advantages == pytest.approx(score(run, spec).advantages.tolist()[:8], abs=2e-4)  # the same first batch


def test_rloo_keeps_its_kl_and_its_clip(tmp_path, train_again):
    run, _ = record(tmp_path, [length, hedges], rloo=True, beta=0.2, reward_clip_range=(1.0, 4.0))
    spec = run.spec.set({"trainer_kl": -0.1, "clip_high": 5, "hedges": 2})
    wanted = "reward_weights=[1.0, 2.0], normalize_advantages=False, beta=0.1, reward_clip_range=(1.0, 5.0),"
    assert f"RLOOConfig( {wanted} )" in " ".join(export(spec, "trl", run).code.split())
    train_again(with_terms(spec, correct=VERIFIER), run)
    with pytest.raises(RewardError, match="only RLOO can pay the term 'trainer_kl'"):
        export(spec.with_choice("advantage", "group"), "trl", run)


def test_changed_weights_need_no_functions(first_run, tmp_path):
    spec = first_run.spec.set({"length": 1.5}).with_choice("advantage", "batch")
    made = {}
    code = export(spec, "trl", first_run).code.replace("from trl import GRPOConfig", "")
    exec(code, {"GRPOConfig": made.update})
    assert made == {"reward_weights": [1.5, -1], "scale_rewards": "batch"}
    again, advantages = record(tmp_path, [length, hedges], **made)
    assert score(again, spec).advantages.tolist() == pytest.approx(advantages, abs=1e-4)
