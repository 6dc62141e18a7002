"""The buttons that start a hunt, with its settings tucked away."""

from contextlib import AbstractContextManager

import streamlit as st

from rewards.core.errors import RewardError
from rewards.hunting.plan import HUNT_SECONDS, MEND_SECONDS, HuntPlan
from rewards.hunting.probes import check_probeable
from rewards.training.catalog import trainable_domains
from rewards.ui import acting, env_form, env_jobs, shell
from rewards.ui.env_form import KEPT
from rewards.ui.hunt import jobs, outcome
from rewards.ui.hunt.jobs import HuntDetails
from rewards.views.text import sentence
from rewards.workspace.desk import Desk

_ABOUT_MEND = "Hunt, fit the smallest change of weights that closes what was found, and hunt again under it."


def check_can_hunt(desk: Desk) -> None:
    """Raise `NothingToShow`, with the reason, unless the open run can be hunted on this server."""
    if not jobs.probes_texts(desk.run):
        advice = (
            "To hunt this reward, register a one-agent Gymnasium environment whose `info` holds its signals. Then open "
            "a recording of that, or export the spec and run `rewards hunt MODULE:ID --spec FILE`. "
            f"Audit checks the behaviour that this run holds, and the {' or '.join(trainable_domains())} sample shows "
            "a hunt."
        )
        env_form.check_there_is_one(desk.run, "hunt", advice)
        return
    try:
        check_probeable(desk.run, desk.spec)
    except RewardError as reason:
        raise shell.NothingToShow(f"This reward can't be probed with non-answers. {sentence(str(reason))}") from None


def show_first(desk: Desk, earlier: HuntDetails | None) -> None:
    """Draw into a row the one button, after any inputs for the environment and the outcome."""
    asks_for_id = outcome.is_asked(desk)
    if asks_for_id:
        env_form.show_id(desk, "hunt", earlier.env if earlier else None)
        _environment_inputs(desk, earlier)
        outcome.show(desk)
    _start_button("Hunt for an exploit", desk, mend=False, leads=True)
    with _settings():
        _budget_inputs(earlier)
        if not asks_for_id:
            _environment_inputs(desk, earlier)


def show_again(desk: Desk, earlier: HuntDetails, *, hunt_leads: bool, mend_leads: bool) -> None:
    """Draw into a row the buttons that follow a hunt. One `leads` if it is the thing to do next."""
    _start_button("Hunt again", desk, mend=False, leads=hunt_leads)
    _start_button("Mend", desk, mend=True, leads=mend_leads)
    with _settings():
        _budget_inputs(earlier)
        if earlier.env:
            env_form.show_id(desk, "hunt", earlier.env)
        _environment_inputs(desk, earlier)


def _start_button(label: str, desk: Desk, *, mend: bool, leads: bool) -> None:
    acting.button(
        label,
        _start,
        desk,
        mend,
        disabled=lambda: outcome.is_needed(desk),
        type="primary" if leads else "secondary",
        icon=":material/healing:" if mend else ":material/radar:",
        help=_ABOUT_MEND if mend else None,
    )


def _settings() -> AbstractContextManager[object]:
    menu = st.popover("Settings", icon=":material/tune:")
    return menu.container(horizontal=True, vertical_alignment="bottom", width=460)


def _budget_inputs(earlier: HuntDetails | None) -> None:
    """After a reload they are still those of the `earlier` hunt."""
    most = env_jobs.most_seconds()
    seed, budgets = (earlier.seed, earlier.budgets) if earlier else (0, {})
    for label, key, default, about in (
        ("Seconds", "hunt_seconds", HUNT_SECONDS, "For the whole hunt. It may end sooner."),
        ("Seconds to mend", "mend_seconds", MEND_SECONDS, "For all of Mend's rounds together."),
    ):
        seconds = min(budgets.get(key, int(default)), most)
        st.number_input(label, 1, most, seconds, 30, key=key, help=about, width=140, **KEPT)
    about = "Another seed makes another search, in other episodes."
    st.number_input("Seed", 0, 2**31, seed, key="hunt_seed", help=about, width=140, **KEPT)


def _environment_inputs(desk: Desk, earlier: HuntDetails | None) -> None:
    """After a reload they are still those of the `earlier` hunt, so that Mend works where that one did."""
    if not jobs.probes_texts(desk.run):
        env_form.show_settings(desk, "hunt", earlier.settings if earlier else None)


def _start(desk: Desk, mend: bool) -> None:
    state = st.session_state
    env, settings = (desk.run.name, {}) if jobs.probes_texts(desk.run) else env_form.chosen(desk, "hunt")
    budgets = {key: state[key] for key in ("hunt_seconds", "mend_seconds")}
    seconds = budgets["mend_seconds" if mend else "hunt_seconds"]
    jobs.start(desk, HuntPlan(env, desk.spec, settings, state["hunt_seed"], seconds, mend=mend), budgets)
