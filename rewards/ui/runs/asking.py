"""A reader's questions on the Runs page. One click answers: the log is opened again with that setting."""

import streamlit as st

from rewards.core.errors import RewardError
from rewards.core.questions import Choice, Question
from rewards.ui import session
from rewards.ui.runs import previews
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


def is_waiting(desk: Desk) -> bool:
    """Whether a question keeps a log from opening. It lapses when the viewer moves on to another run."""
    if _WAITING in st.session_state:
        _, _, open_then = st.session_state[_WAITING]
        if desk.ref != open_then:
            del st.session_state[_WAITING]
    return _WAITING in st.session_state


def waiting(desk: Desk) -> None:
    """The question that `is_waiting`, over the log's first rows."""
    ref, question, _ = st.session_state[_WAITING]
    with st.container(border=True, key="question"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.subheader(f"Before {markdown(ref.title)} can open", anchor=False)
            st.button("Not now", type="tertiary", on_click=st.session_state.pop, args=(_WAITING, None))
        if ref.read:
            st.caption(markdown("Settled so far: " + ", ".join(f"{key}={value}" for key, value in ref.read)))
        ask(desk, ref, question, "waiting")
        if question.preview is not None:
            st.caption("Its first rows")  # which also leaves room for the table's toolbar
            previews.show(question.preview, most_rows=10)


def ask(desk: Desk, ref: RunRef, question: Question, key: str) -> None:
    """A question about the log `ref`, with its answers."""
    with st.container(border=True):
        st.markdown(f":blue[:material/help:] {markdown(question.text)}")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _answers(desk, ref, question, key)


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
