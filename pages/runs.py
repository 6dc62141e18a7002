"""Open, simulate or measure a run."""

import streamlit as st

from rewards.ui import cards, job_watch, session
from rewards.ui.runs import asking, listing, mapping, measuring, opening, simulating, summary

TABS = {
    "Samples": opening.samples,
    "Simulate": simulating.show,
    "Measure texts": measuring.measure_table,
    "Score a pair": measuring.score_pair,
}

desk = session.desk()
for kind in (simulating.SIMULATION, measuring.MEASUREMENT):
    job_watch.open_what_was_made(desk, kind)
unopened = asking.unopened(desk)
left, right = st.columns(2, gap="medium")
with left:
    if unopened and unopened.question:
        asking.waiting(desk, unopened.wanted, unopened.question)
    else:
        with st.container(border=True):
            summary.show(desk)
        with st.container(border=True):
            mapping.show(desk)
with right:
    with st.container(border=True):
        opening.own_files(desk)
    with st.container():
        listing.show(desk)
    with st.container(border=True):
        for tab, title in zip(st.tabs(list(TABS), key="make", on_change="rerun"), TABS, strict=True):
            if cards.has_been_open(title, tab.open):
                with tab:
                    TABS[title](desk)
