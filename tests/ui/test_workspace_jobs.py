"""A job's record says what became of it, whoever asks and whenever."""

import subprocess
import sys
import threading

import pytest
from pydantic import BaseModel

from rewards import RewardError
from rewards.workspace import jobs, stored_runs
from rewards.workspace.hosting import data_folder
from rewards.workspace.jobs import JobKind

COUNTING = JobKind("count", page="runs")
STUDY = JobKind("study", page="train", works_on_run=True)


class Tally(BaseModel):
    count: int


def ended(job):
    job.wait(60)
    return job.again()


def until_told(reporter):
    while not reporter.should_stop:
        reporter.progress("Counting", 0.5)
        threading.Event().wait(0.01)


def test_what_a_job_made_is_kept_with_its_details_and_is_news_until_it_is_seen(tmp_path):
    def work(reporter):
        reporter.details(Tally(count=3))
        return data_folder.store_file("made.csv", b"reward\n1\n")

    job = ended(jobs.start(tmp_path, COUNTING, "trading", work, most_running=1))
    assert (job.record.state, job.details(Tally)) == ("done", Tally(count=3))
    assert stored_runs.is_own(tmp_path, job.record.made)
    assert jobs.unseen(tmp_path) == jobs.of_run(tmp_path, job.record.made) == [job]
    assert jobs.of_run(tmp_path, "trading") == []
    job.mark_seen()
    assert (jobs.unseen(tmp_path), jobs.all_of(tmp_path)) == ([], [job])


@pytest.mark.parametrize(
    ("error", "told"),
    [(RewardError("no apples.", code="bad-value"), "no apples."), (KeyError("x"), "fault of its own")],
)
def test_a_failure_is_recorded(tmp_path, error, told):
    def work(_reporter):
        raise error

    job = ended(jobs.start(tmp_path, COUNTING, "trading", work, most_running=1))
    assert job.record.state == "failed"
    assert told in job.record.error


def test_one_of_a_kind_runs_in_a_workspace_and_a_cancelled_one_frees_its_place(tmp_path):
    mine, yours = tmp_path / "mine", tmp_path / "yours"
    first = jobs.start(mine, STUDY, "trading", until_told, most_running=2)
    with pytest.raises(RewardError, match="a study is under way already"):
        jobs.start(mine, STUDY, "grid", until_told, most_running=2)
    with pytest.raises(RewardError, match="no room for another study"):
        jobs.start(yours, STUDY, "grid", until_told, most_running=1)
    first.cancel()
    assert ended(first).record.state == "cancelled"
    second = jobs.start(yours, STUDY, "grid", until_told, most_running=1)
    second.stop()
    assert ended(second).record.state == "done"
    assert [job.id for job in jobs.of_run(mine, "trading")] == [first.id]
    first.delete()
    assert jobs.all_of(mine) == []


def test_a_job_runs_while_its_server_does_and_is_cut_short_when_that_is_killed(tmp_path):
    script = (
        "import pathlib, sys\n"
        "from rewards.workspace import jobs\n"
        "work = lambda reporter: (reporter.progress('Half', 0.5), print(flush=True), sys.stdin.read())\n"
        "kind = jobs.JobKind('count', 'runs')\n"
        "jobs.start(pathlib.Path(sys.argv[1]), kind, 'trading', work, most_running=1).wait(600)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        server.stdout.readline()
        states = [job.record.state for job in jobs.unseen(tmp_path)]
        server.kill()
    (job,) = jobs.unseen(tmp_path)
    assert (states, job.record.state, job.record.activity) == (["running"], "interrupted", "Half")


def test_a_damaged_or_later_record_is_passed_over_and_left_alone(tmp_path):
    for name, text in (("a", "{"), ("b", '{"format": 2}')):
        (tmp_path / "jobs" / name).mkdir(parents=True)
        (tmp_path / "jobs" / name / "job.json").write_text(text)
    assert jobs.all_of(tmp_path) == []
    assert (tmp_path / "jobs/b/job.json").read_text() == '{"format": 2}'
