"""The workspace's jobs as every page shows them: how far each is, and then how it ended, until that has been seen."""

from collections.abc import Callable

import streamlit as st

from rewards.core.errors import RewardError
from rewards.ui import acting, session
from rewards.views.text import markdown, sentence
from rewards.workspace import jobs
from rewards.workspace.desk import Desk
from rewards.workspace.jobs import Job, JobKind
from rewards.workspace.library import RunRef

REFRESH_SECONDS = 1
_STARTED_HERE = "jobs_started_here"  # the ids of those that this tab has started since it came to their page


def show(desk: Desk) -> None:
    """Draw a line for each job that is under way or has ended unseen, unless the page shows it."""
    started_here = st.session_state.get(_STARTED_HERE, {})
    st.session_state[_STARTED_HERE] = {job_id: page for job_id, page in started_here.items() if page == desk.page}
    _watch(desk, lambda job: not _is_under_its_form(job) and not _has_the_page(desk, job))


def under_form(desk: Desk, kind: JobKind, start: Callable[[], Job] | None) -> None:
    """Below a form, where its user is looking: `start` a job if it was sent, and show what becomes of that."""
    if start:
        try:
            job = start()
        except RewardError as error:
            st.error(sentence(str(error)))
        else:
            st.session_state.setdefault(_STARTED_HERE, {})[job.id] = kind.page
            st.rerun()
    _watch(desk, lambda job: job.record.kind == kind.name and _is_under_its_form(job))


def open_what_was_made(desk: Desk, kind: JobKind) -> None:
    """Switch to the run that a job has just made, if its user has waited by its form and chosen no other."""
    for job in jobs.unseen(desk.folder):
        record = job.record
        if record.kind == kind.name and record.made and record.source == desk.ref.ref and _is_under_its_form(job):
            job.mark_seen()
            session.attempt(desk.open, RunRef(record.made))
            desk.tell(f"The {kind.name} has ended. “{desk.workspace.title(record.made)}” is now the open run.")


def why_no_results(job: Job) -> str | None:
    """A sentence in Markdown for a job that ended without results. None for any other."""
    kind = markdown(job.record.kind)
    return {
        "failed": f"The {kind} failed. {sentence(job.record.error or '')}",
        "cancelled": f"The {kind} was cancelled, and no episodes were kept.",
        "interrupted": f"The {kind} was cut short when Reward Desk stopped, and no episodes were kept. Start it again.",
    }.get(job.record.state)


def _is_under_its_form(job: Job) -> bool:
    return job.id in st.session_state.get(_STARTED_HERE, {})


def _has_the_page(desk: Desk, job: Job) -> bool:
    """A job that works on a run has a page to itself: while it runs, and then with that run open."""
    return job.record.works_on_run and job.record.page == desk.page and (job.running or job.is_of(desk.ref.ref))


def _watch(desk: Desk, is_wanted: Callable[[Job], bool]) -> None:
    """Draw the lines of some jobs. They keep themselves up to date."""
    if shown := list(filter(is_wanted, jobs.unseen(desk.folder))):
        running = [job for job in shown if job.running]
        st.fragment(_lines, run_every=REFRESH_SECONDS if running else None)(desk, is_wanted, running)


def _lines(desk: Desk, is_wanted: Callable[[Job], bool], were_running: list[Job]) -> None:
    """Only a job's own page is redrawn at its end. On another, that would close a dialog for nothing."""
    shown = list(filter(is_wanted, jobs.unseen(desk.folder)))
    running = {job.id for job in shown if job.running}
    has_ended_here = any(job.record.page == desk.page and job.id not in running for job in were_running)
    if has_ended_here or session.is_leaving():
        st.rerun()
    for job in shown:
        key = f"job_bar_{job.id}"
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, border=True, gap="xsmall", key=key):
            if job.running:
                _under_way(job)
            else:
                _ended(desk, job)


def _under_way(job: Job) -> None:
    record = job.record
    st.progress(record.done, markdown(f"A {record.kind} is under way. {record.activity}"))
    if record.works_on_run:
        acting.button("Watch", session.goto, record.page, key=f"watch_{job.id}")
    else:
        acting.button("Cancel", _cancel, job, key=f"cancel_{job.id}", help="Stop now and keep nothing")


def _ended(desk: Desk, job: Job) -> None:
    record = job.record
    if why := why_no_results(job):
        icon = ":red[:material/error:]" if record.state == "failed" else ":orange[:material/warning:]"
        st.markdown(f"{icon} {why}", width="stretch")
    else:
        made = f" It made “{desk.workspace.title(record.made)}”." if record.made else ""
        text = markdown(f"The {record.kind} has ended.{made}")
        st.markdown(f":green[:material/check_circle:] {text}", width="stretch")
        acting.button("See results", _open_results, desk, job, key=f"results_{job.id}", type="primary")
    acting.button("Dismiss", job.mark_seen, key=f"dismiss_{job.id}")


def _open_results(desk: Desk, job: Job) -> None:
    desk.open(RunRef(job.record.made or job.record.source))
    if not job.record.works_on_run:  # or else its page does, once it has shown them
        job.mark_seen()
    session.goto(job.record.page)


def _cancel(job: Job) -> None:
    job.cancel()
    latest = job.again()
    if latest and latest.record.state == "cancelled":  # which is no news
        job.mark_seen()
