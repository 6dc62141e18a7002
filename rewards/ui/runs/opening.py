"""The Runs page's ways to open a run: the user's own files, the samples, and runs that were stored earlier."""

import shlex
from typing import Literal

import streamlit as st

from rewards.core.domains import domains
from rewards.core.errors import RewardError
from rewards.io import sources
from rewards.io.options import known_settings, pairs
from rewards.ui import session
from rewards.ui.runs import asking
from rewards.views.text import markdown
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef

MOST_RECENT = 5  # stored runs to offer


def own_files(desk: Desk) -> None:
    """A path, on one's own machine, or an upload, with the reader settings for either."""
    is_private = library.is_private()
    st.subheader("Open your own", anchor=False)
    st.caption(
        "Step tables, trade lists, recordings, completions (TRL, verl, verifiers, Tinker, Inspect), training curves "
        "(TensorBoard, W&B, MLflow, SB3, RLlib) and datasets (Minari, D4RL, LeRobot). Archives open too."
    )
    if is_private:
        with st.form("path", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            st.text_input("Path to a file or a run folder", key="open_path", placeholder="~/logs/steps.csv")
            st.form_submit_button("Open", on_click=session.attempt, args=(_open_path, desk))
    _uploader(desk, "Or upload" if is_private else "Upload")
    with st.expander("Reader settings"):
        st.text_input(
            "Only for what a file leaves unclear. Press Enter to read it again.",
            key="open_read",
            placeholder="capital=25000 reward=r",
            on_change=session.attempt,
            args=(_read_again, desk),
        )
        st.caption("  \n".join(f"`{key}=` {setting.about}" for key, setting in known_settings().items()))


def _uploader(desk: Desk, verb: str) -> None:
    """A browser's dialog picks either files or a folder, so the user says which."""
    is_folder = st.session_state.get("open_whole_folder", False)
    accepts: Literal[True, "directory"] = "directory" if is_folder else True
    st.file_uploader(
        f"{verb} a folder" if is_folder else f"{verb} one or more files",
        key="open_upload_folder" if is_folder else "open_upload",
        accept_multiple_files=accepts,
        on_change=session.attempt,
        args=(_open_upload, desk),
    )
    st.toggle("A whole folder", key="open_whole_folder")


def reader_settings() -> tuple[tuple[str, str], ...]:
    """What is typed under "Reader settings", as `RunRef.read` takes it."""
    return tuple(typed_pairs(st.session_state.get("open_read", ""), "--read", "the reader settings").items())


def typed_pairs(text: str, flag: str, what: str) -> dict[str, str]:
    """KEY=VALUE words, which may have been pasted from a command with their `flag`. `what` names them in an error."""
    try:
        words = shlex.split(text)
    except ValueError:
        raise RewardError(f"a quote in {what} is not closed.", code="bad-value") from None
    return pairs([word for word in words if word != flag])


def _open_as_typed(desk: Desk, ref: str) -> None:
    """Open a run with the reader settings in the form."""
    with_settings = RunRef(ref, reader_settings())
    library.allow_join(with_settings)
    asking.open_or_ask(desk, with_settings)


def _open_path(desk: Desk) -> None:
    st.session_state["open_again"] = _open_path
    path = st.session_state["open_path"].strip().strip("\"'")
    if not path:
        raise RewardError("type the path of a file or a run folder.", code="bad-value")
    library.check_allowed(path)
    _open_as_typed(desk, library.ref_for(path))


def _open_upload(desk: Desk) -> None:
    """Store the upload and open it. One that can't be opened is not kept, unless it was stored before."""
    is_folder = st.session_state.get("open_whole_folder", False)
    uploads = st.session_state.get("open_upload_folder" if is_folder else "open_upload")
    if not uploads:
        return
    st.session_state["open_again"] = _open_upload
    stored_before = {stored.ref for stored in library.stored_runs()}
    files = [(upload.name, upload.getvalue()) for upload in uploads]
    ref = library.store_folder(dict(files)) if is_folder else library.store_files(files)
    try:
        _open_as_typed(desk, ref)
    except RewardError as error:
        if ref not in stored_before and error.code != "model-not-run":
            library.discard(ref)
        raise


def _read_again(desk: Desk) -> None:
    """Retry the last file that was asked for, or else the one that is open."""
    if "open_again" in st.session_state:
        st.session_state["open_again"](desk)
    else:
        _open_as_typed(desk, desk.ref.ref)


def samples(desk: Desk) -> None:
    """A row for each sample and, on one's own machine, for the runs that were stored last."""
    for name in sources.samples():
        _row(desk, RunRef(name))
    recent = library.stored_runs()[:MOST_RECENT] if library.is_private() else []
    if recent:
        st.caption("Recently uploaded, simulated or trained")
    for ref in recent:
        _row(desk, ref)


def _row(desk: Desk, ref: RunRef) -> None:
    text = markdown(ref.title)
    if domain := domains().get(ref.ref):
        text += f"  \n:gray[{domain.about}]"
    is_open = ref.ref == desk.ref.ref
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(text, width="stretch")
        st.button(
            "Showing" if is_open else "Show",
            key=f"show_{ref.ref}",
            disabled=is_open,
            on_click=session.attempt,
            args=(desk.open, ref),
        )
