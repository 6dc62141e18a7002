"""Which files, and which rows, belong together: the same answer in memory and on disk."""

import pandas as pd
import pytest

from rewards import RewardError, load, score
from tests.scale.test_parts import log


def lengths(run):
    return run.episodes["steps"].to_dict()


def test_files_that_start_alike_are_separate_logs(large, cut):
    run = load(cut(pd.concat([log(1), log(1)]), 10, stem="checkpoint"))
    assert lengths(run) == {"checkpoint-0.parquet/0": 10, "checkpoint-1.parquet/0": 10}
    assert run.episodes["file"].tolist() == ["checkpoint-0.parquet", "checkpoint-1.parquet"]
    assert run.notes[-1].startswith("Each file is read as a log of its own.")


def test_folders_of_parts_are_compared(large, cut, tmp_path):
    folders = [cut(log(2), 7, f"runs/{name}") for name in "ab"]
    load(folders[1]).save(tmp_path / "runs" / ".stored" / "b")
    for run in (load(tmp_path / "runs"), load(folders)):
        assert lengths(run) == {"a/0": 10, "a/1": 10, "b/0": 10, "b/1": 10}
        assert (run.episodes["file"].tolist(), run.in_memory) == (["a", "a", "b", "b"], not large)
    mixed = load([tmp_path / "runs" / ".stored" / "b", folders[0]])
    assert score(mixed).returns.tolist() == pytest.approx(log(2).groupby("episode")["reward"].sum().tolist() * 2)


@pytest.mark.parametrize("size", [7, 10])
@pytest.mark.parametrize("dropped", [[], ["step"]])
def test_ids_that_start_again_for_each_policy(large, cut, dropped, size):
    frame = pd.concat([log(2).assign(policy=name) for name in "pq"]).drop(columns=dropped)
    assert lengths(load(cut(frame, size))) == {"p/0": 10, "p/1": 10, "q/0": 10, "q/1": 10}


@pytest.mark.parametrize("size", [10, 13])
def test_an_id_that_is_used_again_after_its_end_is_refused(large, cut, size):
    frame = pd.concat([log(2), log(1)[:5]]).drop(columns="step")
    with pytest.raises(RewardError, match=r"episode 0 goes on in .* after a done flag has ended it"):
        load(cut(frame, size))


def test_long_episodes_with_no_step_column(large, cut):
    assert lengths(load(cut(log(2).drop(columns="step"), 3))) == {"0": 10, "1": 10}


def test_a_row_in_two_parts_is_refused(large, cut):
    with pytest.raises(RewardError, match="Each row needs its own episode, step and agent"):
        load(cut(pd.concat([log()[:7], log()[6:]]), 7))


def test_hive_folders_give_their_column(large, tmp_path):
    log().to_parquet(tmp_path / "log", partition_cols=["policy"])
    assert load(tmp_path / "log").episodes["policy"].to_dict() == {str(n): ("even", "odd")[n % 2] for n in range(6)}
    pd.concat([log(1).assign(agent=name) for name in "pq"]).to_parquet(tmp_path / "team", partition_cols=["agent"])
    assert lengths(load(tmp_path / "team")) == {("0", "p"): 10, ("0", "q"): 10}


def test_parts_that_spell_their_columns_in_another_case(large, cut):
    frame = log(2)
    folder = cut(frame, 7, stem="chunk")
    frame[7:14].rename(columns=str.title).to_parquet(folder / "chunk-1.parquet", index=False)
    run = load(folder)
    assert (run.in_memory, lengths(run)) == (not large, {"0": 10, "1": 10})
    assert score(run).returns.tolist() == pytest.approx(frame.groupby("episode")["reward"].sum().tolist())
