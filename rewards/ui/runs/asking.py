"""A reader's questions on the Runs page. One click answers: the log is opened again with that setting."""

from typing import Literal

import pandas as pd
import pyarrow as pa
import streamlit as st

from rewards.core.errors import RewardError
from rewards.core.questions import Choice, Question
from rewards.ui import session
from rewards.views.text import markdown
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef

MOST_BUTTONS = 12  # more choices are a list to pick from
_WAITING = "question_waiting"


def open_or_ask(desk: Desk, ref: RunRef) -> None:
    """Open a run. If its reader has a question first, the page asks it."""
    st.session_state.pop(_WAITING, None)
    try:
        desk.open(ref)
    except RewardError as error:
        if error.question is None:
            raise
        st.session_state[_WAITING] = ref, error.question, desk.ref


def waiting(desk: Desk) -> None:
    """The question that keeps a log from opening, if there is one, over the log's first rows."""
    if _WAITING not in st.session_state:
        return
    ref, question, open_then = st.session_state[_WAITING]
    if desk.ref != open_then:  # the viewer has moved on to another run
        del st.session_state[_WAITING]
        return
    with st.container(border=True, key="question"):
        st.info(markdown(question.text), title=f"Before {markdown(ref.title)} can open", icon=":material/help:")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _answers(desk, ref, question, "waiting")
            st.button("Not now", type="tertiary", on_click=st.session_state.pop, args=(_WAITING, None))
        if question.preview is not None:
            preview(question.preview, "content")


def suggestion(desk: Desk, question: Question, key: str) -> None:
    """A doubt or a suggestion on the run that is open, with its answers."""
    with st.container(border=True):
        st.markdown(f":blue[:material/help:] {markdown(question.text)}")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _answers(desk, desk.ref, question, key)


def preview(table: pa.Table, width: Literal["stretch", "content"] = "stretch") -> None:
    """A table's first rows, less any column of bytes."""
    is_bytes = (pa.types.is_binary, pa.types.is_large_binary)
    shown = [field.name for field in table.schema if not any(test(field.type) for test in is_bytes)]
    frame: pd.DataFrame = table.select(shown).to_pandas()
    st.dataframe(frame, hide_index=True, placeholder="", width=width, height=min(len(frame), 5) * 35 + 38)


def _answers(desk: Desk, ref: RunRef, question: Question, key: str) -> None:
    key = f"answer {key} {question.key}"
    if 0 < len(question.choices) <= MOST_BUTTONS:
        for position, choice in enumerate(question.choices):
            st.button(
                markdown(choice.label[:1].upper() + choice.label[1:] or choice.value),
                key=f"{key} {position}",
                help=markdown(question.flags(choice)),
                on_click=session.attempt,
                args=(_answer, desk, ref, question, choice),
            )
        return

    def answer_from_field() -> None:
        if given := st.session_state[key]:
            choice = given if question.choices else Choice(given.strip())
            session.attempt(_answer, desk, ref, question, choice)

    label = markdown(question.key.capitalize())
    if question.choices:
        st.selectbox(label, question.choices, None, _title, key=key, on_change=answer_from_field, width=360)
    else:
        st.text_input(label, key=key, on_change=answer_from_field, width=360)


def _title(choice: Choice) -> str:
    return choice.label or choice.value


def _answer(desk: Desk, ref: RunRef, question: Question, choice: Choice) -> None:
    answered = RunRef(ref.ref, tuple({**dict(ref.read), **question.settings(choice)}.items()))
    library.allow_join(answered)
    open_or_ask(desk, answered)
