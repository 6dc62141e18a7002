"""Functions written for TRL and verl run unedited."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from rewards import RewardError, Spec, load, score
from rewards.core.scoring.online import OnlineReward
from tests.helpers import run_of

COLUMNS = {
    "episode": [0, 1, 2, 3],
    "group": ["p", "q", "p", "q"],
    "batch": [1, 1, 1, 2],
    "prompt": ["1+1?", "2+2?", "1+1?", "2+2?"],
    "completion": ["2", "<think>a</think>5", "three", "4"],
    "answer": [2, 4, 2, 4],
}
RUN = run_of(**COLUMNS)


def paid(function, run=RUN):
    return score(run, function).returns.tolist()


def test_a_batch_comes_as_lists_with_its_groups_together():
    calls = []

    def correct(prompts, completions, answer, **others):
        calls.append((prompts, sorted(others)))
        others["log_extra"]("gold", answer)
        return [
            float(text == str(gold)) if text.isdigit() else None for text, gold in zip(completions, answer, strict=True)
        ]

    scores = score(RUN, correct)
    assert scores.returns.tolist() == [1, 0, 0, 1]
    assert "missing or not finite on 2 steps" in scores.notes[0]
    assert [prompts for prompts, _ in calls] == [["1+1?", "1+1?", "2+2?"], ["2+2?"]]
    assert {"completion_ids", "trainer_state", "log_metric", "batch"} <= set(calls[0][1])


def test_an_async_function_runs_also_inside_a_running_loop():
    async def length(completions, per=2):
        await asyncio.sleep(0)
        return [len(text) * per for text in completions]

    async def notebook():
        return paid(length)

    with ThreadPoolExecutor() as elsewhere:  # the browser tests may have left a loop running here
        assert elsewhere.submit(asyncio.run, notebook()).result() == [2, 34, 10, 2]


def by_index(completions, **_):
    return [len(completion[0]["content"]) for completion in completions]


def by_loop(completions, prompts):
    assert prompts[0][-1]["role"] == "user"
    return [sum(len(message["content"]) for message in completion) for completion in completions]


def forgiving(completions):
    try:
        return [len(completion[-1]["content"]) for completion in completions]
    except TypeError:
        return [0] * len(completions)


def unpacking(completions):
    return [len(message.get("content")) for (message,) in completions]


def either(completions):
    return [len(it if isinstance(it, str) else it[0]["content"]) for it in completions]


@pytest.mark.parametrize("function", [by_index, by_loop, forgiving, unpacking, either])
def test_chat_messages_go_to_a_function_that_reads_them_with_a_note(function):
    scores = score(RUN, function)
    assert scores.returns.tolist() == [1, 17, 5, 1]
    assert any("chat messages" in note for note in scores.notes) == (function is not either)


def test_what_a_recording_kept_comes_as_it_did_in_training():
    def reward(completions, meta, completion_ids, trainer_state, **_):
        tool_turns = sum(message["role"] == "tool" for message in completions[0])
        return [tool_turns + meta[0]["n"] + completion_ids[0][1] + trainer_state.max_steps]

    turns = [{"role": "assistant", "content": "a"}, {"role": "tool", "content": "b"}]
    kept = {"completions": turns, "meta": {"n": 10}, "completion_ids": [5, 100], "trainer_state": {"max_steps": 1000}}
    run = run_of(completion=["assistant: a\ntool: b"], trl_arguments=[json.dumps(kept).encode()])
    assert paid(reward, run) == [1111]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda completions: [1 / (len(text) - 5) for text in completions], "failed on episode 2: ZeroDivisionError"),
        (lambda completions: [int(it[0]["content"]) for it in completions], "failed on episode 2: ValueError"),
        (lambda completions: [1.0], "returned 1 number on the batch from episode 0 to episode 1"),
        (lambda completions: 1.0, "returned one number"),
        (lambda completions, anwser: anwser, "takes 'anwser'.*Did you mean 'answer'.*join=FILE"),
        (lambda completion_ids: [len(ids) for ids in completion_ids], "the run has no completion_ids"),
        (lambda completions, trainer_state: trainer_state.epoch, r"no trainer_state\.epoch"),
        (lambda solution_str: {"acc": 1}, "a dict without 'score'"),
        (lambda solution_str: int(solution_str), "failed on episode 1: ValueError"),
    ],
)
def test_a_fault_is_named(function, message):
    with pytest.raises(RewardError, match=message):
        paid(function)


@pytest.mark.model
def test_trls_own_functions(code):
    path = code("""
        from trl.rewards import get_repetition_penalty_reward, get_soft_overlong_punishment, think_format_reward
        overlong = get_soft_overlong_punishment(max_completion_len=4, soft_punish_cache=2)
        repetition = get_repetition_penalty_reward(ngram_size=1)
        WEIGHTS = {"think_format_reward": 2, "overlong": 1, "repetition": 1}
    """)
    run = run_of(**COLUMNS, completion_ids=[[1], [1, 2, 3], [7, 7, 7, 7], [1, 2, 3, 4, 4]])
    terms = score(run, Spec.from_code(path)).terms
    assert terms["think_format_reward"].tolist() == [0, 2, 0, 0]
    assert terms["overlong"].tolist() == [0, -0.5, -1, -1]
    assert terms["repetition"].tolist() == pytest.approx([0, 0, -3 / 4, -1 / 5])
    counted = run_of(**COLUMNS, completion_tokens=[1, 3, 4, 5])
    assert paid(Spec.parse('terms.t.formula = "overlong()"', code=path), counted) == [0, -0.5, -1, -1]


def test_a_verl_function_scores_a_real_dump(real):
    def compute_score(data_source, solution_str, ground_truth, extra_info=None, bonus=0.5):
        return {"score": bonus * (solution_str == f"a{ground_truth}"), "acc": True}

    path = real / "trials" / "verl" / "dapo"
    rows = [json.loads(line) for line in (path / "1.jsonl").read_text().splitlines()]
    scores = score(load(path), compute_score)
    assert scores.returns.tolist() == [0.5 * (row["output"] == f"a{row['gts']}") for row in rows]
    assert scores.returns.sum() > 0
    assert any("empty data_source" in note for note in scores.notes)


def test_verl_gets_its_dicts_and_a_formula_may_give_the_rest():
    def compute_score(data_source, solution_str, ground_truth, extra_info):
        return len(data_source) * 100 + sum(ground_truth["numbers"]) + extra_info["level"] + len(solution_str)

    run = run_of(**{"completion": ["ab"], "gts/numbers": [[10, 20]], "extra_info/level": [4]})
    assert paid(Spec.parse("""terms.t.formula = 'compute_score(data_source="gsm")'""", code=compute_score), run) == [
        336
    ]


def test_batches_are_whole_on_disk(on_disk, cut):
    frame = pd.DataFrame(COLUMNS).drop(columns="prompt").assign(step=0, reward=0.0)
    run = load(cut(frame, 1))
    assert not run.in_memory
    assert paid(lambda completions: [len(completions)] * len(completions), run) == [3, 3, 3, 1]


def test_online_a_completion_is_scored_alone():
    functions = [by_index, lambda solution_str, ground_truth: solution_str == ground_truth]
    payment = OnlineReward(Spec.from_functions(functions)).pay({"completion": "four", "gts": "four"}, last=True)
    assert payment.terms == {"by_index": 4, "function": 1}


def test_texts_in_place_of_the_trainers_chats_are_noted():
    def polite(completions, **_):
        return ["please" in it for it in completions]

    arguments = json.dumps({"completions": [{"role": "assistant", "content": "please"}]})
    scores = score(run_of(completion=["please"], trl_arguments=[arguments]), polite)
    assert (scores.returns.tolist(), [note.code for note in scores.coded_notes]) == ([1], ["texts-for-chats"])


def test_answers_that_came_as_numbers_are_named_if_nothing_is_paid():
    def as_text(completions, answer, **_):
        return [text == gold for text, gold in zip(completions, answer, strict=True)]

    def by_str(completions, answer, **_):
        return [text == str(gold) for text, gold in zip(completions, answer, strict=True)]

    assert [note.code for note in score(RUN, as_text).coded_notes] == ["numeric-answers"]
    assert (paid(by_str), score(RUN, by_str).notes) == ([1, 0, 0, 1], [])
