"""Keep a page in step with a run whose files are still being written."""

import time
from contextlib import suppress

import streamlit as st

from rewards.core.errors import RewardError
from rewards.io.record import parts
from rewards.ui import acting, components
from rewards.workspace import library
from rewards.workspace.desk import Desk

SECONDS = 3.0  # between looks at the files
QUIET_SECONDS = 30 * 60  # after which a writer is taken to have stopped
_REST = 5  # times as long as the last reading took, so that a large run leaves the server time for its viewers
_PAGES = ("tune", "breakdown", "audit", "compare", "runs")  # elsewhere new episodes would change what is being judged
_TIMER = "growth_timer"
_GROWN = "grown_run"  # in the session: for each run that this tab has seen change, how long its last reading took


def is_watching(desk: Desk) -> bool:
    """Whether this page follows the run: one that a recorder has open, or whose files have been seen to change."""
    if desk.page not in _PAGES or desk.ref.is_stored:
        return False
    stamp = library.stamp(desk.ref)
    if not stamp:
        return False
    if stamp != desk.work.stamp:
        st.session_state.setdefault(_GROWN, {}).setdefault(desk.ref.ref, 0.0)
        return True
    last_written = max(modified for _, modified, _ in stamp) / 1e9
    if time.time() - last_written > QUIET_SECONDS:
        return False
    is_open = parts.is_open(library.path_of(desk.ref.ref))
    return desk.ref.ref in st.session_state.get(_GROWN, {}) if is_open is None else is_open


def show(desk: Desk) -> None:
    """Start the timer, if the run grows."""
    if is_watching(desk):
        with st.container(key="hidden_growth"):
            _watch(desk)


@st.fragment
def _watch(desk: Desk) -> None:
    """The browser asks for each look, and only while its user is idle. Reading the run anew is no undo step."""
    is_due = (st.session_state.get(_TIMER) or {}).get("tick") is not None
    reading_seconds = st.session_state.setdefault(_GROWN, {})
    if is_due and desk.is_stale:
        started, shown = time.monotonic(), desk.work.stamp
        with suppress(RewardError):  # a file that is half written. If it stays so, Refresh tells why
            desk.work.rebuild(reread=True)
        reading_seconds[desk.ref.ref] = time.monotonic() - started
        if desk.work.stamp != shown:
            st.rerun()
    if is_watching(desk):
        wait = max(SECONDS, _REST * reading_seconds.get(desk.ref.ref, 0.0))
        data = {"at": time.monotonic(), "wait": 1000 * wait}
        components.script(_TIMER)(data=data, key=_TIMER, height=0, on_tick_change=acting.catch_up)
