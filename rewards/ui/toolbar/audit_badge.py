"""The count of findings on Tune. It is worked out on a thread, once the sliders have come to rest."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cache

import streamlit as st

from rewards.analysis.audit.engine import verdicts
from rewards.analysis.audit.subject import Subject
from rewards.core.errors import RewardError, counted
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.workspace.desk import Desk

REST_SECONDS = 0.8
_ONE_AT_A_TIME = threading.Lock()  # across viewers, which bounds the memory and leaves a core free
# `run_every` can't be stopped short of redrawing the page, so the browser asks again only while this is mounted.
_TIMER = """export default ({ parentElement: root, data, setTriggerValue }) => {
  clearTimeout(root.timer);
  root.timer = setTimeout(() => setTriggerValue("tick", data.at), data.wait);
  return () => clearTimeout(root.timer);
};"""


class _Superseded(Exception):
    pass


class Count:
    """One spec's findings by severity. Until it is `done`, `found` is the count that it replaces, if any."""

    def __init__(self, run: Run, spec: Spec, earlier: Counter[str] | None = None) -> None:
        self.run, self.spec, self.found = run, spec, earlier
        self.done, self.dropped = threading.Event(), threading.Event()
        threading.Thread(target=self._work, name="audit", daemon=True).start()

    def _work(self) -> None:
        found = None
        try:
            self.dropped.wait(REST_SECONDS)
            with suppress(_Superseded, RewardError), _ONE_AT_A_TIME:
                self._pause()
                flaws = verdicts(Subject(self.run, self.spec, self._pause))
                found = Counter[str](it.rule.severity for it in flaws if not it.silenced)
        finally:
            self.found = found
            self.done.set()

    def _pause(self) -> None:
        if self.dropped.is_set():
            raise _Superseded


def show(desk: Desk) -> None:
    count: Count | None = st.session_state.get("audit_count")
    on_tune = desk.page == "tune"
    if count and not (on_tune and count.run is desk.run and count.spec == desk.spec):
        count.dropped.set()
        del st.session_state["audit_count"]
    if on_tune:
        if "audit_count" not in st.session_state:
            earlier = count.found if count and count.run is desk.run else None
            st.session_state["audit_count"] = Count(desk.run, desk.spec, earlier)
        with st.container(width="content", gap=None, key="audit_badge"):
            _badge(st.session_state["audit_count"])


@st.fragment
def _badge(count: Count) -> None:
    done, found = count.done.is_set(), count.found
    if found is None:
        label, about = ":gray[:material/troubleshoot: Audit]", "Checking the reward…" if not done else "Open the audit"
    else:
        icon, color = ("error", "red") if found["error"] else ("warning", "orange") if found else ("check", "green")
        label = f":{color if done else 'gray'}[:material/{icon}: Audit: {found.total() or 'clear'}]"
        about = f"{counted(found['error'], 'error')} and {counted(found['warning'], 'warning')}"
    if st.button(label, type="tertiary", help=about, key="audit_link"):
        st.switch_page("pages/audit.py")
    if not done:
        data = {"at": time.monotonic(), "wait": 1000 * REST_SECONDS + 300}
        _timer()(data=data, key="audit_timer", width=1, height=0, on_tick_change=lambda: None)


@cache
def _timer() -> Callable[..., object]:
    return st.components.v2.component("audit_timer", js=_TIMER)
