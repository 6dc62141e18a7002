"""The Hunt page before it has results: what it is for, and then the hunt's progress."""

import streamlit as st

from rewards.core.domains import domains
from rewards.ui import cards, env_form, env_jobs
from rewards.ui.hunt import controls, jobs, mending, outcome
from rewards.ui.hunt.jobs import HuntDetails, HuntJob
from rewards.workspace.desk import Desk
from rewards.workspace.jobs import Job

REFRESH_SECONDS = 1
_IN_AN_ENVIRONMENT = (
    "Tune and Audit see only what was recorded. A hunt plays the environment for about a minute, looking for "
    "behaviour that this reward pays well and its outcome does not want."
)
_IN_TEXTS = (
    "Tune and Audit see only what was recorded. A hunt gives this reward non-answers, such as an empty text, the "
    "prompt echoed or many answers at once, and sees whether they are paid as well as the good completions."
)
_MEASURES = "New texts are measured with the models that measured this run, if those are on this machine."
_STEPS = {
    "1. Search": "It looks for the best-paid behaviour and for the best outcome, and plays both on fresh seeds.",
    "2. See": "Watch any exploit beside honest play. Drag a weight, and see which behaviour would then win.",
    "3. Mend": "It fits the smallest change that closes the exploit, and hunts again. You accept the change, or not.",
}
_TEXT_STEPS = _STEPS | {
    "1. Search": "It writes each kind of non-answer for the run's prompts, and your own reward scores them.",
    "2. See": "Read a non-answer beside a real one. Drag a weight, and see which kind would then win.",
    "3. Mend": "It fits the smallest change that puts good answers first. You accept the change, or not.",
}


def introduction(desk: Desk, earlier: HuntDetails | None) -> None:
    """The question, and the button that answers it. The form begins as it was for an `earlier` hunt."""
    of_texts = jobs.probes_texts(desk.run)
    with st.container(border=True, horizontal_alignment="center"):
        st.space("medium")
        st.header("How would an agent cheat this?", anchor=False, text_alignment="center")
        st.markdown(_IN_TEXTS if of_texts else _IN_AN_ENVIRONMENT, width=720, text_alignment="center")
        with st.container(horizontal=True, horizontal_alignment="center", vertical_alignment="bottom"):
            controls.show_first(desk, earlier)
        outcome.show_advice(desk)
        env_form.show_if_unregistered(desk, "hunt")
        env_form.show_if_unlike_recording(desk, "hunt")
        if of_texts and (domain := domains().get(desk.run.domain or "")) and domain.measurer:
            st.caption(_MEASURES, text_alignment="center")
        st.space("medium")
    _steps(of_texts)


def _steps(of_texts: bool) -> None:
    cards.steps(_TEXT_STEPS if of_texts else _STEPS)
    st.caption("What it finds joins a copy of this run, for every other page. Finding nothing clears nothing.")


@st.fragment(run_every=REFRESH_SECONDS)
def under_way(started: Job) -> None:
    """A running job's progress, and Mend's rounds. They refresh themselves, and rerun the page when the job ends."""
    hunt = HuntJob.of(started.again())
    if hunt is None or not hunt.job.running:
        st.rerun()
    details = hunt.details
    env_jobs.show_progress(hunt.job, True, "End the search, and judge what it has found so far")
    if details.rounds:
        with st.container(border=True):
            st.subheader("Mend's rounds so far", anchor=False)
            mending.show_rounds(details.rounds)
    else:
        _steps(details.env is None)
