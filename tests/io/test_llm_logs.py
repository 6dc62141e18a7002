"""Logs of verifiers, prime-rl, Tinker and Inspect. The real libraries wrote the files, and the truths beside them."""

import gzip
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from rewards import RewardError, Spec, load, score
from rewards.core.scoring.reconcile import match_of
from rewards.io.readers.llm import inspect_files

FILES = Path(__file__).parent / "files"
TRACES = FILES / "verifiers" / "traces.jsonl"
RESULTS = FILES / "verifiers" / "results"
TINKER = FILES / "tinker"
EVAL = FILES / "inspect" / "sums.eval"


def truth(name):
    return json.loads((FILES / name).read_text())


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def saved(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def weights(run):
    return {name: run.spec.knobs[name] for name in run.spec.model.terms}


def codes(run):
    return [note.code for note in run.coded_notes]


def test_traces_pay_their_scores_times_their_weights():
    run = load(TRACES)
    paid = truth("verifiers/traces.truth.json")
    wanted = {name: paid[name][0] for name in "abcg"} | {"e/0": paid["e"][0], "e/1": paid["e"][1], "f/0": paid["f"][0]}
    assert score(run).returns.to_dict() == pytest.approx(wanted)
    assert weights(run) == {"correct": 2, "brevity": 0.5}
    assert {"traces-empty", "traces-unscored", "traces-failed"} <= set(codes(run))
    assert run.episodes.loc["g", ["trainer_step", "split"]].tolist() == ["2", "eval"]


def test_traces_have_advantages_without_division_and_a_failed_one_has_none():
    advantages = score(load(TRACES)).advantages
    assert advantages[["a", "b"]].tolist() == [1.1875, -1.1875]  # 2.5 and 0.125
    assert advantages[["e/0", "e/1", "f/0"]].tolist() == pytest.approx(np.array([2.25, 0.5, 2]) - 4.75 / 3)
    assert advantages[["c", "g"]].isna().all()


def test_prime_rls_folders_overlap_and_each_episode_counts_once(tmp_path):
    episodes = {episode["id"]: episode for episode in lines(TRACES)}
    layout = {"1/train/all": "abcd", "1/train/effective": "ab", "2/train/all": "ef", "2/eval/all": "g"}
    for folder, names in layout.items():
        saved(tmp_path / f"out/rollouts/step_{folder}/traces.jsonl", [episodes[name] for name in names])
    saved(tmp_path / "out/metrics.jsonl", [{"step": 1, "reward/mean": 1.3}])
    for folder in ("out", "out/rollouts"):
        run = load(tmp_path / folder)
        assert score(run).returns.to_dict() == score(load(TRACES)).returns.to_dict()
        assert run.episodes.loc[["a", "c"], "subset"].tolist() == ["effective", "all"]
    assert "metrics.jsonl" in " ".join(load(tmp_path / "out").notes)
    assert list(load(tmp_path / "out/rollouts/step_1").episodes.index) == ["a", "b", "c"]


def test_an_evaluation_is_grouped_by_task(tmp_path):
    episodes = [{key: it for key, it in episode.items() if key not in ("group", "run")} for episode in lines(TRACES)]
    run = load(saved(tmp_path / "traces.jsonl", episodes))
    assert score(run).advantages[["a", "b", "g"]].tolist() == [0.875, -1.5, 0.625]  # their mean is 1.625


def test_a_weight_that_differs_between_traces_and_a_reward_named_like_a_key(tmp_path):
    first, second = lines(TRACES)[:2]
    first["traces"][0]["rewards"] = {"reward": {"score": 1, "weight": 2}}
    second["traces"][0]["rewards"] = {"reward": {"score": 0.5, "weight": 3}}
    run = load(saved(tmp_path / "traces.jsonl", [first, second]))
    assert score(run).returns.tolist() == [2, 1.5]
    assert "weights-vary" in codes(run)


def test_stored_advantages_check_the_traces(tmp_path):
    episodes = lines(TRACES)[:2]
    for episode, advantage in zip(episodes, (1.1875, -1.1875), strict=True):
        episode["traces"][0]["nodes"][1]["advantages"] = [advantage] * 3
    assert match_of(load(saved(tmp_path / "traces.jsonl", episodes))).good


@pytest.mark.parametrize("path", [RESULTS, RESULTS / "results.jsonl"])
def test_results_give_the_rubrics_weights_and_advantages(path):
    run = load(path)
    assert weights(run) == {"correct_answer": 1, "tagged": 0.2}
    assert match_of(run).good
    assert score(run).advantages.tolist() == pytest.approx(truth("verifiers/results.truth.json"))
    assert set(run.episodes["policy"]) == {"mock"}
    assert run.steps["answer"][-1].as_py() == "007"


def test_results_of_early_releases_have_no_metrics_or_example_id(tmp_path):
    kept = ("prompt", "completion", "answer", "task", "reward", "correct_answer", "tagged")
    run = load(
        saved(tmp_path / "results.jsonl", [{key: it[key] for key in kept} for it in lines(RESULTS / "results.jsonl")])
    )
    assert weights(run) == {"correct_answer": 1, "tagged": 0.2}
    assert score(run).advantages.tolist() == pytest.approx(truth("verifiers/results.truth.json"))


def test_results_that_no_weights_fit_are_not_given_any(tmp_path):
    records = [it | {"reward": it["correct_answer"] * it["tagged"]} for it in lines(RESULTS / "results.jsonl")]
    run = load(saved(tmp_path / "results.jsonl", records))
    assert not match_of(run).good
    assert score(run).returns.tolist() == [it["reward"] for it in records]


@pytest.mark.parametrize(
    ("log", "paid"), [("stock", {"correct": 1, "format": 0.25}), ("turns", {"calls": -0.1, "won": 2})]
)
def test_tinker_gives_its_own_totals_and_advantages(log, paid):
    run = load(TINKER / log)
    scores, wanted = score(run), truth("tinker/truth.json")[log]
    assert scores.returns.to_dict() == pytest.approx({name: total for name, (total, _) in wanted.items()})
    assert scores.advantages.to_dict() == pytest.approx({name: it for name, (_, it) in wanted.items()}, abs=1e-6)
    assert weights(run) == paid
    assert match_of(run).good


def test_tinkers_format_weight_is_its_format_coef():
    run = load(TINKER / "stock" / "iteration_000000")
    assert score(run, run.spec.set({"format": 0.5})).returns.tolist() == [1, 0.5, -0.5, 0, -0.5, 0]


def test_tinker_asks_for_a_format_weight_that_never_shows(tmp_path):
    records = lines(TINKER / "stock/iteration_000001/train_rollout_summaries.jsonl")[:3]
    path = saved(tmp_path / "upload", records)
    assert [note.question.key for note in load(path).coded_notes if note.question] == ["weight.format"]
    assert weights(load(path, {"weight.format": 0.25})) == {"correct": 1, "format": 0.25}


def test_tinker_with_a_constant_a_final_reward_without_parts_and_a_total_that_disagrees(tmp_path):
    records = lines(TINKER / "turns/iteration_000000/train_rollout_summaries.jsonl")
    for record in records:
        record["trajectory_metrics"] = {}
        for step in record["steps"]:
            step["reward"] += 0.5
            record["total_reward"] += 0.5
    run = load(saved(tmp_path / "a.jsonl", records))
    assert weights(run) == {"calls": -0.1, "constant": 0.5, "final_reward": 1}
    assert match_of(run).good
    records[0]["total_reward"] = 9
    records[1]["final_reward"] = float("nan")
    run = load(saved(tmp_path / "b.jsonl", records))
    assert score(run).returns.tolist()[:2] == pytest.approx([9, 1.1])  # −0.4, and 0.5 on each of three steps
    assert not match_of(run).good


@pytest.mark.parametrize("name", ["sums.eval", "sums.json"])
def test_inspects_scores_are_converted_as_inspect_does(name):
    run = load(EVAL.with_name(name))
    terms = score(run).terms
    for episode, wanted in truth("inspect/truth.json").items():
        (row,) = run.episode(run.position(episode)).to_pylist()
        assert row["completion"] == wanted.pop("completion")
        assert terms.loc[episode, list(wanted)].to_dict() == wanted
    assert run.groups[1] == ("a", "b")
    assert run.episodes["finished"].to_dict() == {it: it != "b/3" for it in truth("inspect/truth.json")}


def test_inspect_takes_weights_and_a_folder_of_logs(tmp_path):
    shutil.copy(EVAL, tmp_path / "one.eval")
    shutil.copy(EVAL.with_suffix(".json"), tmp_path / "two.json")
    run = load(tmp_path, {"terms": "match,brevity", "weight.match": 2, "weight.brevity": 0.5})
    assert score(run).returns.tolist() == [2.5, 2.5, 0.25, 2.25, 2, 0] * 2
    assert len(run.groups[1]) == 4


def test_inspects_lists_unknown_words_and_attachments(tmp_path):
    log = truth("inspect/sums.json")
    first, second = log["samples"] = log["samples"][:2]
    first |= {"scores": {"marks": {"value": [1, "P"]}, "judge": {"value": "C"}}, "attachments": {"x": "Long."}}
    first["input"] = [{"role": "user", "content": "attachment://x"}]
    second["scores"] = {"marks": {"value": [True, "I"]}, "judge": {"value": "unsure"}}
    (tmp_path / "log.json").write_text(json.dumps(log))
    run = load(tmp_path / "log.json")
    assert score(run).terms.to_dict("list") == {"marks_0": [1, 1], "marks_1": [0.5, 0], "judge": [1, 0]}
    assert "such as 'unsure'" in " ".join(run.notes)
    assert run.steps["prompt"][0].as_py() == "Long."


def test_an_inspect_log_that_is_still_being_written(tmp_path):
    with inspect_files.zipfile.ZipFile(EVAL) as whole, zipfile.ZipFile(tmp_path / "log", "w") as part:
        for name in whole.namelist()[:3]:
            part.writestr(name, whole.read(name), zipfile.ZIP_DEFLATED)
    run = load(tmp_path / "log")
    assert list(run.episodes.index) == ["a/1", "b/1"]
    assert "unfinished-log" in codes(run)


def test_an_inspect_log_past_the_limit_is_read_from_its_summaries_or_refused(monkeypatch):
    returns = score(load(EVAL)).returns.to_dict()
    monkeypatch.setattr(inspect_files, "MAX_UNPACKED_BYTES", 20_000)
    assert score(load(EVAL)).returns.to_dict() == returns
    assert "only-summaries" in codes(load(EVAL))
    monkeypatch.setattr(inspect_files, "MAX_MEMBER_BYTES", 100)
    with pytest.raises(RewardError, match=r"header\.json: it unpacks to over") as error:
        load(EVAL)
    assert error.value.code == "too-large"


@pytest.mark.parametrize(
    ("path", "answer", "right"),
    [
        (TRACES, "answer", [1, 0, 0, 1, 0, 1, 1]),
        (RESULTS, "answer", [1, 1, 0, 0, 1, 0, 1, 1, 1, 0, 0, 0]),
        (EVAL, "target", [1, 1, 0, 1, 1, 0]),
    ],
)
def test_formulas_and_functions_read_the_texts(path, answer, right):
    def correct(completions, **columns):
        return [float(wanted in chat[-1]["content"]) for chat, wanted in zip(completions, columns[answer], strict=True)]

    run = load(path)
    assert score(run, Spec.parse(f"terms.correct.formula = '{answer} in completion'")).returns.tolist() == right
    assert score(run, correct).returns.tolist() == right


LOGS = [TRACES, RESULTS / "results.jsonl", TINKER / "turns/iteration_000000/train_rollout_summaries.jsonl"]


@pytest.mark.parametrize("path", [*LOGS, EVAL.with_suffix(".json"), EVAL])
def test_a_file_opens_under_any_name_and_is_stored_as_a_run(path, tmp_path):
    data = path.read_bytes()
    (tmp_path / "upload").write_bytes(data if path == EVAL else gzip.compress(b"\xef\xbb\xbf" + data))
    load(tmp_path / "upload").save(tmp_path / "run")
    assert score(load(tmp_path / "run")).returns.to_dict() == score(load(path)).returns.to_dict()


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        (
            LOGS[0],
            '"score":0.0',
            '"score":"no"',
            r"record 2, 'traces.0.rewards.correct.score' should be a valid number",
        ),
        (LOGS[0], '"parent":0', '"parent":1', "record 1, the parent of message 1 should be an earlier one"),
        (LOGS[1], '"reward": 0.2,', "", "record 3 has no 'reward'"),
        (LOGS[2], '"traj_idx": 1', '"traj_idx": 0', "train/0/0/0 is in it twice"),
        (LOGS[2], '"final_ob_len": 3}', '"final_ob_len": 3} 7', "record 2 should be an object"),
        (EVAL.with_suffix(".json"), '"epoch": 2', '"epoch": 1', "sample 3 has the id and epoch of an earlier one"),
    ],
)
def test_a_spoiled_record_is_named(path, old, new, message, tmp_path):
    (tmp_path / path.name).write_text(path.read_text().replace(old, new))
    with pytest.raises(RewardError, match=rf"{path.name}: .*{message}"):
        load(tmp_path / path.name)


