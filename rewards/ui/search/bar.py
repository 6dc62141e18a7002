"""The filter box in the navigation bar, and the bar above a page that says what the filter leaves."""

from contextlib import AbstractContextManager

import streamlit as st

from rewards.analysis.search.contrast import contrasts
from rewards.analysis.search.finding import Matches
from rewards.analysis.search.penalty import penalty_fault, with_penalty
from rewards.core.errors import quoted
from rewards.ui import acting
from rewards.ui.search import matches as listing
from rewards.views.search.texts import contrast_sentence
from rewards.views.text import markdown, sentence
from rewards.workspace.desk import Desk


def show(desk: Desk, messages: AbstractContextManager[object]) -> None:
    """Show the box, and in `messages` what it has found. A run with no reward has nothing to filter."""
    if desk.work.setting is None:
        return
    acting.field(
        st.text_input,
        "Filter episodes",
        desk.where,
        _search,
        desk,
        key="search_box",
        any_page=True,
        placeholder="Filter by words or formula",
        icon=":material/search:",
        label_visibility="collapsed",
        autocomplete="off",
    )
    if not desk.where:
        return
    _, matches, fault = desk.filtered
    with messages, st.container(border=True, gap="xsmall", key="search_bar"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            if matches is None:
                said = f":orange[:material/filter_alt_off: **Not filtered.**] {sentence(str(fault))}"
                st.markdown(said, width="stretch")
            else:
                _summary(desk, matches)
            acting.button("Clear", _search, desk, "", key="search_clear", icon=":material/close:", type="tertiary")
        if matches is not None and listing.is_open(desk):
            listing.show(desk, matches)


def _search(desk: Desk, text: str) -> None:
    desk.where = text
    listing.set_open(desk, True)


def _summary(desk: Desk, matches: Matches) -> None:
    search = matches.search
    count = f":violet[:material/filter_alt: **{matches.share}**] match {markdown(quoted(search.text))}."
    found = contrasts(matches, desk.spec)
    lines = [f"{count} :gray[{markdown(search.reading)}]"]
    if found:
        lines.append(f":small[{markdown(' '.join(map(contrast_sentence, found)))}]")
    st.markdown("  \n".join(lines), width="stretch")
    acting.field(st.toggle, "List", listing.is_open(desk), listing.set_open, desk, key="search_list")
    fault = penalty_fault(matches)
    acting.button(
        "Add as a penalty",
        _add_penalty,
        desk,
        matches,
        about=search.text,
        disabled=fault is not None,
        help=fault or "Add a term that costs 1 on each step where the filter holds",
    )


def _add_penalty(desk: Desk, matches: Matches) -> None:
    spec, name = with_penalty(desk.spec, matches)
    desk.edit(spec)
    desk.tell(f"Added the term {quoted(name)}, with a weight of -1. Undo removes it.")
