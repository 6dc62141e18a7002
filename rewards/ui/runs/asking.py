"""Opening a log from the Runs page, and its reader's questions. One click answers, and the log is tried again."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from rewards.core.errors import RewardError
from rewards.core.questions import Choice, Question
from rewards.io.options import Options
from rewards.ui import acting
from rewards.ui.runs import previews
from rewards.views.text import markdown
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef

MOST_BUTTONS = 12  # more choices are a list to pick from
_UNOPENED = "unopened_log"


@dataclass(frozen=True)
class WantedLog:
    """A log that the viewer asks for, and the way to open it with some reader settings."""

    title: str
    read: Options
    open_with: Callable[[Options], None]


@dataclass(frozen=True)
class UnopenedLog:
    """The last log that did not open: its reader has a question first, or else refused it."""

    wanted: WantedLog
    question: Question | None
    open_then: RunRef


def open_run(desk: Desk, ref: str, read: Options) -> None:
    """Open a run as it was left, with the settings in `read` added."""
    try_to_open(desk, WantedLog(desk.workspace.title(ref), read, partial(open_with, desk, ref)))


def open_with(desk: Desk, ref: str, read: Options) -> None:
    """As `open_run`, but a question is raised like any other error."""
    saved = desk.workspace.saved(ref)
    mapping = saved.versions[saved.latest].now.read if saved.latest in saved.versions else {}
    with_settings = RunRef(ref, tuple({**mapping, **read}.items()) if read else ())
    library.allow_join(with_settings)
    desk.open(with_settings)


def read_again(desk: Desk, read: Options) -> None:
    """Give the open run exactly these reader settings."""
    try_to_open(desk, the_open_log(desk, read), remembers_refusal=False)


def the_open_log(desk: Desk, read: Options) -> WantedLog:
    """The run that is open, to be read again."""
    ref = desk.ref.ref

    def remap(settings: Options) -> None:
        if desk.ref.ref != ref:
            raise RewardError("another run has been opened since, so those settings were not used.", code="bad-input")
        library.allow_join(RunRef(ref, tuple(settings.items())))
        desk.remap(settings)

    return WantedLog(desk.title, read, remap)


def try_to_open(desk: Desk, wanted: WantedLog, *, remembers_refusal: bool = True) -> None:
    """If its reader has a question first, the page asks it. If it is refused, the page offers other settings."""
    try:
        wanted.open_with(wanted.read)
    except RewardError as error:
        if error.question or remembers_refusal:
            st.session_state[_UNOPENED] = UnopenedLog(wanted, error.question, desk.ref)
        if error.question is None:
            raise
    else:
        give_up()


def unopened(desk: Desk) -> UnopenedLog | None:
    """The log that waits for an answer or for other settings. It lapses when the viewer moves on to another run."""
    log: UnopenedLog | None = st.session_state.get(_UNOPENED)
    if log and log.open_then != desk.ref:
        give_up()
        return None
    return log


def give_up() -> None:
    """Forget the log that did not open."""
    st.session_state.pop(_UNOPENED, None)


def waiting(desk: Desk, wanted: WantedLog, question: Question) -> None:
    """The question that keeps a log from opening, over its first rows."""
    with st.container(border=True, key="question"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.subheader(f"Before {markdown(wanted.title)} can open", anchor=False)
            acting.button("Not now", give_up, type="tertiary")
        if wanted.read:
            settled = ", ".join(f"{key}={value}" for key, value in wanted.read.items())
            st.caption(markdown(f"Settled so far: {settled}"))
        ask(desk, wanted, question, "waiting")
        if question.preview is not None:
            st.caption("Its first rows")  # which also leaves room for the table's toolbar
            previews.show(question.preview, most_rows=10)


def ask(desk: Desk, wanted: WantedLog, question: Question, key: str) -> None:
    """A question about a log, with its answers."""
    with st.container(border=True):
        st.markdown(f":blue[:material/help:] {markdown(question.text)}")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _answers(desk, wanted, question, key)


def _answers(desk: Desk, wanted: WantedLog, question: Question, key: str) -> None:
    key = f"answer {key} {question.key}"
    about = wanted.title, wanted.read, question.text
    answer = partial(_answer, desk, wanted, question)
    if 0 < len(question.choices) <= MOST_BUTTONS:
        for position, choice in enumerate(question.choices):
            label = markdown(choice.label[:1].upper() + choice.label[1:] or choice.value)
            flags = markdown(question.flags(choice))
            acting.button(label, answer, choice, key=f"{key} {position}", about=about, help=flags)
        return

    def answer_from_field(given: Choice | str | None) -> None:
        if given:
            answer(Choice(given.strip()) if isinstance(given, str) else given)

    label = markdown(question.key.capitalize())
    common: dict[str, Any] = {"key": key, "about": about, "width": 360}
    if question.choices:
        choices = question.choices
        acting.field(st.selectbox, label, None, answer_from_field, options=choices, format_func=_title, **common)
    else:
        acting.field(st.text_input, label, "", answer_from_field, **common)


def _title(choice: Choice) -> str:
    return choice.label or choice.value


def _answer(desk: Desk, wanted: WantedLog, question: Question, choice: Choice) -> None:
    """An answer that is refused leaves the question standing."""
    answered = WantedLog(wanted.title, {**wanted.read, **question.settings(choice)}, wanted.open_with)
    try_to_open(desk, answered, remembers_refusal=False)
