"""A desk for each browser tab, mirrored in its URL."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from rewards.core.errors import RewardError
from rewards.core.models import reward_models
from rewards.core.run.pooling import members_of, pooled
from rewards.views.data import Params
from rewards.workspace import library
from rewards.workspace.desk import SHARED_KEYS, Desk, run_ref


def desk() -> Desk:
    """This tab's desk. It is there once `begin` has run."""
    found: Desk = st.session_state["desk"]
    return found


def begin(page: str) -> None:
    """Start a run of `page`. A new tab gets the desk that its URL describes."""
    # A desk, a callback, a fragment or a job can only come after some page has run, so none of them is too early.
    library.set_server_address(st.get_option("server.address"))
    reward_models.wait_for_request()
    if "desk" not in st.session_state:
        _open_link(page)
    desk().page = page
    if "goto" in st.session_state:
        st.switch_page(f"pages/{st.session_state.pop('goto')}.py")


def end() -> None:
    """Finish a run of a page: write the desk into the URL."""
    params = desk().params
    # Scenes are captured on every page, so the story must survive a reload of any of them.
    if story := desk().view_of("present").get("story"):
        params["story"] = story
    if not st.session_state.pop("untouched", False) and _url() != params:
        st.query_params.from_dict(params)


def goto(page: str) -> None:
    """From a callback: show another page next."""
    st.session_state["goto"] = page


def open_replay(episode: str, agent: str | None) -> None:
    """From a callback: replay an episode from its start. For agents that were added up, follow the first of them."""
    run = desk().run
    if run.position(episode, agent) is None:
        pooled_run = pooled(run, desk().per)
        position = pooled_run.position(episode, agent)
        if position is not None:
            _, agent = run.ids[members_of(pooled_run, position)[0]]
    desk().view_of("replay").update(
        episode=[episode], agent=[] if agent is None else [agent], step=[], part=[], beside_episode=[], beside_agent=[]
    )
    goto("replay")


def report(message: str) -> None:
    """Show `message` as an error at the top of the page, once."""
    st.session_state.setdefault("problems", []).append(message)


def take_problems() -> list[str]:
    """What has been reported since the last call, without repeats."""
    return list(dict.fromkeys(st.session_state.pop("problems", [])))


def attempt(action: Callable[..., object], *args: Any, again: Callable[[], object] | None = None) -> None:
    """Do `action`; if its input is bad, say so at the top of the page.

    If it needs a reward model, the page offers to run that and repeat the action, or do `again` in its place.
    """
    try:
        action(*args)
    except reward_models.ModelNotRun as waiting:
        st.session_state["model_request"] = waiting, again or partial(action, *args)
    except RewardError as error:
        report(str(error))


def _open_link(page: str) -> None:
    params = _url()
    try:
        st.session_state["desk"] = Desk.at(params)
    except RewardError as error:
        if isinstance(error, reward_models.ModelNotRun):  # a recording is checked against its own spec as it opens
            st.session_state["model_request"] = error, lambda: st.session_state.update(desk=Desk.at(params))
        else:
            report(f"This link could not be opened as it is. {error}")
        st.session_state["desk"] = _fallback(params)
        # The link may be the only copy of someone's edits: leave it until they do something.
        st.session_state["untouched"] = True
    view = desk().view_of(page)
    view.update({key: values for key, values in params.items() if key not in SHARED_KEYS})
    if "story" in params:
        desk().view_of("present")["story"] = view.pop("story")


def _url() -> Params:
    return {key: st.query_params.get_all(key) for key in st.query_params}


def _fallback(params: Params) -> Desk:
    """The link's run without its edits, or else a sample."""
    try:
        return Desk(run_ref(params))
    except RewardError:
        return Desk(library.first_sample())
