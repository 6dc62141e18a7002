import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from rewards import Spec
from rewards.core.errors import RewardError
from rewards.training.plan import TrainingPlan
from rewards.training.process import TrainingProcess
from rewards.ui.train import jobs as train_jobs
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server
from tests.training.lever import LEVER, SPEC

ENDLESS = TrainingPlan(LEVER, Spec.parse(SPEC), seeds=1, seconds=3600)


@pytest.fixture(autouse=True)
def where_the_lever_is_found(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])


def until(holds):
    deadline = time.monotonic() + 180
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_curves_arrive_while_it_runs_and_a_stop_keeps_the_rollouts():
    job = TrainingProcess(ENDLESS, lambda run: run.episodes["policy"].tolist())
    try:
        until(lambda: job.points or not job.running)
        assert job.running
        job.stop()
        job.wait(180)
        assert (job.kept, job.error) == (["trained"] * 8, None)
    finally:
        job.cancel()


def test_cancelling_keeps_nothing_and_ends_the_worker():
    job = TrainingProcess(ENDLESS, lambda run: run)
    job.cancel()
    assert (job.running, job.kept, job.error, psutil.pid_exists(job.process.pid)) == (False, None, None, False)


def test_bad_input_and_a_killed_worker_are_told():
    job = TrainingProcess(TrainingPlan("Hoper-v5", ENDLESS.spec), lambda run: run)
    job.wait(180)
    assert "Did you mean 'Hopper-v5'" in job.error
    job = TrainingProcess(ENDLESS, lambda run: run)
    job.process.kill()
    job.wait(180)
    assert "ended unexpectedly" in job.error


def test_the_worker_does_not_outlive_a_killed_parent():
    script = (
        "from rewards.training.process import TrainingProcess; from rewards.training.plan import TrainingPlan\n"
        "from rewards import Spec\n"
        "job = TrainingProcess(TrainingPlan('trading', Spec.load('trading'), seconds=3600), print)\n"
        "print(job.process.pid, flush=True); job.wait()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()

    def gone():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    try:
        until(gone)
    finally:
        if not gone():
            worker.kill()


@pytest.mark.parametrize(
    ("env", "budget"), [("CartPole-v1", {}), ("trading", {"seconds": 301}), ("trading", {"seeds": 6})]
)
def test_a_shared_server_runs_only_short_built_in_jobs(env, budget, monkeypatch):
    monkeypatch.setattr(server, "is_private", lambda: False)
    desk = Desk(library.RunRef("trading"))
    with pytest.raises(RewardError, match="this server is shared"):
        train_jobs.start(desk, TrainingPlan(env, desk.spec, **budget))
