"""Recording TRL's real trainers. What is expected comes from the trainer's own log and the functions' own calls."""

import copy
import json
import os
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from datasets import Dataset
from PIL import Image

import rewards
from rewards import Recorder, RewardError, Spec, score
from rewards.core.scoring.reconcile import match_of
from tests.real_trl import tiny
from tests.real_trl.tiny import hedges, length

RULES = {
    "group": {},
    "none": {"scale_rewards": "none"},
    "batch": {"scale_rewards": "batch"},
    "gdpo": {"multi_objective_aggregation": "normalize_then_sum"},
    "rloo": {"rloo": True, "beta": 0.0},
    "rloo-batch": {"rloo": True, "beta": 0.0, "normalize_advantages": True},
}
EVALUATED = {"eval_strategy": "steps", "eval_steps": 2}


def recorded(folder, functions=(length, hedges), **settings):
    """The opened recording of a training run, whose completions and advantages must be the trainer's."""
    trainer = tiny.trainer(folder, functions, **settings)
    Recorder(folder / "run").attach(trainer)
    return opened(folder / "run", *tiny.trained(trainer))


def opened(folder, completions, advantages):
    run = rewards.load(folder)
    assert run.steps["completion"].to_pylist() == completions
    assert np.count_nonzero(advantages) > len(advantages) / 2
    assert score(run).advantages.tolist() == pytest.approx(advantages, abs=1e-4)
    return run


def weights(run):
    return {name: run.spec.knobs[name] for name in run.spec.model.terms}


def group_sizes(run):
    return np.bincount(run.groups[0]).tolist()


@pytest.mark.parametrize("rule", RULES)
def test_the_rule_weights_step_and_split_are_the_trainers(tmp_path, rule):
    run = recorded(tmp_path, reward_weights=[2, 0.3], num_generations_eval=2, **EVALUATED, **RULES[rule])
    assert (run.spec.model.advantage, weights(run)) == (rule, {"length": 2, "hedges": 0.3})
    assert match_of(run).headline == "Matches the stored advantages"
    # The trainer evaluates after its second step and after its last.
    episodes = run.episodes
    assert episodes["split"].tolist() == ["train"] * 16 + ["eval"] * 8 + ["train"] * 8 + ["eval"] * 8
    assert episodes["trainer_step"].tolist() == np.repeat(["0", "1", "2", "2", "3"], 8).tolist()
    assert group_sizes(run) == [4] * 4 + [2] * 4 + [4] * 2 + [2] * 4
    assert not {"trainer_step", "batch"} & {*run.signals, *run.outcomes}


@pytest.mark.parametrize("rule", ["gdpo", "rloo-batch"])
def test_evaluation_groups_of_one_have_no_advantage(tmp_path, rule):
    run = recorded(tmp_path, num_generations_eval=1, per_device_eval_batch_size=4, **EVALUATED, **RULES[rule])
    assert group_sizes(run) == [4] * 4 + [1] * 4 + [4] * 2 + [1] * 4


def test_rloo_pays_for_its_kl_after_clipping(tmp_path):
    run = recorded(tmp_path, rloo=True, beta=0.2, reward_clip_range=(1.0, 4.0))
    assert weights(run) == {"length": 1, "hedges": 1, "trainer_kl": -0.2}
    assert score(run).terms[["trainer_kl", "adjustment"]].abs().max().min() > 0.05


def test_a_flat_group_matches_despite_single_precision(tmp_path):
    def flat(completions, **_):
        return [10.1] * len(completions)

    trainer = tiny.trainer(tmp_path, [flat], num_generations=7, per_device_train_batch_size=7, max_steps=1)
    Recorder(tmp_path / "run").attach(trainer)
    _, advantages = tiny.trained(trainer)
    assert abs(advantages[0]) > 1e-3  # the trainer's mean is off in its last digit
    assert match_of(rewards.load(tmp_path / "run")).good


