"""A desk for each browser tab, saved in its workspace and mirrored in its URL."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from rewards.core.errors import RewardError
from rewards.core.files import APP_ROOT
from rewards.core.models import reward_models
from rewards.core.run.pooling import members_of, pooled
from rewards.ui import viewers
from rewards.views.data import Params
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server
from rewards.workspace.saving import switching

FIRST_VISIT = "first_visit"  # in the session's state: whether the tab began with no link and no saved work
START_PAGE = "tune"
T = TypeVar("T")


def desk() -> Desk:
    """This tab's desk. It is there once `begin` has run."""
    found: Desk = st.session_state["desk"]
    return found


def begin(page: str) -> None:
    """Start a run of `page`. A new tab gets the desk that its URL describes."""
    # A desk, a callback, a fragment or a job can only come after some page has run, so none of them is too early.
    server.set_server_address(st.get_option("server.address"))
    reward_models.wait_for_request()
    if "desk" not in st.session_state:
        _open(page)
    if is_leaving():
        st.switch_page(f"pages/{st.session_state.pop('goto')}.py")
    desk().page = page
    _save()


def end() -> None:
    """Finish a run of a page: save the desk, and write it into the URL."""
    _save()
    params = desk().params
    # Scenes are captured on every page, so the story must survive a reload of any of them.
    if story := desk().view_of("present").get("story"):
        params["story"] = story
    if not st.session_state.pop("untouched", False) and _url() != params:
        st.query_params.from_dict(params)


def kept(name: str, inputs: object, make: Callable[[], T]) -> T:
    """What `make` gave this tab the last time under `name`, unless what it works from has changed. Never change it.

    It may work from the shown run, how agents are added up, the reward, its original and the baseline. `inputs` stands
    for anything else, such as `repr(desk.view)`.
    """
    now = desk()
    run, basis = now.shown_run, (now.per, now.spec, now.original, now.setting.baseline.spec)
    last_run, last_basis, results = st.session_state.get("kept", (None, None, {}))
    if last_run is not run or last_basis != basis:
        results = {}
        st.session_state["kept"] = run, basis, results
    if name not in results or results[name][0] != inputs:
        results[name] = inputs, make()
    result: T = results[name][1]
    return result


def goto(page: str) -> None:
    """From a callback: show another page next."""
    st.session_state["goto"] = page


def is_leaving() -> bool:
    """Whether another page has been asked for. Only a run of the whole page goes there, and a fragment's does not."""
    return "goto" in st.session_state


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
    if "desk" in st.session_state:  # at once, since a fragment's run does not come to `end`
        _save()


def _save() -> None:
    """A tab whose link could not be opened has not been anywhere that the start address should return to."""
    if "untouched" not in st.session_state:
        desk().sync()


def _open(page: str) -> None:
    """Give a new tab its desk: what its link describes, or without one, the work as it was left."""
    params, workspace = _url(), viewers.workspace()
    st.session_state[FIRST_VISIT] = not params and workspace.index.run is None

    def open_desk() -> None:
        st.session_state["desk"] = Desk.at(params, workspace, page) if params else Desk.resume(workspace)

    try:
        open_desk()
    except RewardError as error:
        if isinstance(error, reward_models.ModelNotRun):  # a recording is checked against its own spec as it opens
            st.session_state["model_request"] = error, open_desk
        else:
            report(f"This link could not be opened. {error}")
        st.session_state["desk"] = Desk(switching.resumed(workspace, library.first_sample()), page=page)
        # The link may be the only copy of someone's edits: leave it until they do something.
        st.session_state["untouched"] = True
    if not workspace.on_disk:
        desk().tell("This browser refuses cookies, so your work is kept only in the page's address.", stays=True)
    if not params and page == START_PAGE != desk().page and desk().page in _pages():
        goto(desk().page)


def _pages() -> list[str]:
    return [path.stem for path in (APP_ROOT / "pages").glob("*.py")]


def _url() -> Params:
    return {key: st.query_params.get_all(key) for key in st.query_params}
