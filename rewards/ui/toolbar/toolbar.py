"""The row above a page: the run, the reward, and what has been done to it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

import streamlit as st
from streamlit.typing import UploadedFile

from rewards.core.run.pooling import TEAM, TEAM_MEAN, units
from rewards.ui import acting, session
from rewards.ui.toolbar import audit_badge, baseline, editor, exporting, save_menu, status
from rewards.views.text import file_name
from rewards.workspace import named
from rewards.workspace.desk import Desk
from rewards.workspace.reward_list import broken_rewards, told_apart, usable_rewards

T = TypeVar("T")
_PAGES_WITHOUT = ("present", "runs")
_PAGES_THAT_ADD_UP_AGENTS = ("tune", "breakdown", "compare")  # the others always score per agent


def show(desk: Desk) -> None:
    """Show the toolbar, if the desk's page has one. Its widgets are for `any_page`, and so are not drawn anew."""
    if desk.page in _PAGES_WITHOUT:
        st.empty()  # which takes the toolbar away at once
        return
    setting = desk.work.setting
    titles = usable_rewards(desk)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="toolbar"):
        select("Run", ":material/database:", desk.runs(), desk.ref, desk.open, any_run=True, any_page=True)
        _choose_reward(desk, titles)
        save_menu.show(desk)
        if desk.page in _PAGES_THAT_ADD_UP_AGENTS:
            _choose_pooling(desk)
        if desk.is_stale:
            about = "The files have changed"
            acting.button("Refresh", desk.open, desk.ref, icon=":material/refresh:", type="primary", help=about)
        if setting:
            with st.container(width="content", gap=None, key="badges"):
                status.show(desk)
                audit_badge.show(desk)
            st.space("stretch")
            baseline.show(desk, titles)
        _edit_and_export(desk)


def select(
    label: str,
    icon: str | None,
    options: Mapping[T, str],
    value: T | None,
    choose: Callable[[T], None],
    width: int = 224,
    *,
    any_run: bool = False,
    any_page: bool = False,
) -> None:
    """Show `options`, from each value to its title, with `value` selected. `choose` gets the one that is picked."""
    titles = told_apart(dict(options))  # a selectbox tells its options apart by their text
    acting.field(
        st.selectbox,
        label,
        value,
        lambda picked: None if picked is None else choose(picked),
        key=f"toolbar_{label}",
        about=titles,  # or the box would keep the text of an option that has been renamed
        any_run=any_run,
        any_page=any_page,
        options=titles,
        format_func=titles.__getitem__,
        icon=icon,
        width=width,
        label_visibility="collapsed",
        placeholder="Choose a reward",
    )


def _choose_reward(desk: Desk, titles: dict[str, str]) -> None:
    chosen = desk.work.setting.current if desk.work.setting else desk.waiting_draft
    ref = chosen.ref if chosen else None
    waiting = set(desk.edited_rewards) - {ref}
    options = {other: f"{title} (unsaved)" if other in waiting else title for other, title in titles.items()}
    options |= {other: f"{name} (broken)" for other, name in broken_rewards(desk).items() if other != ref}
    select("Reward", ":material/function:", options, ref, desk.use, any_run=True, any_page=True)


def _choose_pooling(desk: Desk) -> None:
    choices = units(desk.run)
    if len(choices) > 1:
        titles = {unit: f"Mean per {unit}" for unit in choices}
        titles |= {"agent": "Per agent", TEAM: "Team total", TEAM_MEAN: "Team mean"}
        current = desk.per if desk.per in choices else "agent"
        select("Add up agents", None, titles, current, lambda unit: setattr(desk, "per", unit), width=158)


def _edit_and_export(desk: Desk) -> None:
    if desk.work.setting:
        # Kept in the session, so that the dialog outlasts the rerun that a saved code file brings.
        about = "Add, change or remove a term, parameter or tier table"
        acting.button("Edit", st.session_state.update, {"editing": True}, help=about, any_page=True)
        if st.session_state.get("editing"):
            editor.show(desk)
        elif st.session_state.get("exporting"):
            exporting.show(desk)
    menu = st.popover("Export", key="export_menu", on_change="rerun")
    if not menu.open:
        return
    with menu:
        if desk.work.setting:
            opened = {"exporting": True, "export_menu": False}  # or the menu would stay on top of the dialog
            acting.button(
                "To a trainer, as code", st.session_state.update, opened, icon=":material/code:", width="stretch"
            )
            acting.button("As a report to send", _to_report, icon=":material/co_present:", width="stretch")
            st.download_button(
                "Download this spec",
                partial(named.file_text, desk.ref, desk.run, desk.spec),
                f"{file_name(desk.spec.name)}.toml",
                "application/toml",
                icon=":material/download:",
                on_click="ignore",
                width="stretch",
            )
        acting.take(st.file_uploader, "Upload a spec", _use_upload, desk, key="spec_upload", max_upload_size=1)


def _to_report() -> None:
    st.session_state.update(export_menu=False, wants_report=True)
    session.goto("present")


def _use_upload(desk: Desk, upload: UploadedFile | None) -> None:
    if upload is not None:
        desk.use_upload(upload.name, upload.getvalue())
