"""What every page says about the saved work: a link's version, edits set aside or lost, and a failure to save."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

import streamlit as st

from rewards.core.errors import counted
from rewards.ui import acting
from rewards.views.text import markdown
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server
from rewards.workspace.saving.saved import NOTICES


def show(desk: Desk, messages: AbstractContextManager[object]) -> None:
    """Put in `messages` what lasts, and show each of the desk's notices once."""
    with messages:
        _failure(desk)
        _lost()
        _versions(desk)
        _set_aside(desk)
        for notice in dict.fromkeys(desk.notices):
            st.toast(markdown(notice.text), duration="infinite" if notice.stays else "long")
    desk.notices.clear()


def _failure(desk: Desk) -> None:
    if cause := desk.workspace.failure:
        place = f" in {desk.folder}" if server.is_private() else ""
        advice = "It is held until the server stops, and will be saved as soon as that is possible."
        st.error(markdown(f"Your work can't be saved{place}: {cause.rstrip('.')}. {advice}"), icon=":material/save:")


def _lost() -> None:
    if lost := acting.lost():
        text = f"Not applied, as the server was away or the page out of date: {'; '.join(lost.values())}."
        with _bar("lost_bar", f":orange[:material/warning:] {markdown(text)}"):
            acting.button("Dismiss", lost.clear, key="dismiss_lost")


def _versions(desk: Desk) -> None:
    if desk.is_from_link:
        apart = "" if desk.work.is_visit else ", and your changes here are saved beside it"
        text = f"This view came from a link. Your saved work on this run is untouched{apart}."
        with _bar("link_bar", f":blue[:material/link:] {text}"):
            _button("Back to saved work", desk.open_version)
            _button("Use this instead", desk.keep_version, about="Make this the saved work. Undo takes that back")
    elif names := desk.link_versions:
        seen = desk.view_of(NOTICES)
        if desk.page != "runs" and (desk.page == "present" or names[-1] in seen.get("hidden", [])):
            return
        more = f", as are {counted(len(names) - 1, 'earlier set')}" if names[1:] else ""
        text = f"Changes that you made to this run from a link are saved apart{more}."
        with _bar("link_bar", f":blue[:material/link:] {text}"):
            _button("Show them", desk.open_version, names[-1])
            if desk.page != "runs":
                acting.button(
                    "Hide", seen.update, {"hidden": names}, about=names, help="The Runs page still offers them"
                )
            with st.popover("Delete", key=f"delete_version_{names[-1]}"):
                acting.button(
                    "Delete them for good", desk.discard_version, names[-1], key="destroy_version", about=names[-1]
                )


def _set_aside(desk: Desk) -> None:
    if remarks := desk.remarks:
        kept = "What is set aside is kept, and applies again when it fits."
        lines = "  \n".join(map(markdown, remarks))
        with _bar("set_aside_bar", f":orange[:material/warning:] {lines} :gray[{kept}]"):
            _button("Discard", desk.discard_set_aside, about="Drop what is set aside. Undo takes that back")


@contextmanager
def _bar(key: str, text: str) -> Iterator[None]:
    with st.container(horizontal=True, vertical_alignment="center", border=True, gap="xsmall", key=key):
        st.markdown(text, width="stretch")
        yield


def _button(label: str, action: Callable[..., None], *args: str, about: str | None = None) -> None:
    acting.button(label, action, *args, about=args, help=about)
