"""The count of findings on Tune. It is worked out on a thread, once the sliders have come to rest."""

import threading
import time
from collections import Counter
from contextlib import suppress

import streamlit as st

from rewards.analysis.audit.engine import RULES, verdicts
from rewards.analysis.audit.subject import Subject
from rewards.core.errors import RewardError, counted
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.ui import acting, components
from rewards.workspace.desk import Desk

REST_SECONDS = 0.8
_ONE_AT_A_TIME = threading.Lock()  # across viewers, which bounds the memory and leaves a core free


class _Superseded(Exception):
    """Ends an audit whose answer is of no more use."""


class Count:
    """One spec's findings by severity, counted on a thread that starts at once.

    Until it is `done`, `found` is the count that it replaces, if any. Set `dropped` to stop the work.
    """

    def __init__(self, run: Run, spec: Spec, earlier: Counter[str] | None = None) -> None:
        self.run = run
        self.spec = spec
        self.found = earlier
        self.done = threading.Event()
        self.dropped = threading.Event()
        threading.Thread(target=self._work, name="audit", daemon=True).start()

    def _work(self) -> None:
        found = None
        try:
            self.dropped.wait(REST_SECONDS)
            with suppress(_Superseded, RewardError), _ONE_AT_A_TIME:
                self._stop_if_dropped()
                flaws = verdicts(Subject(self.run, self.spec, self._stop_if_dropped))
                found = Counter[str](flaw.rule.severity for flaw in flaws if not flaw.silenced)
        finally:
            self.found = found
            self.done.set()

    def _stop_if_dropped(self) -> None:
        if self.dropped.is_set():
            raise _Superseded


def show(desk: Desk) -> None:
    """On Tune, show the badge and keep its count up to date. On another page, drop a count that is under way."""
    count: Count | None = st.session_state.get("audit_count")
    on_tune = desk.page == "tune"
    is_current = count and count.run is desk.shown_run and count.spec == desk.spec
    if count and not (is_current and (on_tune or count.done.is_set())):
        count.dropped.set()
        del st.session_state["audit_count"]
    if on_tune:
        if "audit_count" not in st.session_state:
            earlier = count.found if count and count.run is desk.shown_run else None
            st.session_state["audit_count"] = Count(desk.shown_run, desk.spec, earlier)
        with st.container(width="content", gap=None, key="audit_badge"):
            _badge(st.session_state["audit_count"])


@st.fragment
def _badge(count: Count) -> None:
    done = count.done.is_set()
    label, about = _label_and_help(count, done)
    if acting.button(label, type="tertiary", help=about, key="audit_link"):
        st.switch_page("pages/audit.py")
    if not done:
        # `run_every` can't be stopped short of redrawing the page. This timer asks again only while it is mounted.
        timer = components.script("audit_timer")
        data = {"at": time.monotonic(), "wait": 1000 * REST_SECONDS + 300}
        timer(data=data, key="audit_timer", width=1, height=0, on_tick_change=acting.catch_up)


def _label_and_help(count: Count, done: bool) -> tuple[str, str]:
    run, found = count.run, count.found
    if found is None:
        return ":gray[:material/troubleshoot: Audit]", "Open the audit" if done else "Checking the reward…"
    if not found and run.row_kind == "iteration":
        ran = sum(not (rule.needs_run and rule.needs_episodes) for rule in RULES)
        about = f"Nothing found, but only {ran} of the {len(RULES)} rules apply to curves. The others need episodes"
        return ":gray[:material/troubleshoot: Audit: limited]", about
    if not found and count.spec.model.outcome is None:
        return ":gray[:material/troubleshoot: Audit: limited]", "Nothing found, but many rules need an outcome"
    if found["error"]:
        icon, color = "error", "red"
    elif found:
        icon, color = "warning", "orange"
    else:
        icon, color = "check", "green"
    label = f":{color if done else 'gray'}[:material/{icon}: Audit: {found.total() or 'clear'}]"
    return label, f"{counted(found['error'], 'error')} and {counted(found['warning'], 'warning')}"
