"""The button without which the app runs no reward model."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from rewards.core.models.reward_models import ModelNotRun
from rewards.ui import session
from rewards.views.text import sentence
from rewards.workspace import library, models
from rewards.workspace.desk import Desk


def show_waiting(desk: Desk) -> None:
    """Offer to run the model that the user's last action, or else the desk's reward, is waiting for."""
    if "model_request" in st.session_state:
        offer(*st.session_state["model_request"], key="action", on_cancel=_drop_request)
    elif isinstance(desk.work.problem, ModelNotRun):
        offer(desk.work.problem, desk.try_again, key="desk")


def offer(
    waiting: ModelNotRun, action: Callable[[], object], *, key: str, on_cancel: Callable[[], None] | None = None
) -> None:
    """Show what waits for a model, and a button that does `action` with leave to run it."""
    may_run = models.may_run(waiting.model)
    if not may_run:
        about = "This server is shared, so it runs only the models named when it was started."
    elif library.is_private():
        about = "If it is not on this machine, it is downloaded first. None of its own code is run."
    else:
        about = ""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.info(f"{sentence(str(waiting))} {about}", icon=":material/neurology:")
        if may_run:
            press = partial(_press, waiting.model, action)
            st.button("Run the model", type="primary", key=f"run_model_{key}", on_click=press)
        if on_cancel:
            st.button("Cancel", key=f"cancel_model_{key}", on_click=on_cancel)


def _press(model: str, action: Callable[[], object]) -> None:
    """The request stays if the model fails. If the action needs a second model, that one's takes its place."""

    def act() -> None:
        action()
        _drop_request()

    session.attempt(models.run, model, act, again=action)


def _drop_request() -> None:
    st.session_state.pop("model_request", None)
