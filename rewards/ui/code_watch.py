"""Keep a page in step with the code file, and say what is wrong with its last save."""

from contextlib import AbstractContextManager

import streamlit as st

from rewards.core.models.reward_models import ModelNotRun
from rewards.core.scoring.match.of_code import weights_advice
from rewards.views.text import markdown
from rewards.workspace import code_file
from rewards.workspace.desk import Desk

_SECONDS = 0.7  # between looks at the file


def show(desk: Desk, messages: AbstractContextManager[object]) -> None:
    """Put the file's problem in `messages`, and rerun the page when the file is saved."""
    file = code_file.named()
    if file is None:
        return
    with messages:
        _show_messages(desk, file.path.name)
        _advise_on_weights(desk)
    with st.container(key="hidden_watch"):
        _watch(desk)


def _show_messages(desk: Desk, file_name: str) -> None:
    if desk.work.problem and not isinstance(desk.work.problem, ModelNotRun):
        if desk.work.waiting is None:
            kept = "The page shows the last version that worked, with your edits. It will follow your next save."
        else:
            kept = "The page will follow your next save. Your edits are kept until then."
        title = markdown(f"{file_name} can't be used as it stands")
        st.error(f"{markdown(desk.work.problem)}  \n{kept}", title=title, icon=":material/code_off:")


def _advise_on_weights(desk: Desk) -> None:
    """Once the file has WEIGHTS, they are the user's choice, and this is only among the notes."""
    code = desk.work.setting and desk.spec.code
    if code and not code.has_weights and (advice := weights_advice(desk.scores(per_agent=True))):
        line = advice.line.replace("`", r"\x60")  # the same to Python, and it can't end the span of code
        st.info(f"{markdown(advice.words)}  \n`{line}`", icon=":material/balance:")


@st.fragment(run_every=_SECONDS)
def _watch(desk: Desk) -> None:
    if desk.is_behind:
        st.rerun()
