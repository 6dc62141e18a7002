"""Open, simulate or measure a run."""

import streamlit as st

from rewards.ui import session
from rewards.ui.runs import mapping, measuring
from rewards.ui.runs import sections as runs

desk = session.desk()
left, right = st.columns(2, gap="medium")
with left:
    with st.container(border=True):
        runs.summary(desk)
    with st.container(border=True):
        mapping.show(desk)
with right:
    with st.container(border=True):
        runs.open_own(desk)
    with st.container(border=True):
        tabs = {
            "Samples": runs.samples,
            "Simulate": runs.simulate,
            "Measure texts": measuring.measure_table,
            "Score a pair": measuring.score_pair,
        }
        for tab, section in zip(st.tabs(list(tabs), key="make"), tabs.values(), strict=True):
            with tab:
                section(desk)