@pytest.mark.parametrize("chat", [False, True])
def test_a_function_can_be_given_its_arguments_again(tmp_path, chat):
    calls = []

    def spy(trainer_state, log_extra, log_metric, **arguments):
        calls.append(copy.deepcopy(arguments))
        log_extra("first_token", [ids[0] for ids in arguments["completion_ids"]])
        arguments["answer"].clear()  # the recording is not at the mercy of a function
        return length(**arguments)

    run = recorded(tmp_path, [spy], chat=chat)
    given = {key: [value for call in calls for value in call[key]] for key in calls[0]}
    kept = [json.loads(cell) for cell in run.steps["trl_arguments"].to_pylist()]
    assert {key: [row[key] for row in kept] for key in given} == given
    steps = run.steps.to_pydict()
    assert (steps["answer"], steps["topic"], steps["spellings"]) == (
        given["answer"],
        given["topic"],
        given["spellings"],
    )
    assert steps["limits/words"] == [limits["words"] for limits in given["limits"]]
    assert steps["completion_tokens"] == [len(ids) for ids in given["completion_ids"]]
    assert steps["first_token"] == [ids[0] for ids in given["completion_ids"]]
    questions = [prompt[1]["content"] if chat else prompt for prompt in given["prompts"]]
    assert steps["prompt_tokens"] == [len(question.split()) + chat for question in questions]  # a word from the system

    spec = Spec.parse("""terms.t.formula = 'words(completion) + 10 * count(prompt, "so")'""")
    texts = map(tiny.text_of, given["completions"])
    wanted = [len(text.split()) + 10 * question.count("so") for text, question in zip(texts, questions, strict=True)]
    assert score(run, spec).returns.tolist() == wanted


class Judge:
    async def __call__(self, completions, **_):
        return [completion.count("so") for completion in completions]


def counter(word):
    def occurrences(completions, **_):
        return (completion.count(word) for completion in completions)

    return occurrences


@pytest.mark.parametrize("how", ["attach", "wrap_rewards"])
def test_models_async_objects_and_functions_of_one_name(tmp_path, how):
    functions = [tiny.reward_model(), Judge(), counter("well"), partial(counter("then"))]
    recorder = Recorder(tmp_path / "run")
    if how == "wrap_rewards":
        functions = recorder.wrap_rewards(functions)
    settings = {"reward_weights": [3, 2, 1, -0.5], "scale_rewards": "batch", "num_generations_eval": 2}
    trainer = tiny.trainer(tmp_path, functions, **settings, **EVALUATED)
    if how == "attach":
        recorder.attach(trainer)
    run = opened(tmp_path / "run", *tiny.trained(trainer))
    assert weights(run) == {"judge": 3, "Judge": 2, "occurrences_2": 1, "occurrences_3": -0.5}
    assert run.episodes["split"].value_counts().to_dict() == {"train": 24, "eval": 16}
    steps = run.steps.to_pydict()
    assert steps["occurrences_3"] == [completion.count("then") for completion in steps["completion"]]


def test_a_batch_that_is_trained_on_twice_is_recorded_once(tmp_path):
    run = recorded(tmp_path, num_iterations=2, max_steps=4)
    assert run.episodes["trainer_step"].tolist() == ["0"] * 8 + ["2"] * 8


def test_a_second_trainer_adds_groups_and_a_second_hook_adds_nothing(tmp_path):
    recorder = Recorder(tmp_path / "run")
    for functions in ([length], recorder.wrap_rewards([length])):
        trainer = tiny.trainer(tmp_path, functions, max_steps=1)
        recorder.attach(trainer)
        recorder.attach(trainer)
        trainer.train()
    assert group_sizes(rewards.load(tmp_path / "run")) == [4] * 4


def test_columns_named_like_ours_keep_their_values(tmp_path):
    def reward(completions, **_):
        return length(completions)

    def topic(completions, **_):
        return [completion.count("so") for completion in completions]

    data = tiny.dataset().add_column("step", range(8)).add_column("split", ["mine"] * 8).add_column("done", [1] * 8)
    run = recorded(tmp_path, [reward, topic], data=data.add_column("agent_id", list("abcdefgh")))
    assert weights(run) == {"reward": 1, "topic": 1}
    assert run.keys == ("episode",)
    assert set(run.steps["dataset_split"].to_pylist()) == {"mine"}
    assert set(run.steps["dataset_topic"].to_pylist()) == {"sums", "shapes"}
    assert len(set(run.steps["dataset_step"].to_pylist())) == 6


