"""A progress bar for long work on a large run, wherever in a page or a callback it starts."""

import threading

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

_shown = threading.local()


def show(stage: str, done: int, total: int) -> None:
    if get_script_run_ctx(suppress_warning=True) is None:  # work in the background
        return
    # At the bottom, since a new element among the page's own would remount the mixer.
    if done <= getattr(_shown, "done", done):
        _shown.bar = st.bottom.empty()
    _shown.done = done
    _shown.bar.progress(done / total, f"{stage}: {done:,} of {total:,}")
    if done == total:
        _shown.bar.empty()
        del _shown.done
