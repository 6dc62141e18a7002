"""The Runs page's ways to open a new run: the user's own files, and the samples."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, Literal

import streamlit as st
from streamlit.typing import UploadedFile

from rewards.core.domains import domains
from rewards.core.errors import RewardError, counted, quoted
from rewards.io import sources
from rewards.io.options import Options
from rewards.ui import acting, session
from rewards.ui.runs import asking, reader_settings
from rewards.views.text import markdown
from rewards.workspace import library, stored_runs
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server
from rewards.workspace.library import RunRef


def own_files(desk: Desk) -> None:
    """A path, on one's own machine, or an upload, with the reader settings for either."""
    is_private = server.is_private()
    st.subheader("Open your own", anchor=False)
    st.caption(
        "Step tables, trade lists, recordings, completions (TRL, verl, verifiers, Tinker, Inspect), training curves "
        "(TensorBoard, W&B, MLflow, SB3, RLlib) and datasets (Minari, D4RL, LeRobot). Archives open too. "
        "A spec (.toml) becomes the reward of the run that is open."
    )
    if is_private:
        with st.form("path", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            st.text_input("Path to a file or a run folder", key="open_path", placeholder="~/logs/steps.csv")
            acting.button("Open", _open_path, desk, widget=st.form_submit_button)
    _uploader(desk, "Or upload" if is_private else "Upload")
    reader_settings.show(desk)


def _uploader(desk: Desk, verb: str) -> None:
    """A browser's dialog picks either files or a folder, so the user says which."""
    is_folder = st.session_state.get("open_whole_folder", False)
    accepts: Literal[True, "directory"] = "directory" if is_folder else True
    label = f"{verb} a folder" if is_folder else f"{verb} one or more files"
    style: dict[str, Any] = {"key": "open_upload", "about": is_folder, "accept_multiple_files": accepts}
    acting.take(st.file_uploader, label, _take_upload, desk, is_folder, any_run=True, **style)
    st.toggle("A whole folder", key="open_whole_folder")


def _open_path(desk: Desk) -> None:
    path = st.session_state["open_path"].strip().strip("\"'")
    if not path:
        raise RewardError("type the path of a file or a run folder.", code="bad-value")
    library.check_allowed(path)
    if _is_spec(path) and not Path(path).expanduser().is_dir():
        _use_spec(desk, partial(desk.use, str(Path(path).expanduser().absolute())))
        return
    ref = library.ref_for(path)
    session.attempt(asking.open_run, desk, ref, reader_settings.take_for_next_file())


def _take_upload(desk: Desk, is_folder: bool, uploads: Sequence[UploadedFile]) -> None:
    """An upload that does not open is only held in this tab's memory, for another try."""
    files = [(upload.name, upload.getvalue()) for upload in uploads]
    if not files:
        return
    if len(files) == 1 and not is_folder and _is_spec(files[0][0]):
        _use_spec(desk, partial(desk.use_upload, *files[0]))
        return
    title = PurePosixPath(files[0][0]).parts[0] if is_folder or len(files) == 1 else counted(len(files), "file")
    read = reader_settings.take_for_next_file()
    wanted = asking.WantedLog(title, read, partial(_open_upload, desk, files, is_folder))
    session.attempt(asking.try_to_open, desk, wanted)  # by itself, so that it can be repeated with the same settings


def _is_spec(name: str) -> bool:
    return name.lower().endswith(".toml")


def _use_spec(desk: Desk, use: Callable[[], None]) -> None:
    """A spec is no log. It goes on the open run, and Tune shows what it pays and has the button to undo that."""
    use()
    desk.tell(f"{quoted(desk.spec.name)} is now the reward of {quoted(desk.title)}. Undo takes that back.")
    session.goto("tune")


def _open_upload(desk: Desk, files: Sequence[tuple[str, bytes]], is_folder: bool, read: Options) -> None:
    with stored_runs.uploading(desk.folder, files, as_folder=is_folder) as ref:
        asking.open_with(desk, ref, read)


def samples(desk: Desk) -> None:
    """A row for each sample."""
    for name in sources.samples():
        text = markdown(RunRef(name).title)
        if domain := domains().get(name):
            text += f"  \n:gray[{domain.about}]"
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(text, width="stretch")
            show_button(desk, name)


def show_button(desk: Desk, ref: str) -> None:
    """A button that opens a run as it was left."""
    is_open = ref == desk.ref.ref
    label = "Showing" if is_open else "Show"
    acting.button(label, asking.open_run, desk, ref, {}, key=f"show_{ref}", disabled=is_open, width=88)
