"""Feather files, as pandas, pyarrow and Polars write them, under every reader of tables."""

import gzip
import json
import subprocess
import sys

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pytest

from rewards import RewardError, load, score
from rewards.workspace import library
from rewards.workspace.hosting import data_folder

STEPS = {
    "episode": ["a", "a", "b"],
    "policy": ["greedy", "greedy", "random"],
    "info": [{"reward_speed": 1.0, "gear": "low"}, {"reward_speed": 2.0, "gear": "top"}, {"reward_speed": 4.0}],
    "reward_ctrl": [-1.0, 0.0, -3.0],
    "reward": [0.0, 2.0, 1.0],
}


def with_pandas(columns, path, compression):
    frame = pd.DataFrame(columns).astype({"policy": "category"} if "policy" in columns else {})
    frame.to_feather(path, compression=compression)


def with_pyarrow(columns, path, compression):
    pyarrow.feather.write_feather(pa.table(columns), path, compression=compression, chunksize=2)


def with_polars(columns, path, compression):
    kinds = {"policy": pl.Categorical} if "policy" in columns else {}
    pl.DataFrame(columns, schema_overrides=kinds).write_ipc(path, compression=compression)


@pytest.fixture(params=[with_pandas, with_pyarrow, with_polars])
def feather(request, tmp_path):
    def write(columns, name="log.feather", compression="uncompressed"):
        request.param(columns, tmp_path / name, compression)
        return tmp_path / name

    return write


@pytest.mark.parametrize("compression", ["uncompressed", "lz4", "zstd"])
def test_a_step_table(feather, compression):
    run = load(feather(STEPS, compression=compression))
    assert run.episodes["policy"].tolist() == ["greedy", "random"]
    assert score(run, run.spec.set({"reward_ctrl": 0.5})).returns.to_dict() == {"a": 3 - 0.5, "b": 4 - 1.5}


def test_it_is_known_by_its_content_and_may_be_gzipped(feather, write):
    data = feather(STEPS).read_bytes()
    for path in (write("steps.csv", data), write("steps.feather.gz", gzip.compress(data))):
        assert score(load(path)).returns.tolist() == [2, 1]


def test_a_vector_reward(feather):
    run = load(feather({"episode": [0, 0], "reward": [[1.0, 10.0], [2.0, 20.0]]}))
    assert score(run).terms.iloc[0].to_dict() == {"reward_0": 3, "reward_1": 30}


def test_a_trade_list(feather):
    run = load(feather({"pnl": [50.0, -20.0], "cost": [100.0, 200.0]}), {"capital": 1000})
    assert run.steps["pnl_pct"].drop_null().to_pylist() == [50 / 100, -20 / 200]


def test_a_trainers_files_are_one_log(feather, tmp_path):
    for step in (1, 2):
        chats = [[{"role": "assistant", "content": text}] for text in ("yes", "no")]
        feather({"input": ["q", "q"], "output": chats, "score": [float(step), 0.0]}, f"{step}.feather")
    run = load(tmp_path)
    assert run.origin == "verl: 4 completions"
    assert run.steps["completion"].to_pylist() == ["yes", "no", "yes", "no"]
    assert score(run).returns.tolist() == [1, 0, 2, 0]


def test_a_folder_takes_those_named_feather(feather, tmp_path):
    for name in ("1.feather", "2.feather", "3.arrow"):
        feather(STEPS, name)
    returns = score(load(tmp_path)).returns.to_dict()
    assert returns == {"1.feather/a": 2, "1.feather/b": 1, "2.feather/a": 2, "2.feather/b": 1}


def test_uploads(feather):
    data = feather(STEPS).read_bytes()
    for files, returns in (({"a.feather": data}, [2, 1]), ({"a.feather": data, "b.feather": data}, [2, 1, 2, 1])):
        assert score(library.open_run(library.RunRef(data_folder.store_files(files)))).returns.tolist() == returns


@pytest.mark.parametrize("compression", ["uncompressed", "zstd"])
def test_a_file_that_is_cut_short(feather, write, compression):
    data = feather(STEPS, compression=compression).read_bytes()
    for length in (8, len(data) // 2, len(data) - 1):
        with pytest.raises(RewardError, match=r"cut\.feather: the Feather file is cut short or damaged") as caught:
            load(write("cut.feather", data[:length]))
        assert caught.value.code == "unreadable"


def test_a_file_whose_text_is_damaged(feather, write):
    data = feather(STEPS).read_bytes().replace(b"greedy", b"\xffreedy")
    with pytest.raises(RewardError, match="the Feather file is cut short or damaged"):
        load(write("bad.feather", data))


def test_a_file_with_no_rows(feather):
    with pytest.raises(RewardError, match="there are no rows"):
        load(feather({"episode": [], "reward": []}))


def test_the_shared_files(real):
    tables = real.parent / "faults" / "tables"
    totals = pd.read_feather(tables / "steps.feather").groupby("episode")["reward"].sum().tolist()
    assert len(totals) == 6
    for name in ("steps.feather", "folder_with_feather"):
        assert score(load(tables / name)).returns.tolist() == pytest.approx(totals)


def test_categories_that_are_intervals(tmp_path):
    frame = pd.DataFrame({"reward": [1.0, 2.0, 3.0]})
    frame["bin"] = pd.cut(frame["reward"], 2)
    assert score(load(frame)).returns.tolist() == [6]
    frame.to_feather(path := tmp_path / "steps.feather")
    command = [sys.executable, "-m", "rewards", "score", path, "--format", "json"]
    (episode,) = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["episodes"]
    assert episode["return"] == 6
    cause = "cut short or damaged" if pd.__version__.startswith("3.0.") else r"as from pd\.cut"  # as Arrow reports it
    with pytest.raises(RewardError, match=rf"steps\.feather: .* {cause}"):  # in the process that wrote it
        load(path)
