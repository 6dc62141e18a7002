"""What to try, on a first visit."""

import streamlit as st

from rewards.ui import acting, session
from rewards.workspace.desk import Desk


def show(desk: Desk) -> None:
    """One line above the mixer, until it is closed. Its place is always there, so that the mixer is not remounted."""
    with st.container(key="welcome"):
        if not st.session_state.get(session.FIRST_VISIT):
            return
        with st.container(horizontal=True, vertical_alignment="center", gap="small", key="welcome_bar"):
            then = "click an episode in a chart to replay it" if desk.run.has_steps else "watch the charts follow"
            st.markdown(f"**New here?** Drag a slider, and {then}. Next:", width="content")
            _link("See what is wrong with this reward", "audit")
            _link("Search for a way to cheat it", "hunt")
            _link("Open a log of your own", "runs")
            st.space("stretch")
            acting.button("Got it", st.session_state.pop, session.FIRST_VISIT, None, type="tertiary")


def _link(label: str, page: str) -> None:
    acting.button(label, session.goto, page, type="tertiary", icon=":material/arrow_forward:")
