"""A local Dask cluster gives the local results, also when it loses a worker."""

import json
import os
import signal
import socket

import pandas as pd
import pytest
from distributed import Client, LocalCluster

from rewards import Run, Spec, load, score
from rewards.core import progress
from rewards.core.run.parts import workers
from tests.scale.test_parts import log
from tests.scale.test_same_as_small import vector_log

SPEC = (
    'discount = 0.9\n[terms.z]\nformula = "zscore(speed - prev(speed))"\n[terms.end]\nformula = "cost"\nwhen = "last"'
)


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options, scheduler_port=0, silence_logs=50) as started:
        yield started


def test_the_command_agrees_with_the_local_one(cluster, cut, write, scored):
    words = cut(log(), 7), "--spec", write("spec.toml", SPEC)
    there, here = scored(*words, "--dask", cluster.scheduler_address), scored(*words)
    frames = [pd.json_normalize(it["episodes"]) for it in (there, here)]
    pd.testing.assert_frame_equal(*frames, rtol=1e-12)
    assert json.dumps(there["notes"]) == json.dumps(here["notes"])


def test_arrays_running_values_and_texts_reach_the_workers(cluster, cut, on_disk):
    frame = pd.DataFrame({"episode": "e", "x": [[1, 2], [3, 4], [5, 6]], "said": ["a b", "a b", "c"], "reward": 0.0})
    spec = Spec.parse("""
terms.arrays.formula = "sum(cumsum(x, x == 4) * [1, 100])"
terms.texts.formula = "count(said, '[a-z]') * (said == prev(said))"
""")
    terms = score(load(cut(frame, 1), dask=cluster.scheduler_address), spec).terms
    assert terms.iloc[0].to_dict() == {"arrays": (1 + 4 + 9) + 100 * (2 + 4 + 10), "texts": 2 + 2 + 0}


def test_a_worker_that_dies_midway_costs_nothing(cluster, cut, on_disk, monkeypatch):
    frame, spec = log(12), Spec.parse(SPEC)
    run = load(cut(frame, 7), dask=cluster.scheduler_address)
    with Client(cluster, set_as_default=False) as client:
        victims = list(client.run(os.getpid).values())[:1]

    def kill(stage, done, _):
        if stage.startswith("Summing") and done == 5:
            os.kill(victims.pop(), signal.SIGKILL)

    monkeypatch.setattr(progress, "_listener", kill)
    terms = score(run, spec).terms
    assert victims == []
    pd.testing.assert_frame_equal(terms, score(Run(frame), spec).terms, rtol=1e-12)


def test_what_a_cluster_cannot_do_is_said(cluster, cli, write, monkeypatch):
    code, _, err = cli("score", write("log.csv", log().to_csv()), "--dask", cluster.scheduler_address)
    assert (code, "a Dask cluster reads a run, or step tables in Parquet" in err) == (2, True)
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        code, _, err = cli("score", "trading", "--dask", f"127.0.0.1:{closed.getsockname()[1]}")
    assert (code, "can't be reached" in err) == (2, True)


def test_a_users_function_runs_in_this_process_on_whole_episodes(cluster, cut, on_disk):
    frame = pd.DataFrame({"episode": ["a", "a", "a", "b"], "x": [1.0, 2.0, 4.0, 8.0], "reward": 0.0})
    functions = {"so_far": lambda x: x.cumsum(), "process": lambda x: os.getpid()}
    terms = score(load(cut(frame, 2), dask=cluster.scheduler_address), functions).terms
    assert terms.to_dict("list") == {"so_far": [1 + 3 + 7, 8], "process": [os.getpid()] * 2}


def test_a_log_with_autoreset_rows_is_read_from_its_copy(cluster, cut):
    run = load(cut(vector_log(), 100), dask=cluster.scheduler_address)
    assert score(run).returns.tolist() == [20] * 12
    assert "cluster-reads-copy" in [note.code for note in run.coded_notes]
