"""The server's training jobs, and which of them a tab follows.

A tab's session holds three job ids: `training` is the job that it shows, `training_to_open` the one whose run it is
yet to open, and `training_announced` the last one whose end it was told of.
"""

import os
from dataclasses import dataclass
from functools import partial

import streamlit as st

from rewards.core.domains import domains
from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.training.catalog import task_class_of, trainable_domains
from rewards.training.jobs import Job, Jobs
from rewards.training.joining import joined, left_out
from rewards.training.plan import TrainingPlan
from rewards.ui import session
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef

# The most, on a server that others can reach.
SHARED_JOBS = 2
SHARED_SECONDS = 300
SHARED_SEEDS = 5

SUFFIX = " + trained"  # of the name of a run that rollouts have joined


@dataclass(frozen=True)
class StoredRollouts:
    """Where a job's rollouts went."""

    ref: RunRef  # the run that holds them
    source: RunRef  # the run that was open when the job started
    policy: str  # the name that the learners of the plan's spec got there
    remark: str | None  # if they did not simply join all of the source


TrainingJob = Job[StoredRollouts]
_JOBS = Jobs[StoredRollouts]()


def start(desk: Desk, plan: TrainingPlan) -> None:
    """Start a job whose rollouts will join a copy of the open run, and have this tab follow it."""
    if library.is_private():
        most_running = max(2, os.cpu_count() or 1)
    else:
        _check_allowed_when_shared(plan)
        most_running = SHARED_JOBS
    job = _JOBS.start(plan, partial(store, desk.ref, desk.run), most_running=most_running)
    st.session_state["training"] = job.id
    st.session_state["training_to_open"] = job.id


def _check_allowed_when_shared(plan: TrainingPlan) -> None:
    if plan.env not in trainable_domains():
        places = " and ".join(task_class_of(domain).described_as for domain in trainable_domains())
        raise RewardError(f"this server is shared, so it trains only in {places}.", code="not-allowed")
    if not plan.seconds or plan.seconds > SHARED_SECONDS or plan.seeds > SHARED_SEEDS:
        raise RewardError(
            f"this server is shared: up to {SHARED_SECONDS} seconds and {SHARED_SEEDS} seeds.", code="not-allowed"
        )


def current(desk: Desk) -> TrainingJob | None:
    """This tab's job. A new tab takes the one in its URL or, on one's own machine, the one under way."""
    state = st.session_state
    ids_in_url = desk.view.get("job") or [""]
    job = _JOBS.get(state.get("training") or ids_in_url[-1])
    if job is None and library.is_private():
        job = _JOBS.newest_running()
    desk.view["job"] = [job.id] if job else []
    if job:
        state["training"] = job.id
        if job.running:
            state["training_to_open"] = job.id
    return job


def open_when_finished(desk: Desk) -> None:
    """Switch, once, to the run that the rollouts joined, unless the user has since chosen another."""
    job = _ended_unopened_job()
    if job is None:
        return
    del st.session_state["training_to_open"]
    if job.kept and job.kept.source == desk.ref:
        session.attempt(desk.open, job.kept.ref)


def announce_end() -> None:
    """Tell a user who is on another page, once, that the training has ended."""
    job = _ended_unopened_job()
    if job and st.session_state.get("training_announced") != job.id:
        st.session_state["training_announced"] = job.id
        st.toast("The training has ended. Its results are on Train.")


def _ended_unopened_job() -> TrainingJob | None:
    job = _JOBS.get(st.session_state.get("training_to_open", ""))
    return job if job and not job.running else None


def store(source: RunRef, run: Run, rollouts: Run) -> StoredRollouts:
    """Keep the rollouts in a copy of `run`, which `source` refers to, or by themselves if they can't join it."""
    try:
        result = joined(run, rollouts)
        remark = left_out(run)
        name = _joined_name(source, is_partial=remark is not None)
    except RewardError as error:
        result = rollouts
        remark = f"The episodes are a run of their own, as they could not join this one: {error}"
        name = "Trained episodes"
    policy_of_first_rollout = result.episodes["policy"].iloc[-rollouts.layout.count]
    return StoredRollouts(RunRef(library.store_run(name, result)), source, policy_of_first_rollout, remark)


def _joined_name(source: RunRef, *, is_partial: bool) -> str:
    """A folder's name: not hidden, not too long, and with one suffix however often the run is trained for."""
    sample_domain = domains().get(source.ref)
    name = sample_domain.title if sample_domain else source.title
    name = name.removesuffix(SUFFIX)[:100].lstrip(".")
    if is_partial:
        name += " (a sample)"
    return name + SUFFIX
