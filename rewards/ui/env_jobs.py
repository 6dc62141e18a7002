"""What Hunt's and Train's jobs have in common: their limits, which one a page shows, and its progress bar."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, cast

import streamlit as st
from pydantic import BaseModel

from rewards.core.domains import domains
from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.training.catalog import task_class_of, trainable_domains
from rewards.training.process import WorkerProcess, with_own_code
from rewards.ui import acting, job_watch
from rewards.views.data import last_value
from rewards.views.text import markdown
from rewards.workspace import jobs
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import data_folder, server
from rewards.workspace.jobs import DetailsT, Job, JobKind, JobReporter, JobWork

MOST_SECONDS = 3600
# The most, on a server that others can reach.
SHARED_JOBS = 2
SHARED_SECONDS = 300

_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class JobWithDetails(Generic[DetailsT]):
    """A job and what it has saved, as they stood when they were read. A subclass names the `model` of that."""

    model: ClassVar[type[BaseModel]]
    job: Job
    details: DetailsT

    @classmethod
    def of(cls, job: Job | None) -> Self | None:
        """None if there is no job, or if its details are gone."""
        details = job.details(cls.model) if job else None
        return cls(job, cast(DetailsT, details)) if job and details else None


def most_seconds() -> int:
    """The longest job that this server takes."""
    return MOST_SECONDS if server.is_private() else SHARED_SECONDS


def check_env_is_allowed(env: str, verb: str) -> None:
    """A shared server runs no Gymnasium id, since one may import a module. `verb` is such as "trains"."""
    if not server.is_private() and env not in trainable_domains():
        places = " and ".join(task_class_of(domain).described_as for domain in trainable_domains())
        raise RewardError(f"this server is shared, so it {verb} only in {places}.", code="not-allowed")


def run_title(desk: Desk) -> str:
    """What to call the open run in the name of its copy."""
    sample_domain = domains().get(desk.ref.ref)
    return sample_domain.title if sample_domain else desk.title


def run_to_join(desk: Desk) -> Run:
    """The open run, ready to say what its own spec would have paid new episodes."""
    return with_own_code(desk.run, desk.code)


def start(desk: Desk, kind: JobKind, work: JobWork, details: BaseModel) -> Job:
    """Start a job on the open run, and have its page show it."""
    most_running = max(2, os.cpu_count() or 1) if server.is_private() else SHARED_JOBS
    job = jobs.start(desk.folder, kind, desk.ref.ref, work, most_running=most_running, details=details)
    desk.view_of(kind.page)["job"] = [job.id]
    return job


def follow(
    process: WorkerProcess[Any], reporter: JobReporter, report: Callable[[], tuple[BaseModel, str, float]]
) -> str | None:
    """As a job's work: see a process to its end, and give the `ref` of what it has kept.

    `report` gives the job's details as they stand, its activity, and the share of that which is done.
    """
    saved = None
    try:
        is_running = True
        while is_running:
            process.wait(_POLL_SECONDS)
            is_running = process.running
            if reporter.should_stop and not process.stopping:
                process.stop()
            details, activity, done = report()
            if details != saved:
                reporter.details(saved := details)
            if is_running:
                reporter.progress(activity, done)
    except jobs.JobCancelled:
        process.cancel()
        if process.kept:  # it was too late to stop the run's being stored
            data_folder.discard(process.kept.ref)
        raise
    finally:
        process.cancel()
    if process.error:
        raise RewardError(process.error, code="bad-input")
    return process.kept.ref if process.kept else None


def to_show(desk: Desk, kind: JobKind) -> Iterator[Job]:
    """The jobs that the kind's page could show, best first: one under way, or else the open run's.

    The URL may name an earlier one.
    """
    of_kind = jobs.all_of(desk.folder, kind)
    in_url = last_value(desk.view_of(kind.page), "job")
    of_this_run = [job for job in of_kind if job.is_of(desk.ref.ref)]
    yield from (job for job in of_kind if job.running)
    yield from (job for job in of_this_run if not job.is_seen)
    yield from (job for job in of_kind if job.id == in_url)
    yield from of_this_run


def show_progress(job: Job, can_stop: bool, about_stopping: str) -> None:
    """A running job's bar, with the buttons that end it."""
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.progress(job.record.done, markdown(f"{job.record.activity}. You can leave this page."))
        is_off = job.is_stopping or not can_stop
        acting.button("Stop and keep", job.stop, about=job.id, disabled=is_off, help=about_stopping)
        acting.button("Cancel", job.cancel, about=job.id, help="Stop now and keep nothing")


def show_why_no_results(job: Job) -> bool:
    """Say why a job ended without results, and give True. For any other, give False."""
    why = job_watch.why_no_results(job)
    if why:
        {"failed": st.error, "cancelled": st.info}.get(job.record.state, st.warning)(why)
    return bool(why)
