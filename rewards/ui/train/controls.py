"""The form that starts training."""

from typing import Any

import streamlit as st

from rewards.core.domains import domains
from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.training.catalog import trainable_domains
from rewards.training.plan import (
    DEFAULT_SECONDS,
    DEFAULT_SEEDS,
    MOST_SEEDS,
    TrainingPlan,
    check_installed,
    settings_from,
)
from rewards.ui import acting, shell
from rewards.ui.runs import env_settings
from rewards.ui.runs.reader_settings import typed_pairs
from rewards.ui.train import jobs
from rewards.workspace import library
from rewards.workspace.desk import Desk

MOST_SECONDS = 3600
_KEPT: dict[str, Any] = {"persist_state": "session"}  # a widget's value outlives a visit to another page


def show(desk: Desk) -> None:
    """Draw the form, or raise `NothingToShow` if the open run can't be trained for on this server."""
    domain = _trainable_domain(desk.run)
    if domain is None:
        _check_gymnasium_is_an_option(desk.run)
    check_installed()
    obstacle = _why_not_the_baseline(desk)
    with st.container(border=True, horizontal=True, vertical_alignment="bottom", gap="small"):
        if domain:
            env_settings.show(domain, "train")
        else:
            _gymnasium_inputs(desk)
        _budget_inputs()
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            about = obstacle or "With the same seeds."
            st.checkbox("Also under the baseline", key="train_baseline", disabled=bool(obstacle), help=about, **_KEPT)
            acting.button("Train", _start, desk, type="primary", icon=":material/play_arrow:")


def _why_not_the_baseline(desk: Desk) -> str | None:
    """Why no second set of learners can be trained under the baseline. None if it can."""
    if desk.spec == desk.setting.baseline.spec:
        return "The reward is the baseline. Change it on Tune to compare."
    if desk.baseline_has_earlier_code:
        return "The baseline calls an earlier version of your code, and training reads the file as it is saved."
    return None


def _trainable_domain(run: Run) -> str | None:
    return run.domain if run.domain in trainable_domains() else None


def _check_gymnasium_is_an_option(run: Run) -> None:
    """The run must be one that a Gymnasium environment could have made, and the server the user's own."""
    samples = " or ".join(trainable_domains())
    advice = f"Choose the {samples} sample to try training, or export this reward to your own trainer."
    if run.domain in domains() or run.row_kind == "iteration" or run.groups or "agent" in run.keys:
        raise shell.NothingToShow(f"This kind of run has no environment to train in here. {advice}")
    if not library.is_private():
        raise shell.NothingToShow(f"This server is shared, so it runs only the built-in environments. {advice}")


def _gymnasium_inputs(desk: Desk) -> None:
    st.text_input(
        "Environment",
        _recorded_env(desk),
        key=_env_key(desk),
        placeholder="such as Ant-v5",
        help="A registered Gymnasium id, or MODULE:ID. Its `info` must hold this reward's signals.",
        width=240,
        **_KEPT,
    )
    st.text_input(
        "Arguments",
        key="train_arguments",
        placeholder="KEY=VALUE",
        help="For `gymnasium.make`, with spaces between: `max_episode_steps=200`.",
        width=240,
        **_KEPT,
    )


def _budget_inputs() -> None:
    is_private = library.is_private()
    st.number_input(
        "Seconds",
        min_value=1,
        max_value=MOST_SECONDS if is_private else jobs.SHARED_SECONDS,
        value=int(DEFAULT_SECONDS),
        step=30,
        key="train_seconds",
        help="Of training, shared by all the learners. Starting and recording add to it.",
        width=150,
        **_KEPT,
    )
    st.number_input(
        "Seeds",
        min_value=1,
        max_value=MOST_SEEDS if is_private else jobs.SHARED_SEEDS,
        value=DEFAULT_SEEDS,
        key="train_seeds",
        help="One learner for each. Their spread shows how much is luck.",
        width=130,
        **_KEPT,
    )


def _recorded_env(desk: Desk) -> str:
    """The environment that the spec names. One that would import a module is left for the user to type."""
    env = desk.spec.model.trainer.env or ""
    return "" if ":" in env else env


def _env_key(desk: Desk) -> str:
    """A spec that names another environment gets a fresh input."""
    return f"train_env {_recorded_env(desk)}"


def _start(desk: Desk) -> None:
    state = st.session_state
    baseline = desk.setting.baseline.spec
    env, settings = _chosen_env(desk)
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


def _chosen_env(desk: Desk) -> tuple[str, dict[str, Any]]:
    """The domain or Gymnasium id in the form, and its settings."""
    if domain := _trainable_domain(desk.run):
        return domain, env_settings.chosen(domain, "train")
    env = st.session_state[_env_key(desk)].strip()
    if not env:
        raise RewardError(
            "type the id of the Gymnasium environment that this run came from, such as Ant-v5.", code="bad-value"
        )
    return env, settings_from(typed_pairs(st.session_state["train_arguments"], "--env-arg", "the arguments"))
