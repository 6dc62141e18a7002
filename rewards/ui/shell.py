"""What surrounds every page: navigation, the session, the toolbar, and errors in place of tracebacks.

The browser takes down all that a page's script drew, so the toolbar is drawn here. For a page to open quickly, it
keeps its payloads with `session.kept`, and fills menus and tabs when they are opened. Its first screen avoids
Plotly, `st.dataframe` and `st.table`, each of which takes longer to start than a light page does.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from rewards.core.errors import RewardError
from rewards.ui import code_watch, components, growth_watch, job_watch, model_button, saved_work, session
from rewards.ui.present import capture
from rewards.ui.search import bar
from rewards.ui.toolbar import named_watch, toolbar
from rewards.views.assets import WEB, style_sheet
from rewards.views.text import sentence
from rewards.workspace.desk import Desk


class NothingToShow(Exception):
    """A page does not apply to this kind of run. The message is Markdown."""


def show(steps: dict[str, list[st.Page]]) -> None:
    """Run the page that the URL names, with this tab's desk. The navigation bar groups the pages in steps."""
    page = st.navigation([page for pages in steps.values() for page in pages], position="top")
    st.set_page_config(f"{page.title} · Reward Desk", str(WEB / "icon.svg"), layout="wide")
    st.logo(str(WEB / "icon.svg"), size="medium")
    st.html(WEB / "page.css")
    st.html(_navigation_style(steps))
    components.run_page_scripts()
    session.begin(page.title.lower())
    # Always there, so that a message does not shift the page's elements and remount the mixer.
    messages = st.container(key="messages")
    if session.desk().is_behind:
        session.desk().try_again()
    named_watch.follow(session.desk())
    empty_page = None
    try:
        with st.container():
            toolbar.show(session.desk())  # here, since the browser takes down all that a page's own script drew
            page.run()
    except NothingToShow as reason:
        st.info(str(reason))
    except RewardError as error:
        if session.desk().work.waiting is None:
            st.error(sentence(str(error)))
        else:  # the cause is told below, by the code's watch or the model's button
            empty_page = st.container()
    capture.button(session.desk())
    bar.show(session.desk(), messages)
    for problem in session.take_problems():
        messages.error(sentence(problem))
    with messages:
        model_button.show_waiting(session.desk(), empty_page)
        job_watch.show(session.desk())
    session.end()
    saved_work.show(session.desk(), messages)
    code_watch.show(session.desk(), messages)
    named_watch.show(session.desk(), messages)
    growth_watch.show(session.desk())


def _navigation_style(steps: dict[str, list[st.Page]]) -> str:
    """Streamlit's own sections are menus, which would hide the pages and cost each a second click."""
    captions = [
        f'[data-testid="stTopNavLinkContainer"]:has([label="{pages[0].title}"])'
        f'{{ --step: "{number} {step}"; --gap-before: {"1.1rem" if number > 1 else 0} }}'
        for number, (step, pages) in enumerate(steps.items(), 1)
    ]
    return f"<style>{style_sheet('navigation')}{''.join(captions)}</style>"


@contextmanager
def redrawn_if_run_changes(desk: Desk) -> Iterator[None]:
    """For a page that may open another run as it is drawn, when the toolbar has named the old one already."""
    before = desk.ref
    yield
    if desk.ref != before:
        st.rerun()


def on_error(error: Exception) -> bool:
    """For a fault of our own: save the work, and say so. True hides Streamlit's own message."""
    if "desk" in st.session_state:
        session.end()
    st.error(
        f"Reward Desk hit a fault of its own ({type(error).__name__}). Your work is saved. "
        "The details are in the terminal that started it."
    )
    return True
