"""The form that starts training."""

import streamlit as st

from rewards.training.catalog import trainable_domains
from rewards.training.plan import DEFAULT_SECONDS, DEFAULT_SEEDS, MOST_SEEDS, TrainingPlan, check_installed
from rewards.ui import acting, env_form, env_jobs
from rewards.ui.env_form import KEPT
from rewards.ui.train import jobs
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server


def show(desk: Desk) -> None:
    """Draw the form, or raise `NothingToShow` if the open run can't be trained for on this server."""
    samples = " or ".join(trainable_domains())
    advice = f"Choose the {samples} sample to try training, or export this reward to your own trainer."
    env_form.check_there_is_one(desk.run, "train", advice)
    check_installed()
    obstacle = _why_not_the_baseline(desk)
    with st.container(border=True, horizontal=True, vertical_alignment="bottom", gap="small"):
        env_form.show_id(desk, "train")
        env_form.show_settings(desk, "train")
        _budget_inputs()
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            about = obstacle or "With the same seeds."
            st.checkbox("Also under the baseline", key="train_baseline", disabled=bool(obstacle), help=about, **KEPT)
            acting.button("Train", _start, desk, type="primary", icon=":material/play_arrow:")
    env_form.show_if_unregistered(desk, "train")
    env_form.show_if_unlike_recording(desk, "train")


def _why_not_the_baseline(desk: Desk) -> str | None:
    """Why no second set of learners can be trained under the baseline. None if it can."""
    if desk.spec == desk.setting.baseline.spec:
        return "The reward is the baseline. Change it on Tune to compare."
    if desk.baseline_has_earlier_code:
        return "The baseline calls an earlier version of your code, and training reads the file as it is saved."
    return None


def _budget_inputs() -> None:
    st.number_input(
        "Seconds",
        min_value=1,
        max_value=env_jobs.most_seconds(),
        value=int(DEFAULT_SECONDS),
        step=30,
        key="train_seconds",
        help="Of training, shared by all the learners. Starting and recording add to it.",
        width=150,
        **KEPT,
    )
    st.number_input(
        "Seeds",
        min_value=1,
        max_value=MOST_SEEDS if server.is_private() else jobs.SHARED_SEEDS,
        value=DEFAULT_SEEDS,
        key="train_seeds",
        help="One learner for each. Their spread shows how much is luck.",
        width=130,
        **KEPT,
    )


def _start(desk: Desk) -> None:
    state = st.session_state
    baseline = desk.setting.baseline.spec
    env, settings = env_form.chosen(desk, "train")
    compares = state["train_baseline"] and not _why_not_the_baseline(desk)
    plan = TrainingPlan(
        env,
        desk.spec,
        baseline if compares else None,
        seeds=state["train_seeds"],
        seconds=state["train_seconds"],
        settings=settings,
    )
    jobs.start(desk, plan)
