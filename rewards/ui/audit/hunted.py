"""What Hunt has found in the reward that is being audited."""

from typing import NamedTuple

import streamlit as st

from rewards.ui import acting, session
from rewards.views.text import markdown
from rewards.workspace import jobs
from rewards.workspace.desk import Desk


class HuntedExploit(NamedTuple):
    """A hunt's job, and its exploit in one line."""

    job: str
    sentence: str


def exploit_on(desk: Desk) -> HuntedExploit | None:
    """The latest that a hunt on the open run found in the very reward that is on the desk."""
    of_this_run = [job for job in jobs.all_of(desk.folder) if job.is_of(desk.ref.ref)]
    if not of_this_run:
        return None
    from rewards.hunting.describe import exploit_sentence  # slow to import
    from rewards.ui.hunt.jobs import HUNT, HuntJob

    for job in of_this_run:
        hunt = HuntJob.of(job) if job.record.kind == HUNT.name else None
        found = hunt.found if hunt else None
        if found and found.summary.verdict == "exploit" and found.reward.is_same_as(desk.spec):
            return HuntedExploit(job.id, exploit_sentence(found.summary))
    return None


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
