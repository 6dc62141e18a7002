"""Keep a page in step with the files of named rewards, and say what is wrong with those in use."""

from contextlib import AbstractContextManager

import streamlit as st

from rewards.core.errors import listed
from rewards.ui import acting, session
from rewards.views.text import markdown
from rewards.workspace import named, named_actions
from rewards.workspace.desk import Desk
from rewards.workspace.named import NamedRewards

_SECONDS = 1.0  # between looks at the project folder
_STAMPS = "named_stamps"  # in the session: the files as the page last saw them


def follow(desk: Desk) -> None:
    """Before a page is drawn: take up what has changed on disk."""
    stamps = NamedRewards(desk.folder).stamps
    named_actions.tell_of_other_files(desk, st.session_state.get(_STAMPS, stamps), stamps)
    st.session_state[_STAMPS] = stamps
    in_use = desk.ref, {ref: (stamps.get(ref), it.original) for ref, it in named_actions.named_in_use(desk).items()}
    if st.session_state.get("named_followed") != in_use:
        session.attempt(named_actions.follow, desk)
        st.session_state["named_followed"] = in_use


def note_own_change() -> None:
    """After this tab has written or removed a file, which is no news to its user."""
    st.session_state.pop(_STAMPS, None)


def show(desk: Desk, messages: AbstractContextManager[object]) -> None:
    """Put any fault in `messages`, and rerun the page when a file of the project changes."""
    with messages:
        for ref in named_actions.named_in_use(desk):
            _show_fault(desk, ref)
        if desk.work.setting:
            _offer_settings(desk)
    if named.project():
        with st.container(key="hidden_project"):
            _watch(desk)


def _show_fault(desk: Desk, ref: str) -> None:
    fault = named.fault_of(ref, desk.run, desk.code)
    if fault is None:
        return
    path = named.path_of(ref)
    if path.exists():
        kept = "The page shows the last version that worked, with your edits. It will follow the file's next save."
        st.error(f"{markdown(fault)}  \n{kept}", title=markdown(f"{path.name} can't be used as it stands"))
    else:
        save = "Save" if NamedRewards(desk.folder).may_change(ref) else "Save as"
        kept = f"The page shows its last version, with your edits. To keep it, use *{save}* while it is the reward."
        st.warning(kept, title=markdown(f"{path.name} has been removed or renamed"))


def _offer_settings(desk: Desk) -> None:
    """Choosing a reward applies its [read] table. But a link, a later mapping or the baseline may disagree with it."""
    current, baseline = desk.setting.current, desk.setting.baseline
    own = desk.run.own_spec.model.read if desk.run.own_spec else {}  # it has any settings that the reader chose itself
    in_force = own | dict(desk.ref.read)
    for subject, draft in {"This reward": current, "The baseline": baseline}.items():
        wanted = named.read_under(desk.ref, draft.spec)
        if differing := [f"{key}={value}" for key, value in wanted.read if in_force.get(key) != value]:
            text = f"{subject} was written for a log read with {listed(differing)}, and this log is not read so."
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.warning(markdown(text))
                if named.read_under(wanted, current.spec) == wanted:
                    acting.button("Read it that way", desk.remap, dict(wanted.read), about=wanted)
            return


@st.fragment(run_every=_SECONDS)
def _watch(desk: Desk) -> None:
    if NamedRewards(desk.folder).stamps != st.session_state.get(_STAMPS):
        st.rerun()
