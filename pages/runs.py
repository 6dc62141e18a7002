"""Open or simulate a run."""

import streamlit as st

from rewards.ui import runs, session

desk = session.desk()
left, right = st.columns(2, gap="medium")
with left, st.container(border=True):
    runs.summary(desk)
with right:
    with st.container(border=True):
        runs.open_own(desk)
    with st.container(border=True):
        runs.samples(desk)
    with st.container(border=True):
        runs.simulate(desk)
