"""The Train page's progress, results and curves."""

import numpy as np
import streamlit as st

from rewards.analysis.names import readable
from rewards.core.errors import counted
from rewards.training import summary
from rewards.training.plan import PREVIEW, RANDOM, TRAINED
from rewards.ui import session
from rewards.ui.cards import chart, heading
from rewards.ui.train.jobs import TrainingJob
from rewards.views.colors import bucket_colors
from rewards.views.figures import train as train_figures
from rewards.views.text import markdown, sentence
from rewards.workspace.desk import Desk

REFRESH_SECONDS = 2
_NEXT = {"tune": "Compare on Tune", "replay": "Replay the best paid", "audit": "Audit them"}


def introduction() -> None:
    st.subheader("What does an agent learn from this reward?", anchor=False)
    st.markdown(
        "Tune ranks behaviour that was already recorded. A learner finds behaviour that nobody recorded, "
        "loopholes included."
    )
    steps = {
        "1. Train": "PPO trains a small policy for each seed on the reward as it is now. You can leave this page.",
        "2. Watch": "Curves for the return, the outcome and each bucket show what the learner is going after.",
        "3. Inspect": "Its episodes join a copy of this run as a new policy, for Tune, Replay and Audit.",
    }
    for column, (title, text) in zip(st.columns(len(steps), border=True), steps.items(), strict=True):
        column.markdown(f"**{title}**  \n{text}")
    st.caption(PREVIEW)


@st.fragment(run_every=REFRESH_SECONDS)
def under_way(job: TrainingJob) -> None:
    if not job.running:
        st.rerun()
    latest = job.latest
    learners = markdown(f"{counted(job.plan.seeds * len(job.plan.rewards), 'learner')} in {job.plan.where}")
    texts = {
        "Training": f"Training {learners}" + f": {latest.steps:,} steps each" * bool(latest.steps),
        "Recording": "Recording episodes",
    }
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.progress(latest.done, f"{texts.get(latest.stage, latest.stage)}. You can leave this page.")
        can_stop = latest.stage == "Training" and not job.stopping
        st.button("Stop and keep", on_click=job.stop, disabled=not can_stop, help="Record what it has learned so far")
        st.button("Cancel", on_click=job.cancel, help="Stop now and keep nothing")
    _curves(job)


def ended(desk: Desk, job: TrainingJob) -> None:
    if job.error:
        st.error(sentence(job.error))
    elif job.kept:
        with st.container(border=True):
            _results(desk, job)
    else:
        st.info("The training was cancelled, and no episodes were kept.")
    if job.points:
        _curves(job)


def _results(desk: Desk, job: TrainingJob) -> None:
    assert job.kept
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(summary.verdict(job.results), anchor=False, width="stretch")
        for page, label in _NEXT.items():
            st.button(label, on_click=session.attempt, args=(_inspect, desk, job, page))
    st.table(
        summary.results_table(job.results, job.plan).map(markdown).rename(columns=markdown),
        hide_index=True,
        border="horizontal",
    )
    steps = summary.fewest_steps(job.results)
    spread = "Means over seeds, with the lowest and highest," if job.plan.seeds > 1 else "One seed, so no spread,"
    remarks = [f"{spread} after {steps:,} steps of training in {job.plan.where}.", summary.caution(job.results)]
    if job.kept.policy != TRAINED:
        remarks.insert(0, f"On the other pages, this training is “{readable(job.kept.policy)}”.")
    if job.plan.spec.unexplained_id:
        remarks.append("The learners were not paid the log's unexplained reward.")
    if job.plan.settings:
        remarks.append("The recorded episodes may have had other settings, so compare the policies with care.")
    if desk.ref == job.kept.ref and desk.spec.to_toml() != job.plan.spec.to_toml():
        remarks.append("The reward has changed since this training.")
    if desk.ref not in (job.kept.ref, job.kept.source):
        remarks.insert(0, f"This training was for another run, “{job.kept.source.title}”.")
    st.caption(markdown(" ".join(remarks)))
    if job.kept.remark:
        st.warning(markdown(job.kept.remark))


def _inspect(desk: Desk, job: TrainingJob, page: str) -> None:
    assert job.kept
    if desk.ref != job.kept.ref:
        desk.open(job.kept.ref)
    if page != "replay":
        session.goto(page)
        return
    theirs = np.flatnonzero(desk.run.episodes["policy"] == job.kept.policy)
    best = theirs[desk.scores(per_agent=True).returns.to_numpy()[theirs].argmax()]
    session.open_replay(*desk.run.ids[best])


def _curves(job: TrainingJob) -> None:
    plan, points, desk = job.plan, job.points, session.desk()
    chance = next((it for it in job.results if it.policy == RANDOM), None)
    about = "The line is the mean over seeds, and the band their range."
    left, right = st.columns(2, border=True)
    with left:
        heading(
            "Is it learning its reward?",
            about + " The baseline's learners are paid the baseline." * bool(plan.baseline),
        )
        reference = chance.returns[TRAINED] if chance else None
        chart(train_figures.learning(points, summary.RETURN, "Return", reference), "train_return")
    with right:
        if chance and chance.outcome is None:
            heading("How long do its episodes last?", "This reward names no outcome to follow. Choose one on Tune.")
            chart(train_figures.learning(points, summary.LENGTH, "Episode length", chance.length), "train_outcome")
        else:
            heading("Does the outcome follow?", "A return that rises while the outcome does not suggests a loophole.")
            label, reference = summary.outcome_label(plan), chance.outcome if chance else None
            chart(train_figures.learning(points, summary.OUTCOME, label, reference), "train_outcome")
    if points:
        with st.container(border=True):
            heading(
                "Which buckets is it going after?",
                "Each bucket's sum per episode, on one scale." + " The baseline's is dashed." * bool(plan.baseline),
            )
            chart(
                train_figures.buckets(points, bucket_colors(desk.scores()) if desk.work.setting else {}),
                "train_buckets",
            )
