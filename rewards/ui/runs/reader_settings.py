"""Reader settings that are typed. Each field says which log it is for, and serves no other."""

import shlex
from dataclasses import replace

import streamlit as st

from rewards.core.errors import RewardError
from rewards.io.options import Options, known_settings, pairs
from rewards.io.sources import samples
from rewards.ui import acting, cards
from rewards.ui.runs import asking, mapping
from rewards.views.text import markdown
from rewards.workspace.desk import Desk

_EXAMPLE = "capital=25000 reward=r"
_FILES_OPENED = "files_opened"  # a count. A new one gives an empty field


def show(desk: Desk) -> None:
    """A field for the log that did not open or else the open one, and a field for the next."""
    expander = st.expander("Reader settings", key="reader_settings", on_change="rerun")
    if not cards.has_been_open("reader_settings", expander.open):
        return
    with expander:
        if unopened := asking.unopened(desk):
            _for_unopened(desk, unopened.wanted)
        elif desk.ref.ref not in samples():
            _for_open_run(desk)
        st.text_input("For the next file that you open", key=_next_key(), placeholder=_EXAMPLE)
        st.caption("Only for what a file leaves unclear. `KEY=` with no value takes a setting away.")
        st.caption("  \n".join(f"`{key}=` {setting.about}" for key, setting in known_settings().items()))


def take_for_next_file() -> Options:
    """What was typed for the next file. The field is emptied, so that the file after that does not get it too."""
    settings = _parsed(st.session_state.get(_next_key(), ""))
    st.session_state[_FILES_OPENED] = st.session_state.get(_FILES_OPENED, 0) + 1
    return _with_values(settings)


def _for_open_run(desk: Desk) -> None:
    """The mapping's form shows some of the settings. This field holds the others, and adds to those."""
    read = dict(desk.ref.read)
    in_form = mapping.settings_in_form(desk.run, read)
    others = _written({key: value for key, value in read.items() if key not in in_form})

    def apply(text: str) -> None:
        asking.read_again(desk, _with_values({**in_form, **_parsed(text)}))

    label = "For the run on show. Press Enter to read it again"
    acting.field(st.text_input, label, others, apply, key="read_open", placeholder=_EXAMPLE)


def _for_unopened(desk: Desk, wanted: asking.WantedLog) -> None:
    def apply(text: str) -> None:
        asking.try_to_open(desk, replace(wanted, read=_with_values(_parsed(text))))

    label = "For the log that did not open. Press Enter to try again"
    written, about = _written(wanted.read), wanted.open_with
    acting.field(st.text_input, label, written, apply, key="read_unopened", about=about, placeholder=_EXAMPLE)
    acting.button(markdown(f"Give up on {wanted.title}"), asking.give_up, key="give_up", type="tertiary")


def _next_key() -> str:
    return f"read next {st.session_state.get(_FILES_OPENED, 0)}"


def _parsed(text: str) -> Options:
    """KEY=VALUE words, which may have been pasted from a command with their flags."""
    try:
        words = shlex.split(text)
    except ValueError:
        raise RewardError("a quote in the reader settings is not closed.", code="bad-value") from None
    return pairs([word for word in words if word != "--read"])


def _with_values(settings: Options) -> Options:
    return {key: value for key, value in settings.items() if value}


def _written(settings: Options) -> str:
    return shlex.join(f"{key}={value}" for key, value in settings.items())
