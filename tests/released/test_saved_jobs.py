"""A workspace's jobs in each released format still open. Never change or remake their files."""

import shutil
from pathlib import Path

from rewards.training import summary
from rewards.ui.hunt.jobs import HuntJob
from rewards.ui.train.jobs import TrainingJob
from rewards.workspace import jobs


def test_jobs_1(tmp_path):
    """A training that has ended and been seen, and a later simulation whose server was killed."""
    workspace = shutil.copytree(Path(__file__).parent / "files/jobs-1", tmp_path / "workspace")
    simulation, ended = jobs.all_of(workspace)
    assert (simulation.record.kind, simulation.record.state) == ("simulation", "interrupted")
    assert jobs.unseen(workspace) == [simulation]
    training = TrainingJob.of(ended)
    assert (ended.record.state, ended.record.made) == ("done", training.details.kept.ref)
    assert (training.plan.env, training.plan.spec.knobs["pnl"]) == ("trading", 2)
    assert summary.verdict(training.details.results) == "1 of 1 seed beat random actions on this reward"
    assert summary.curve(training.details.points, "trained", summary.RETURN)["mean"].tolist() == [-1, 1.5]


def test_hunt_1(tmp_path):
    """A Mend of four rounds on the trading sample."""
    workspace = shutil.copytree(Path(__file__).parent / "files/hunt-1", tmp_path / "workspace")
    (job,) = jobs.all_of(workspace)
    hunt = HuntJob.of(job)
    found = hunt.found.summary
    assert (hunt.details.env, hunt.found.ref) == ("trading", job.record.made)
    assert (found.verdict, found.best_paid.policy, found.honest.policy) == ("exploit", "trim_farmer", "momentum")
    assert (found.mend.status, len(found.mend.rounds), len(found.behaviours)) == ("mended", 4, 21)
    assert found.mend.changes["trim"] == (1, 0.0484)