def test_odd_values_cost_only_themselves(tmp_path):
    with Recorder(tmp_path / "run") as recorder:
        (function,) = recorder.wrap_rewards(length)
        odd = {"picture": [Image.new("RGB", (2, 2))] * 2, "mixed": [1, "one"], "huge": [10**30, 1], "empty": [[{}]] * 2}
        with pytest.warns(UserWarning, match="Each Image in 'picture' is left out") as warned:
            for _ in range(2):
                function(prompts=["q", "q"], completions=["a\ud800", "abc"], **odd)
    assert len(warned) == 1
    run = rewards.load(tmp_path / "run")
    assert score(run).returns.tolist() == [0.2, 0.3] * 2
    assert run.steps["mixed"].to_pylist() == ["1", "one"] * 2


def test_training_goes_on_when_the_recording_cannot(tmp_path):
    trainer = tiny.trainer(tmp_path, [length])
    Recorder(tmp_path / "run").attach(trainer)
    (tmp_path / "run").rename(tmp_path / "moved")
    (tmp_path / "run").write_text("a file in the folder's place")
    with pytest.warns(UserWarning, match="A batch was not recorded"):
        trainer.train()
    assert trainer.state.global_step == 3


def test_what_cannot_be_recorded_is_refused_at_once(tmp_path):
    recorder = Recorder(tmp_path / "run")
    with pytest.raises(RewardError, match="GRPOTrainer or RLOOTrainer, not a list"):
        recorder.attach([length])
    for functions in (["lab/judge", length], [tiny.reward_model()]):
        with pytest.raises(RewardError, match=r"Use recorder\.attach"):
            recorder.wrap_rewards(functions)


@pytest.mark.parametrize("chat", [False, True])
def test_the_trainers_own_log_has_texts_and_messages(tmp_path, chat):
    trainer = tiny.trainer(tmp_path, [length, hedges], chat=chat, log_completions=True, num_completions_to_print=1)
    trainer.train()
    run = rewards.load(tmp_path / "output")
    spec = Spec.parse("""terms.t = { formula = 'len(completion) / 10', when = '"then" in prompt' }""")
    assert score(run, spec).returns.tolist() == pytest.approx(run.steps["length"].to_pylist())
    if chat:
        last = json.loads(run.steps["trl_arguments"][-1].as_py())
        assert last == {"prompts": trainer._logs["prompt"][-1], "completions": trainer._logs["completion"][-1]}


def test_a_log_of_tool_calls_keeps_its_messages(tmp_path):
    """The trainer writes its log by this call, which stores messages of differing shapes as JSON."""
    call = {"role": "assistant", "content": "", "tool_calls": [{"name": "add"}]}
    chats = [[call, {"role": "tool", "content": "3"}], [{"role": "assistant", "content": "4"}]]
    prompt = [{"role": "system", "content": "12"}, {"role": "user", "content": [{"type": "text", "text": "Add."}]}]
    log = {"step": [1, 1], "prompt": [prompt] * 2, "completion": chats, "right": [1, 0], "advantage": [0.707, -0.707]}
    without_calls = log | {"step": [2, 2], "completion": [chats[1]] * 2}
    for step, table in enumerate([log, without_calls], 1):
        file = tmp_path / f"completions_{step:05}.parquet"
        pq.write_table(Dataset.from_dict(table, on_mixed_types="use_json").data.table, file)
    for source, count in ((tmp_path / "completions_00001.parquet", 2), (tmp_path, 4)):
        steps = rewards.load(source).steps.to_pydict()
        assert steps["prompt"] == ["system: 12\nuser: Add."] * count
        assert steps["completion"] == ["assistant: \ntool: 3", "4", "4", "4"][:count]
        kept = [json.loads(cell) for cell in steps["trl_arguments"][:2]]
        assert kept == [{"prompts": prompt, "completions": chat} for chat in chats]


def test_two_processes_make_one_recording_of_whole_groups(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "tests.real_trl.two_processes", tmp_path],
            cwd=Path(__file__).parents[2],
            env=os.environ | shared | {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in "01"
    ]
    try:
        errors = [process.communicate(timeout=300)[1] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0, 0], errors

    for name in ("attached", "wrapped"):
        run = opened(tmp_path / name, *json.loads((tmp_path / f"{name}.json").read_text()))
        assert group_sizes(run) == [4] * 6
        assert weights(run) == {"length": 2, "hedges": 0.5}
        assert run.steps.to_pandas().groupby("group")["answer"].nunique().max() == 1
    assert "Record in every process" in errors[0]
    assert group_sizes(rewards.load(tmp_path / "main-only")) == [4, 2] * 2
