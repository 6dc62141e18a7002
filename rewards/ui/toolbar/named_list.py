"""A dialog that lists the named rewards, to open, compare with, rename, duplicate or delete."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import streamlit as st

from rewards.core.errors import RewardError, quoted
from rewards.core.files import stamp
from rewards.core.models.reward_models import ModelNotRun
from rewards.ui import acting
from rewards.ui.toolbar import named_watch
from rewards.views.text import markdown, sentence
from rewards.workspace import named, named_actions
from rewards.workspace.desk import Desk
from rewards.workspace.named import NamedRewards
from rewards.workspace.reward_files import MOST_REWARDS

_KEY = "named_list"
_MOST_ROWS = 12  # then a search box finds the rest


@dataclass
class _ListState:
    asking: tuple[Literal["rename", "delete"], str] | None = None  # and the reward that it is asked of
    problem: str | None = None
    is_page_behind: bool = False


def open_next() -> None:
    """From a callback: open the dialog. It stays open through the reruns that changes on disk bring."""
    st.session_state[_KEY] = _ListState()


def show_if_open(desk: Desk) -> None:
    if state := st.session_state.get(_KEY):
        state.is_page_behind = False
        _dialog(desk, state)


def where_saved(rewards: NamedRewards) -> str:
    """A sentence, in Markdown, on where new rewards go."""
    project = named.project()
    if project is None:
        return "Rewards are saved in your workspace."
    if rewards.saves_to_project:
        return f"Rewards are saved as TOML files in {markdown(project)}."
    return "This server is shared: you can read its project's rewards, and yours are saved in your own workspace."


def _close() -> None:
    st.session_state.pop(_KEY, None)


@st.dialog("Named rewards", width="medium", on_dismiss=_close)
def _dialog(desk: Desk, state: _ListState) -> None:
    if state.is_page_behind:
        st.rerun()
    rewards = NamedRewards(desk.folder)
    st.caption(where_saved(rewards))
    names = {ref: named.name_of(ref) for ref in rewards.refs}
    if not names:
        st.info("There are none yet. *Save as* keeps the reward in use under a name.")
    if len(names) > _MOST_ROWS:
        words = st.text_input("Search", placeholder="Search", type="search", live=True, label_visibility="collapsed")
        names = {ref: name for ref, name in names.items() if words.casefold() in name.casefold()}
    with st.container(gap="xsmall", key="named_rows"):
        if state.problem and not (state.asking and state.asking[1] in names):
            st.error(sentence(state.problem))
        for ref in list(names)[:_MOST_ROWS]:
            with st.container(border=True, gap="xsmall"):
                _row(desk, state, ref, may_change=rewards.may_change(ref))
    if len(names) > _MOST_ROWS:
        st.caption(f"Search to find the other {len(names) - _MOST_ROWS}.")
    if left_out := rewards.left_out:
        st.warning(f"A folder holds up to {MOST_REWARDS} rewards, so {left_out:,} more are not listed.")


def _row(desk: Desk, state: _ListState, ref: str, *, may_change: bool) -> None:
    def button(label: str, action: Callable[..., object], *args: object, **style: Any) -> None:
        acting.button(label, _do, state, action, *args, key=f"{label} {ref}", type="tertiary", **style)

    fault = named.fault_of(ref, desk.run, desk.code)
    name, actions = st.columns(2, vertical_alignment="center")
    name.markdown(f"**{markdown(named.name_of(ref))}** {_badges(desk, ref)}")
    with actions.container(horizontal=True, horizontal_alignment="distribute", gap="xsmall"):
        button("Open", _choose, desk.use, ref)
        button("As baseline", _choose, partial(desk.set_baseline, edited=False), ref, disabled=bool(fault))
        button("Rename", setattr, state, "asking", ("rename", ref), disabled=not may_change)
        button("Duplicate", named_actions.duplicate, desk, ref)
        button("Delete", setattr, state, "asking", ("delete", ref), disabled=not may_change)
    if fault:
        st.caption(f":orange[:material/warning:] {sentence(str(fault))}")
    if state.asking == ("rename", ref):
        _ask_for_name(desk, state, ref)
    elif state.asking == ("delete", ref):
        _confirm_delete(desk, state, ref)
    if state.problem and state.asking and state.asking[1] == ref:
        st.error(sentence(state.problem))


def _badges(desk: Desk, ref: str) -> str:
    setting = desk.work.setting
    badges = {
        ":blue-badge[in use]": setting and setting.current.ref == ref,
        ":gray-badge[baseline]": setting and setting.baseline.ref == ref,
        ":orange-badge[unsaved]": ref in desk.unsaved_rewards,
        ":gray-badge[workspace]": named.project() and not named.is_in_project(ref),
    }
    return " ".join(badge for badge, applies in badges.items() if applies)


def _ask_for_name(desk: Desk, state: _ListState, ref: str) -> None:
    key = f"new name {ref}"

    def rename() -> None:
        named_actions.rename(desk, ref, st.session_state[key])

    with st.form(f"rename {ref}", border=False), st.container(horizontal=True, gap="xsmall"):
        st.text_input("New name", named.name_of(ref), key=key, label_visibility="collapsed")
        submit = st.form_submit_button
        acting.button("Save the name", _answer, state, rename, about=ref, widget=submit, type="primary")
        acting.button("Cancel", _answer, state, lambda: None, about=ref, widget=submit)


def _confirm_delete(desk: Desk, state: _ListState, ref: str) -> None:
    path = named.path_of(ref)
    what = f"the file {path.name}" if named.is_in_project(ref) else quoted(named.name_of(ref))
    edits = ", and your unsaved changes to it" if ref in desk.edited_rewards else ""
    st.markdown(markdown(f"Delete {what}{edits}?"))
    with st.container(horizontal=True, gap="xsmall"):
        seen = stamp(path)
        acting.button(
            "Yes, delete",
            _answer,
            state,
            named_actions.delete,
            desk,
            ref,
            seen,
            key="destroy_reward",
            about=(ref, seen),
        )
        acting.button("Cancel", _answer, state, lambda: None, about=ref)


def _choose(choose: Callable[[str], None], ref: str) -> None:
    try:
        choose(ref)
    except ModelNotRun:
        _close()  # the page offers to run the model
        raise
    _close()


def _do(state: _ListState, action: Callable[..., object], *args: object) -> None:
    """The page's own messages would be hidden behind the dialog."""
    state.problem, state.is_page_behind = None, True
    try:
        action(*args)
    except ModelNotRun:
        raise
    except RewardError as error:
        state.problem = str(error)
    else:
        named_watch.note_own_change()


def _answer(state: _ListState, action: Callable[..., object], *args: object) -> None:
    _do(state, action, *args)
    if state.problem is None:
        state.asking = None
