"""The toolbar's Save menu, which also tells whether the reward has unsaved changes."""

import streamlit as st

from rewards.core.errors import RewardError
from rewards.ui import acting
from rewards.ui.toolbar import named_list, named_watch
from rewards.views.text import markdown, sentence
from rewards.workspace import named, named_actions
from rewards.workspace.desk import Desk
from rewards.workspace.named import NamedRewards


def show(desk: Desk) -> None:
    """Show the menu, and the list of named rewards if that is open."""
    is_unsaved = bool(desk.work.setting) and named_actions.has_unsaved_changes(desk)
    is_named = bool(desk.work.setting) and named.is_named(desk.setting.current.ref)
    state = " :small[:orange[unsaved]]" if is_unsaved else " :small[:gray[saved]]" if is_named else ""
    with st.popover(f"Save{state}", width=82, key="save_menu", on_change="rerun") as menu:
        if menu.open:
            if desk.work.setting:
                _save_buttons(desk)
            acting.button("All named rewards", _open_list, icon=":material/list:", width="stretch")
            st.caption(named_list.where_saved(NamedRewards(desk.folder)))
    named_list.show_if_open(desk)


def _save_buttons(desk: Desk) -> None:
    current = desk.setting.current
    can_save = NamedRewards(desk.folder).may_change(current.ref)
    if can_save:
        acting.button(
            f"Save to {markdown(named.name_of(current.ref))}",
            _save,
            desk,
            key="save",
            saw=lambda: (desk.setting.current.ref, desk.original),
            type="primary",
            icon=":material/save:",
            width="stretch",
        )
    with st.form("save_as", border=False), st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        st.text_input("Name", key="save_as_name", placeholder="A new name", label_visibility="collapsed")
        acting.button(
            "Save as",
            _save_as,
            desk,
            saw=lambda: desk.setting.current.ref,
            widget=st.form_submit_button,
            type="secondary" if can_save else "primary",
        )
    if problem := st.session_state.pop("save_as_problem", None):
        st.error(sentence(problem))


def _save(desk: Desk) -> None:
    st.session_state["save_menu"] = False
    named_actions.save(desk, desk.original)


def _save_as(desk: Desk) -> None:
    try:
        named_actions.save_as(desk, st.session_state.get("save_as_name", ""))
    except RewardError as error:
        st.session_state["save_as_problem"] = str(error)
    else:
        st.session_state.update(save_menu=False, save_as_name="")
        named_watch.note_own_change()


def _open_list() -> None:
    st.session_state["save_menu"] = False
    named_list.open_next()
