"""The row above a page: the run, the reward, and what has been done to it."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import pandas as pd
import streamlit as st

from rewards.analysis.changes import changes, code_changes
from rewards.core.run.pooling import TEAM, TEAM_MEAN, units
from rewards.core.scoring.features import check_signals
from rewards.core.spec.spec import Spec
from rewards.ui import session
from rewards.ui.toolbar import audit_badge, editor, exporting, status
from rewards.views.text import file_name, markdown
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.reward_list import told_apart, usable_rewards

T = TypeVar("T")


def show(desk: Desk, *, per_agent: bool = False) -> None:
    """Show the toolbar. A page that always scores `per_agent` gets no choice of how to add agents up."""
    setting = desk.work.setting
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="toolbar"):
        select("Run", ":material/database:", desk.runs(), desk.ref, desk.open)
        chosen = setting.current if setting else desk.waiting_draft
        select("Reward", ":material/function:", usable_rewards(desk), chosen.ref if chosen else None, desk.use)
        if not per_agent:
            _choose_pooling(desk)
        if desk.is_stale:
            st.button(
                "Refresh",
                icon=":material/refresh:",
                type="primary",
                help="The files have changed",
                on_click=session.attempt,
                args=(desk.open, desk.ref),
            )
        if setting:
            status.show(desk)
            audit_badge.show(desk)
            st.space("stretch")
            _history(desk)
        _edit_and_export(desk)


def select(
    label: str,
    icon: str | None,
    options: Mapping[T, str],
    value: T | None,
    choose: Callable[[T], None],
    width: int = 224,
) -> None:
    """Show `options`, from each value to its title, with `value` selected. `choose` gets the one that is picked."""
    key = f"toolbar_{label}"
    values = list(options)
    # Two files may share a name, and a selectbox tells its options apart by their text.
    shown = list(told_apart(dict(options)).values())
    st.session_state[key] = None if value is None else shown[values.index(value)]
    st.selectbox(
        label,
        shown,
        key=key,
        icon=icon,
        width=width,
        label_visibility="collapsed",
        placeholder="Choose a reward",
        on_change=lambda: session.attempt(choose, values[shown.index(st.session_state[key])]),
    )


def _choose_pooling(desk: Desk) -> None:
    choices = units(desk.run)
    if len(choices) > 1:
        titles = {unit: f"Mean per {unit}" for unit in choices}
        titles |= {"agent": "Per agent", TEAM: "Team total", TEAM_MEAN: "Team mean"}
        current = desk.per if desk.per in choices else "agent"
        select("Add up agents", None, titles, current, lambda unit: setattr(desk, "per", unit), width=158)


def _history(desk: Desk) -> None:
    """Show the changes from the baseline, and the buttons that undo, redo, reset and pin them."""
    baseline = desk.setting.baseline
    changed, differs = changes(baseline.spec, desk.spec), baseline != desk.setting.current
    can_reset, about_reset = differs, "Go back to the baseline"
    if desk.baseline_has_earlier_code:
        can_reset = changed != code_changes(baseline.spec, desk.spec)
        about_reset = "Go back to the baseline's numbers. Your code stays as you saved it"
    with st.popover(f"{len(changed)} changed", disabled=not changed, key="changes"):
        rows = [(change.what, change.before, change.after) for change in changed]
        table = pd.DataFrame(rows, columns=["What", "Baseline", "Now"]).map(markdown)
        st.table(table, hide_index=True, border="horizontal")
    st.button("Undo", on_click=session.attempt, args=(desk.undo,), disabled=not desk.work.past)
    st.button("Redo", on_click=session.attempt, args=(desk.redo,), disabled=not desk.work.future)
    st.button("Reset", on_click=session.attempt, args=(desk.reset,), disabled=not can_reset, help=about_reset)
    st.button("Pin", on_click=desk.pin, disabled=not differs, help="Pin as baseline: compare further changes with this")


def _edit_and_export(desk: Desk) -> None:
    if desk.work.setting and st.button("Edit", help="Add, change or remove a term, parameter or tier table"):
        st.session_state["editing"] = True  # so that the dialog outlasts the rerun that a saved code file brings
    if desk.work.setting and st.session_state.get("editing"):
        editor.show(desk)
    if st.session_state.pop("exporting", False):
        exporting.show(desk)
    with st.popover("Export", key="export_menu", on_change="rerun"):
        if desk.work.setting:
            opened = {"exporting": True, "export_menu": False}  # or the menu would stay on top of the dialog
            st.button(
                "To a trainer, as code",
                icon=":material/code:",
                width="stretch",
                on_click=st.session_state.update,
                args=(opened,),
            )
            st.button("As a report to send", icon=":material/co_present:", width="stretch", on_click=_to_report)
            st.download_button(
                "Download this spec",
                desk.spec.to_toml,
                f"{file_name(desk.spec.name)}.toml",
                "application/toml",
                icon=":material/download:",
                on_click="ignore",
                width="stretch",
            )
        # A new key after each upload empties the widget, so that a mended file can be sent again.
        key = f"spec_upload_{st.session_state.setdefault('spec_uploads', 0)}"
        st.file_uploader(
            "Upload a spec", key=key, max_upload_size=1, on_change=session.attempt, args=(_use_upload, desk, key)
        )


def _to_report() -> None:
    st.session_state.update(export_menu=False, wants_report=True)
    session.goto("present")


def _use_upload(desk: Desk, key: str) -> None:
    upload = st.session_state[key]
    if upload is not None:
        st.session_state["spec_uploads"] += 1
        spec = Spec.parse(upload.getvalue(), upload.name, code=desk.code)
        check_signals(desk.run, spec)
        ref = library.store_file(upload.name.removesuffix(".toml") + ".toml", spec.to_toml().encode())
        session.attempt(desk.use, ref)  # by itself, so that it can be repeated when the widget is gone
