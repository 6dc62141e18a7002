"""A desk for each browser tab, mirrored in its URL."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from rewards.core.errors import RewardError
from rewards.core.run.pooling import members_of, pooled
from rewards.workspace.desk import SHARED_KEYS, Desk, run_ref
from rewards.workspace.drafts import Params
from rewards.workspace.library import RunRef


def desk() -> Desk:
    found: Desk = st.session_state["desk"]
    return found


def begin(page: str) -> None:
    """Start a run of `page`. A new tab gets the desk that its URL describes."""
    state = st.session_state
    if "desk" not in state:
        params = _url()
        try:
            state["desk"] = Desk.at(params)
        except RewardError as error:
            report(f"This link could not be opened as it is. {error}")
            state["desk"] = _fallback(params)
            # The link may be the only copy of someone's edits: leave it until they do something.
            state["untouched"] = True
        desk().view_of(page).update({key: it for key, it in params.items() if key not in SHARED_KEYS})
        if "story" in params:
            desk().view_of("present")["story"] = desk().view_of(page).pop("story")
    desk().page = page
    if "goto" in state:
        st.switch_page(f"pages/{state.pop('goto')}.py")


def end() -> None:
    # Scenes are captured on every page, so the story must survive a reload of any of them.
    story = desk().view_of("present").get("story")
    params = desk().params | ({"story": story} if story else {})
    if not st.session_state.pop("untouched", False) and _url() != params:
        st.query_params.from_dict(params)


def goto(page: str) -> None:
    """From a callback: show another page next."""
    st.session_state["goto"] = page


def open_replay(episode: str, agent: str | None) -> None:
    run, view = desk().run, desk().view_of("replay")
    if run.position(episode, agent) is None:  # a team or faction: follow its first member
        added = pooled(run, desk().per)
        position = added.position(episode, agent)
        agent = agent if position is None else run.ids[members_of(added, position)[0]][1]
    view.update(
        episode=[episode], agent=[] if agent is None else [agent], step=[], part=[], beside_episode=[], beside_agent=[]
    )
    goto("replay")


def report(message: str) -> None:
    st.session_state.setdefault("problems", []).append(message)


def take_problems() -> list[str]:
    return list(dict.fromkeys(st.session_state.pop("problems", [])))


def attempt(action: Callable[..., object], *args: Any) -> None:
    """Do `action`; if its input is bad, say so at the top of the page."""
    try:
        action(*args)
    except RewardError as error:
        report(str(error))


def _url() -> Params:
    return {key: st.query_params.get_all(key) for key in st.query_params}


def _fallback(params: Params) -> Desk:
    try:
        return Desk(run_ref(params))
    except RewardError:
        return Desk(RunRef("trading"))
