"""The form that starts training."""

from typing import Any

import streamlit as st

from rewards.core.domains import domains
from rewards.core.errors import RewardError
from rewards.training.plan import (
    BUILT_IN,
    DEFAULT_SECONDS,
    DEFAULT_SEEDS,
    MOST_SEEDS,
    TrainingPlan,
    check_installed,
    settings_from,
)
from rewards.ui import session, shell
from rewards.ui.runs import env_settings
from rewards.ui.runs import sections as runs
from rewards.ui.train import jobs as train_jobs
from rewards.workspace import library
from rewards.workspace.desk import Desk

MOST_SECONDS = 3600
_ELSEWHERE = "Choose the trading or grid sample to try training, or export this reward to your own trainer."


def show(desk: Desk) -> None:
    run, private = desk.run, library.is_private()
    built_in = run.domain in BUILT_IN
    if not built_in and (run.domain in domains() or run.row_kind == "iteration" or run.groups or "agent" in run.keys):
        raise shell.NothingToShow(f"This kind of run has no environment to train in here. {_ELSEWHERE}")
    if not built_in and not private:
        raise shell.NothingToShow(f"This server is shared, so it runs only the built-in environments. {_ELSEWHERE}")
    check_installed()
    differs = desk.spec != desk.setting.baseline.spec
    kept: dict[str, Any] = {"persist_state": "session"}
    with st.container(border=True, horizontal=True, vertical_alignment="bottom", gap="small"):
        if built_in:
            env_settings.show(str(run.domain), "train")
        else:
            about = "A registered Gymnasium id, or MODULE:ID. Its `info` must hold this reward's signals."
            known = _recorded_in(desk)
            st.text_input(
                "Environment",
                known,
                key=f"train_env {known}",
                placeholder="such as Ant-v5",
                help=about,
                width=240,
                **kept,
            )
            about = "For `gymnasium.make`, with spaces between: `max_episode_steps=200`."
            st.text_input("Arguments", key="train_arguments", placeholder="KEY=VALUE", help=about, width=240, **kept)
        seconds, seeds = (MOST_SECONDS, MOST_SEEDS) if private else (train_jobs.SHARED_SECONDS, train_jobs.SHARED_SEEDS)
        about = "Of training, shared by all the learners. Starting and recording add to it."
        st.number_input(
            "Seconds", 1, seconds, int(DEFAULT_SECONDS), 30, key="train_seconds", help=about, width=150, **kept
        )
        about = "One learner for each. Their spread shows how much is luck."
        st.number_input("Seeds", 1, seeds, DEFAULT_SEEDS, key="train_seeds", help=about, width=130, **kept)
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            about = "With the same seeds." if differs else "The reward is the baseline. Change it on Tune to compare."
            st.checkbox("Also under the baseline", key="train_baseline", disabled=not differs, help=about, **kept)
            st.button(
                "Train", type="primary", icon=":material/play_arrow:", on_click=session.attempt, args=(_start, desk)
            )


def _recorded_in(desk: Desk) -> str:
    """The environment that the spec names. One that would import a module is left for the user to type."""
    env = desk.spec.model.trainer.env or ""
    return "" if ":" in env else env


def _start(desk: Desk) -> None:
    state, baseline = st.session_state, desk.setting.baseline.spec
    if (env := desk.run.domain) in BUILT_IN:
        settings = env_settings.chosen(env, "train")
    elif env := state[f"train_env {_recorded_in(desk)}"].strip():
        settings = settings_from(runs.typed_pairs(state["train_arguments"], "--env-arg", "the arguments"))
    else:
        raise RewardError("type the id of the Gymnasium environment that this run came from, such as Ant-v5.")
    compared = baseline if state["train_baseline"] and baseline != desk.spec else None
    plan = TrainingPlan(
        env, desk.spec, compared, state["train_seeds"], seconds=state["train_seconds"], settings=settings
    )
    train_jobs.start(desk, plan)
