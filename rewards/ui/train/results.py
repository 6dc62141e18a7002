"""The Train page's progress, results and curves."""

import numpy as np
import streamlit as st

from rewards.analysis.names import readable
from rewards.training import summary
from rewards.training.plan import PREVIEW, RANDOM, TRAINED
from rewards.training.progress import Phase, Result
from rewards.ui import acting, cards, env_jobs, session
from rewards.ui.train.jobs import StoredRollouts, TrainingJob
from rewards.views.colors import bucket_colors
from rewards.views.figures import train as train_figures
from rewards.views.text import markdown
from rewards.workspace.desk import Desk
from rewards.workspace.jobs import Job
from rewards.workspace.library import RunRef

REFRESH_SECONDS = 2
_NEXT_PAGES = {"tune": "Compare on Tune", "replay": "Replay the best paid", "audit": "Audit them"}


def introduction() -> None:
    """What the page is for, while there is no job to show."""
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
    cards.steps(steps)
    st.caption(PREVIEW)


@st.fragment(run_every=REFRESH_SECONDS)
def under_way(started: Job) -> None:
    """A running job's progress and curves. They refresh themselves, and rerun the page when the job ends."""
    training = TrainingJob.of(started.again())
    if training is None or not training.job.running:
        st.rerun()
    env_jobs.show_progress(training.job, training.details.phase is Phase.TRAINING, "Record what it has learned so far")
    _curves(training)


def ended(desk: Desk, training: TrainingJob) -> None:
    """A job's results, or why it has none, and its curves if it got that far."""
    job, details = training.job, training.details
    if not env_jobs.show_why_no_results(job) and details.kept:
        with st.container(border=True):
            _results(desk, training, details.kept)
    if details.points:
        _curves(training)
    job.mark_seen()


def _results(desk: Desk, training: TrainingJob, stored: StoredRollouts) -> None:
    results = training.details.results
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(summary.verdict(results), anchor=False, width="stretch")
        for page, label in _NEXT_PAGES.items():
            acting.button(label, _inspect, desk, stored, page, about=stored.ref)
    table = summary.results_table(results, training.plan)
    st.table(table.map(markdown).rename(columns=markdown), hide_index=True, border="horizontal")
    st.caption(markdown(" ".join(_remarks(desk, training, stored))))
    if stored.remark:
        st.warning(markdown(stored.remark))


def _remarks(desk: Desk, training: TrainingJob, stored: StoredRollouts) -> list[str]:
    """Sentences on how to read the table of results."""
    plan, results, source = training.plan, training.details.results, training.job.record.source
    remarks = []
    if desk.ref.ref not in (stored.ref, source):
        remarks.append(f"This training was for another run, “{desk.workspace.title(source)}”.")
    if stored.policy != TRAINED:
        remarks.append(f"On the other pages, this training is “{readable(stored.policy)}”.")
    spread = "Means over seeds, with the lowest and highest," if plan.seeds > 1 else "One seed, so no spread,"
    remarks.append(f"{spread} after {summary.fewest_steps(results):,} steps of training in {plan.where}.")
    remarks.append(summary.caution(results))
    if training.details.omits_unexplained:
        remarks.append("The learners were not paid the log's unexplained reward.")
    if plan.settings:
        remarks.append("The recorded episodes may have had other settings, so compare the policies with care.")
    if desk.ref.ref in (stored.ref, source) and desk.spec.to_toml() != plan.spec.to_toml():
        remarks.append("The reward has changed since this training.")
    return remarks


def _inspect(desk: Desk, stored: StoredRollouts, page: str) -> None:
    """Go to `page` with the rollouts' run open. Replay opens at the best paid of them."""
    if desk.ref.ref != stored.ref:
        desk.open(RunRef(stored.ref))
    if page != "replay":
        session.goto(page)
        return
    trained_positions = np.flatnonzero(desk.run.episodes["policy"] == stored.policy)
    returns = desk.scores(per_agent=True).returns.to_numpy()
    best = trained_positions[returns[trained_positions].argmax()]
    session.open_replay(*desk.run.ids[best])


def _curves(training: TrainingJob) -> None:
    random_result = next((result for result in training.details.results if result.policy == RANDOM), None)
    left, right = st.columns(2, border=True)
    with left:
        _return_curve(training, random_result)
    with right:
        _outcome_curve(training, random_result)
    if training.details.points:
        with st.container(border=True):
            _bucket_curves(training)


def _return_curve(training: TrainingJob, random_result: Result | None) -> None:
    about = "The line is the mean over seeds, and the band their range."
    if training.plan.baseline:
        about += " The baseline's learners are paid the baseline."
    cards.heading("Is it learning its reward?", about)
    reference = random_result.returns[TRAINED] if random_result else None
    cards.chart(train_figures.learning(training.details.points, summary.RETURN, "Return", reference), "train_return")


def _outcome_curve(training: TrainingJob, random_result: Result | None) -> None:
    """The outcome or, if the reward has none, the episodes' length."""
    if random_result and random_result.outcome is None:
        cards.heading("How long do its episodes last?", "This reward names no outcome to follow. Choose one on Tune.")
        figure = train_figures.learning(training.details.points, summary.LENGTH, "Episode length", random_result.length)
    else:
        cards.heading("Does the outcome follow?", "A return that rises while the outcome does not suggests a loophole.")
        reference = random_result.outcome if random_result else None
        figure = train_figures.learning(
            training.details.points, summary.OUTCOME, summary.outcome_label(training.plan), reference
        )
    cards.chart(figure, "train_outcome")


def _bucket_curves(training: TrainingJob) -> None:
    about = "Each bucket's sum per episode, on one scale."
    if training.plan.baseline:
        about += " The baseline's is dashed."
    cards.heading("Which buckets is it going after?", about)
    desk = session.desk()
    colors = bucket_colors(desk.scores()) if desk.work.setting else {}
    cards.chart(train_figures.buckets(training.details.points, colors), "train_buckets")
