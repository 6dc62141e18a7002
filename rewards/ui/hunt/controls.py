"""The buttons that start a hunt, with its settings tucked away."""

import streamlit as st

from rewards.core.errors import RewardError
from rewards.hunting.plan import HUNT_SECONDS, MEND_SECONDS, HuntPlan
from rewards.hunting.probes import check_probeable
from rewards.training.catalog import trainable_domains
from rewards.ui import acting, env_form, env_jobs, shell
from rewards.ui.env_form import KEPT
from rewards.ui.hunt import jobs
from rewards.views.text import sentence
from rewards.workspace.desk import Desk

_ABOUT_MEND = "Hunt, fit the smallest change of weights that closes what was found, and hunt again under it."


def check_can_hunt(desk: Desk) -> None:
    """Raise `NothingToShow`, with the reason, unless the open run can be hunted on this server."""
    if not jobs.probes_texts(desk.run):
        advice = (
            "Hunt acts in the environment of a one-agent Gymnasium run, or writes non-answers to a run's prompts. "
            f"Audit checks the behaviour that this run holds, and the {' or '.join(trainable_domains())} sample shows "
            "a hunt."
        )
        env_form.check_there_is_one(desk.run, "hunt", advice)
        return
    try:
        check_probeable(desk.run, desk.spec)
    except RewardError as reason:
        raise shell.NothingToShow(f"This reward can't be probed with non-answers. {sentence(str(reason))}") from None


def show(desk: Desk, label: str, *, leads: bool, offers_mend: bool = False, mend_leads: bool = False) -> None:
    """Draw into a row the button `label` and its settings. It `leads` if it is the thing to do next."""
    if not jobs.probes_texts(desk.run):
        env_form.show_id(desk, "hunt")
    kind = "primary" if leads else "secondary"
    acting.button(label, _start, desk, False, key="start_hunt", type=kind, icon=":material/radar:")
    if offers_mend:
        kind = "primary" if mend_leads else "secondary"
        acting.button("Mend", _start, desk, True, type=kind, icon=":material/healing:", help=_ABOUT_MEND)
    with (
        st.popover("Settings", icon=":material/tune:"),
        st.container(horizontal=True, vertical_alignment="bottom", width=460),
    ):
        _budget_inputs()
        if not jobs.probes_texts(desk.run):
            env_form.show_settings(desk, "hunt")


def _budget_inputs() -> None:
    most = env_jobs.most_seconds()
    for label, key, default, about in (
        ("Seconds", "hunt_seconds", HUNT_SECONDS, "For the whole hunt. It may end sooner."),
        ("Seconds to mend", "mend_seconds", MEND_SECONDS, "For all of Mend's rounds together."),
    ):
        st.number_input(label, 1, most, int(default), 30, key=key, help=about, width=140, **KEPT)
    about = "Another seed makes another search, in other episodes."
    st.number_input("Seed", 0, 2**31, 0, key="hunt_seed", help=about, width=140, **KEPT)


def _start(desk: Desk, mend: bool) -> None:
    state = st.session_state
    env, settings = (desk.run.name, {}) if jobs.probes_texts(desk.run) else env_form.chosen(desk, "hunt")
    seconds = state["mend_seconds" if mend else "hunt_seconds"]
    jobs.start(desk, HuntPlan(env, desk.spec, settings, state["hunt_seed"], seconds, mend=mend))
