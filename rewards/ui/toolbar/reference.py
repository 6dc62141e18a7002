"""The Edit dialog's lists of what a formula can name."""

import pandas as pd
import streamlit as st

from rewards.views import reference
from rewards.workspace.desk import Desk

_ROW_HEIGHT = 28
_MOST_ROWS = 9  # before a list scrolls


def show(desk: Desk) -> None:
    """Show the signals beside the functions, under one box that searches both."""
    words = st.text_input(
        "Search the signals and functions",
        placeholder="Search the signals and functions",
        icon=":material/search:",
        label_visibility="collapsed",
        key="edit search",
    )
    left, right = st.columns([2, 3])
    with left:
        _list(reference.signals(desk.run, desk.spec), words, "signal")
    with right:
        _list(reference.functions(desk.spec, desk.code), words, "function")
    st.caption(
        'Also `+ - * / **`, comparisons, `and or not`, `a if test else b`, `x[0]`, `x[:2]`, `x[:, 2]` and `"a" in t`. '
        "A term must come to one number a step."
    )


def _list(table: pd.DataFrame, words: str, noun: str) -> None:
    rows = reference.found(table, words)
    if rows.empty:
        st.caption(f"No {noun} has those words.")
        return
    height = _ROW_HEIGHT * min(len(rows), _MOST_ROWS) + 38
    st.dataframe(rows, hide_index=True, row_height=_ROW_HEIGHT, height=height, key=f"edit_{noun}s")
