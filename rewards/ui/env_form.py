"""The inputs that say which environment the open run came from, as Hunt and Train ask for it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import streamlit as st

from rewards.core.domains import domains
from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.training.as_recorded import recorded_settings, unlike_recording
from rewards.training.catalog import trainable_domains
from rewards.training.registration import needs_a_module, what_to_type, with_its_module
from rewards.training.typed_settings import as_typed, settings_in
from rewards.ui import acting, shell
from rewards.ui.runs import env_settings
from rewards.views.text import markdown
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server

KEPT: dict[str, Any] = {"persist_state": "session"}  # a widget's value outlives a visit to another page


def built_in(run: Run) -> str | None:
    """The run's domain, if that has an environment of its own."""
    return run.domain if run.domain in trainable_domains() else None


def check_there_is_one(run: Run, verb: str, advice: str) -> None:
    """Raise `NothingToShow`, with `advice`, unless the run has an environment to `verb` in on this server.

    Other than a built-in one, that takes a run that a Gymnasium environment could have made, and the user's own server.
    """
    if built_in(run):
        return
    if run.domain in domains() or run.row_kind == "iteration" or run.groups or "agent" in run.keys:
        raise shell.NothingToShow(f"This kind of run has no environment to {verb} in here. {advice}")
    if not server.is_private():
        raise shell.NothingToShow(f"This server is shared, so it runs only the built-in environments. {advice}")


def show_id(desk: Desk, form: str, start: str | None = None) -> None:
    """Ask for the Gymnasium id, unless the environment is built in. `form` starts the widgets' keys."""
    if not built_in(desk.run):
        st.text_input(
            "Environment",
            start or _recorded_env(desk),
            key=_env_key(desk, form),
            placeholder="such as Ant-v5",
            help="A registered Gymnasium id, or MODULE:ID. Its `info` must hold this reward's signals.",
            width=240,
            **KEPT,
        )


def show_settings(desk: Desk, form: str, start: Mapping[str, Any] | None = None) -> None:
    """Ask for the environment's settings. In a new session they begin at `start`, or else as recorded."""
    if domain := built_in(desk.run):
        env_settings.show(domain, form, start)
        return
    st.text_input(
        "Arguments",
        as_typed(recorded_settings(desk.run) if start is None else start),
        key=_arguments_key(desk, form),
        placeholder="KEY=VALUE",
        help='For `gymnasium.make`, as in Python or JSON: `max_episode_steps=200 desc=["SF", "FG"]`.',
        width=240,
        **KEPT,
    )


def chosen(desk: Desk, form: str) -> tuple[str, dict[str, Any]]:
    """The domain or Gymnasium id in the form, and its settings."""
    if domain := built_in(desk.run):
        return domain, env_settings.chosen(domain, form)
    env = _typed_env(desk, form)
    if not env:
        raise RewardError(
            "type the id of the Gymnasium environment that this run came from, such as Ant-v5.", code="bad-value"
        )
    return env, settings_in(st.session_state[_arguments_key(desk, form)])


def show_if_unregistered(desk: Desk, form: str) -> None:
    """After the form: say what to type if its id is not registered. Only the user's own press fills in a module."""
    key = _env_key(desk, form)
    if built_in(desk.run) or key not in st.session_state:
        return
    env = _typed_env(desk, form) or _named_env(desk).rpartition(":")[2]
    if not env or not needs_a_module(env):
        return
    typed = with_its_module(env)
    with st.container(horizontal=True, vertical_alignment="center", width=800):
        st.warning(markdown(f"{env} is not registered here. {what_to_type(env, typed)}"))
        if typed:
            acting.button(markdown(f"Use {typed}"), st.session_state.update, {key: typed}, about=typed)


def show_if_unlike_recording(desk: Desk, form: str) -> None:
    """After the form: warn if it lacks or changes an argument that the run was recorded with."""
    if built_in(desk.run) or not desk.run.env_arguments or _env_key(desk, form) not in st.session_state:
        return
    with suppress(RewardError):  # the form's button tells what is wrong with it
        if unlike := unlike_recording(desk.run, *chosen(desk, form)):
            st.warning(markdown(unlike))


def _arguments_key(desk: Desk, form: str) -> str:
    """A run that was recorded otherwise gets a fresh input."""
    recorded = as_typed(recorded_settings(desk.run))
    return f"{form}_arguments {recorded}".strip()


def _recorded_env(desk: Desk) -> str:
    """The environment that the spec or the run names. One that would import a module is left for the user to type."""
    env = _named_env(desk)
    return "" if ":" in env else env


def _typed_env(desk: Desk, form: str) -> str:
    """Text that is copied from a page has the invisible joiner that `markdown` puts after a colon."""
    return str(st.session_state[_env_key(desk, form)]).replace("\N{WORD JOINER}", "").strip()


def _named_env(desk: Desk) -> str:
    return desk.spec.model.trainer.env or desk.run.env_id or ""


def _env_key(desk: Desk, form: str) -> str:
    """A spec that names another environment gets a fresh input."""
    return f"{form}_env {_recorded_env(desk)}"
