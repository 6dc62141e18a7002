"""The button without which the app runs no reward model."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import pandas as pd
import streamlit as st

from rewards.analysis.names import number, term_label
from rewards.core.errors import quoted
from rewards.core.models.cache import is_on_disk
from rewards.core.models.reward_models import ModelNotRun
from rewards.core.spec.spec import Spec
from rewards.ui import acting, session
from rewards.views.text import markdown, sentence
from rewards.workspace import models
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server

_MOST_TERMS = 12


def show_waiting(desk: Desk, page: AbstractContextManager[object] | None = None) -> None:
    """Offer to run the model that the user's last action, or else the desk's reward, is waiting for.

    `page` is the place of a page that has nothing to show until then. The reward and the offer fill it.
    """
    if "model_request" in st.session_state:
        offer(*st.session_state["model_request"], key="action", on_cancel=_drop_request)
    elif isinstance(desk.work.problem, ModelNotRun):
        draft = desk.waiting_draft
        if page is None or draft is None:
            offer(desk.work.problem, desk.try_again, key="desk")
            return
        with page, st.container(horizontal_alignment="center"):
            st.space("medium")
            with st.container(border=True, width=820):
                st.subheader(markdown(f"The reward {quoted(draft.spec.name)} is waiting for its model"), anchor=False)
                offer(desk.work.problem, desk.try_again, key="desk")
                _list_terms(draft.spec)


def _list_terms(spec: Spec) -> None:
    terms = list(spec.model.terms.items())
    rows = [(term_label(spec, name), number(spec.knobs[name]), term.formula) for name, term in terms[:_MOST_TERMS]]
    st.table(
        pd.DataFrame(rows, columns=["Term", "Weight", "Formula"]).map(markdown), hide_index=True, border="horizontal"
    )
    more = f"And {len(terms) - _MOST_TERMS:,} more. " if len(terms) > _MOST_TERMS else ""
    st.caption(f"{more}The sliders and charts appear once the model has run. Its scores are kept for next time.")


def offer(
    waiting: ModelNotRun, action: Callable[[], object], *, key: str, on_cancel: Callable[[], None] | None = None
) -> None:
    """Show what waits for a model, and a button that does `action` with leave to run it."""
    may_run = models.may_run(waiting.model)
    if not may_run:
        about = "This server is shared, so it runs only the models named when it was started."
    elif server.is_private():
        on_disk = is_on_disk(waiting.model)
        about = "It is on this machine already." if on_disk else "It will first be downloaded from Hugging Face."
        about += " None of its own code is run."
    else:
        about = ""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.info(f"{sentence(str(waiting))} {about}", icon=":material/neurology:")
        if may_run:
            model = waiting.model
            acting.button("Run the model", _press, model, action, key=f"run_model_{key}", about=model, type="primary")
        if on_cancel:
            acting.button("Cancel", on_cancel, key=f"cancel_model_{key}")


def _press(model: str, action: Callable[[], object]) -> None:
    """The request stays if the model fails. If the action needs a second model, that one's takes its place."""

    def act() -> None:
        action()
        _drop_request()

    session.attempt(models.run, model, act, again=action)


def _drop_request() -> None:
    st.session_state.pop("model_request", None)