@pytest.mark.parametrize("damage", [lambda data: data[:9000], lambda data: data[:2000] + bytes(50) + data[2050:]])
def test_a_damaged_inspect_log_is_refused(damage, tmp_path):
    (tmp_path / "log.eval").write_bytes(damage(EVAL.read_bytes()))
    with pytest.raises(RewardError, match=r"log\.eval: the Inspect log is cut short or damaged"):
        load(tmp_path / "log.eval")


def test_traces_of_earlier_releases(tmp_path):
    """In 0.3 the task and the run are the trace's. In 0.2 a line is a trace, and its rewards are weighted numbers."""
    traces = [it["traces"][0] | {"run": {"type": "train", "step": 3}} for it in lines(TRACES)[:2]]
    run = load(saved(tmp_path / "0.3", [{"id": it["id"], "env": {"id": ""}, "traces": [it]} for it in traces]))
    assert score(run).advantages.tolist() == [1.1875, -1.1875]
    assert (run.episodes["trainer_step"].tolist(), run.steps["answer"].to_pylist()) == (["3", "3"], ["4", "4"])
    weighted = [{name: it["score"] * it["weight"] for name, it in trace["rewards"].items()} for trace in traces]
    run = load(saved(tmp_path / "0.2", [it | {"rewards": paid} for it, paid in zip(traces, weighted, strict=True)]))
    assert score(run).returns.tolist() == [2.5, 0.125]
    assert run.spec.model.terms["correct"].recorded_with == "unknown"


def test_a_sample_that_the_zips_directory_has_lost_is_missed(tmp_path):
    before, _, after = EVAL.read_bytes().rpartition(b"samples/a_epoch_2")
    (tmp_path / "log.eval").write_bytes(before + b"sXmples/a_epoch_2" + after)
    assert "only 5 of the evaluation's 6 samples" in " ".join(load(tmp_path / "log.eval").notes)
