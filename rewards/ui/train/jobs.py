"""The server's training jobs, and which of them a tab follows."""

import os
from dataclasses import dataclass
from functools import partial

import streamlit as st

from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.training.jobs import Job, Jobs
from rewards.training.joining import joined, left_out
from rewards.training.plan import BUILT_IN, TrainingPlan
from rewards.ui import session
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef

SHARED_JOBS, SHARED_SECONDS, SHARED_SEEDS = 2, 300, 5  # the most, on a server that others can reach
SUFFIX = " + trained"


@dataclass(frozen=True)
class Stored:
    """Where a job's rollouts went."""

    ref: RunRef
    source: RunRef
    policy: str  # the name that the learners of the plan's spec got there
    remark: str | None  # if they did not simply join all of the source


TrainingJob = Job[Stored]
_JOBS = Jobs[Stored]()


def start(desk: Desk, plan: TrainingPlan) -> None:
    most = max(2, os.cpu_count() or 1)
    if not library.is_private():
        most = SHARED_JOBS
        if plan.env not in BUILT_IN:
            raise RewardError("this server is shared, so it trains only in the trading environment and the grid world.")
        if not plan.seconds or plan.seconds > SHARED_SECONDS or plan.seeds > SHARED_SEEDS:
            raise RewardError(f"this server is shared: up to {SHARED_SECONDS} seconds and {SHARED_SEEDS} seeds.")
    job = _JOBS.start(plan, partial(store, desk.ref, desk.run), most_running=most)
    st.session_state["training"] = st.session_state["training_to_open"] = job.id


def current(desk: Desk) -> TrainingJob | None:
    """This tab's job. A new tab takes the one in its URL or, on one's own machine, the one under way."""
    state = st.session_state
    job = _JOBS.get(state.get("training") or "".join(desk.view.get("job", [])[-1:]))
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
    job = _JOBS.get(st.session_state.get("training_to_open", ""))
    if job and not job.running:
        del st.session_state["training_to_open"]
        if job.kept and job.kept.source == desk.ref:
            session.attempt(desk.open, job.kept.ref)


def store(source: RunRef, run: Run, rollouts: Run) -> Stored:
    """Keep the rollouts in a copy of `run` or, if they can't join it, by themselves."""
    try:
        result, remark = joined(run, rollouts), left_out(run)
        name = source.title.removeprefix("Sample: ").removesuffix(SUFFIX)[:100].lstrip(".")
        name += " (a sample)" * bool(remark) + SUFFIX
    except RewardError as error:
        result, name = rollouts, "Trained episodes"
        remark = f"The episodes are a run of their own, as they could not join this one: {error}"
    policy = result.episodes["policy"].iloc[-rollouts.layout.count]
    return Stored(RunRef(library.store_run(name, result)), source, policy, remark)


def announce_end() -> None:
    """Tell a user who is on another page, once, that the training has ended."""
    job = _JOBS.get(st.session_state.get("training_to_open", ""))
    if job and not job.running and st.session_state.get("training_announced") != job.id:
        st.session_state["training_announced"] = job.id
        st.toast("The training has ended. Its results are on Train.")
