"""The toolbar's account of the baseline: which reward it is, what differs from it, and the ways back."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from rewards.analysis.alike import alike_terms
from rewards.analysis.changes import Change, changes, code_changes
from rewards.analysis.names import term_label
from rewards.core.errors import listed
from rewards.ui import acting, session
from rewards.views.text import markdown
from rewards.workspace import named
from rewards.workspace.desk import Desk
from rewards.workspace.drafts import CODE, OWN


def show(desk: Desk, titles: dict[str, str]) -> None:
    """Show the changes from the baseline, and the buttons that take them back or pin them. `titles` are by ref."""
    changed = session.kept("changes", (), lambda: changes(desk.setting.baseline.spec, desk.spec, desk.run))
    _changes_menu(desk, titles, changed)
    button = partial(acting.button, any_page=True)
    undo: dict[str, Any] = {"icon": ":material/undo:", "help": "Undo (Ctrl+Z)"}
    redo: dict[str, Any] = {"icon": ":material/redo:", "help": "Redo"}
    button("Undo", desk.undo, repeats=True, disabled=lambda: not desk.work.past, **undo)
    button("Redo", desk.redo, repeats=True, disabled=lambda: not desk.work.future, **redo)
    about_reset = "Go back to the baseline"
    if desk.sets_code_against_own:
        about_reset = "Go back to the numbers in your code file"
    elif desk.baseline_has_earlier_code:
        about_reset = "Go back to the baseline's numbers. Your code stays as you saved it"
    button("Reset", desk.reset, disabled=lambda: not _can_reset(desk), help=about_reset)
    about_pin = "Pin as baseline: compare further changes with this"
    button("Pin", desk.pin, disabled=lambda: desk.setting.baseline == desk.setting.current, help=about_pin)
    if desk.original_ref is not None:
        about_original = "Go back to the run's original reward, and make it the baseline"
        button("Original", desk.restore_original, disabled=lambda: _is_all_original(desk), help=about_original)


def _can_reset(desk: Desk) -> bool:
    baseline = desk.setting.baseline
    if desk.sets_code_against_own:
        return desk.spec != desk.original
    if desk.baseline_has_earlier_code:
        return changes(baseline.spec, desk.spec) != code_changes(baseline.spec, desk.spec)
    return baseline != desk.setting.current


def _changes_menu(desk: Desk, titles: dict[str, str], changed: list[Change]) -> None:
    baseline = desk.setting.baseline
    is_pinned = baseline.spec != baseline.original
    shown = titles[baseline.ref]
    if baseline.ref == CODE and desk.baseline_has_earlier_code:
        is_pinned, shown = True, f"an earlier save of {shown}"
    elif is_pinned:
        shown = f"earlier {shown}" if named.is_named(baseline.ref) else f"tuned {shown}"  # a Save moves the file on
    elif baseline.ref == OWN:
        shown = "the original"
    label = f"{len(changed)} changed :small[:gray[from {markdown(shown)}]]"
    menu = st.popover(label, key="changes", on_change="rerun")
    if not menu.open:
        return
    with menu:
        options = {ref: f"{text} (original)" if ref == desk.original_ref else text for ref, text in titles.items()}
        acting.field(
            st.selectbox,
            "Baseline",
            None if is_pinned else baseline.ref,
            lambda ref: None if ref is None else desk.set_baseline(ref, edited=False),
            options=options,
            format_func=options.__getitem__,
            placeholder=f"{titles[baseline.ref]}, as it was when it became the baseline",
            width=420,
        )
        if changed:
            rows = [(change.what, change.before, change.after) for change in changed]
            table = pd.DataFrame(rows, columns=["What", "Baseline", "Now"]).map(markdown)
            st.table(table, hide_index=True, border="horizontal")
        if alike := session.kept("alike terms", (), lambda: alike_terms(desk.run, baseline.spec, desk.spec)):
            labels = listed(term_label(desk.spec, name) for name in alike)
            st.caption(markdown(f"Rewritten as code, with the same values on every step: {labels}."))


def _is_all_original(desk: Desk) -> bool:
    drafts = (desk.setting.current, desk.setting.baseline)
    return all(draft.ref == desk.original_ref and draft.spec == draft.original for draft in drafts)
