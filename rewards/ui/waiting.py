"""A progress bar for long work, on a large run or in slow code, wherever in a page or a callback it starts."""

import threading

import streamlit as st

from rewards.core.progress import ProgressPrinter
from rewards.ui import streamlit_hooks
from rewards.views.text import markdown
from rewards.workspace.hosting import server

_shown = threading.local()
_print_progress = ProgressPrinter()


def show(stage: str, done: int, total: int) -> None:
    """Show that `done` of a stage's `total` parts are finished. The bar goes when all are."""
    if not streamlit_hooks.is_drawing_a_page():  # work in the background
        return
    if server.started_with().code:  # whoever is editing that file may be looking at the terminal
        _print_progress(stage, done, total)
    is_new_work = not hasattr(_shown, "done") or done <= _shown.done
    if is_new_work:
        # At the bottom, since a new element among the page's own would remount the mixer.
        _shown.bar = st.bottom.empty()
    _shown.done = done
    _shown.bar.progress(done / total, f"{markdown(stage)}: {done:,} of {total:,}")
    if done == total:
        _shown.bar.empty()
        del _shown.done
