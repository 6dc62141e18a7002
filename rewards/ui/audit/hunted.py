"""What Hunt has found in the reward that is being audited."""

import streamlit as st

from rewards.ui import acting, session
from rewards.ui.hunt.exploits import HuntedExploit
from rewards.views.text import markdown
from rewards.workspace.desk import Desk


def show(desk: Desk, exploit: HuntedExploit | None) -> None:
    """A line that leads to that hunt."""
    slot = st.container()  # always there, so that the cards below keep their place
    if exploit:
        with slot.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f":red[:material/report:] {markdown(exploit.sentence)}")
            acting.button("Open Hunt", _open_hunt, desk, exploit.job, about=exploit.job)


def _open_hunt(desk: Desk, job: str) -> None:
    desk.view_of("hunt")["job"] = [job]
    session.goto("hunt")
