"""The choice of what a hunt judges by, offered where the hunt starts."""

import streamlit as st

from rewards.analysis.names import signal_label
from rewards.core.run.columns import leaf
from rewards.core.run.transitions import is_transition
from rewards.hunting.result import HuntSummary
from rewards.hunting.verdict.stand_in import UNDER_REPAIR, is_under_repair
from rewards.io.infer.inferred_spec import plain_parts
from rewards.training.tasks.registered import ENV_RETURN, OWN_RETURN_LABEL, chosen_outcome, with_chosen_outcome
from rewards.ui import acting, env_form
from rewards.ui.hunt import jobs
from rewards.workspace.desk import Desk

_ABOUT = "How well an episode really went: a signal's value on the last step. Higher is better. Tune has it too."
_WILL_STAND_IN = "With no outcome chosen, the environment's own return stands in. If that has a fault, choose one."


def is_asked(desk: Desk) -> bool:
    """Built-in environments and texts have a measure of their own."""
    return not jobs.probes_texts(desk.run) and not env_form.built_in(desk.run)


def is_needed(desk: Desk) -> bool:
    """Whether a hunt could give no verdict until one is chosen."""
    return is_asked(desk) and is_under_repair(desk.spec, desk.run)


def show_advice(desk: Desk) -> None:
    """Say what comes of hunting with no outcome, if there is none."""
    if is_needed(desk):
        st.info(f"{UNDER_REPAIR} First choose the outcome: what tells how well an episode really went.", width=800)
    elif is_asked(desk) and not chosen_outcome(desk.spec):
        st.caption(_WILL_STAND_IN, text_alignment="center")


def show_after(desk: Desk, summary: HuntSummary, *, has_new_outcome: bool) -> None:
    """Under a verdict: the menu, if that hunt had no outcome or the next would lack one."""
    had_none = summary.against_itself or summary.judged_by != "outcome"
    if not is_asked(desk) or not (had_none or is_needed(desk)):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        show(desk)
        if has_new_outcome:
            st.markdown("An outcome is chosen now. **Hunt again** to judge by it.")
        elif is_needed(desk) and not summary.against_itself:
            st.markdown("The reward now needs an outcome, before you hunt again.")


def show(desk: Desk) -> None:
    """Draw the menu. A choice is an edit of the reward, as it is on Tune."""
    spec, run = desk.spec, desk.run
    chosen, parts = chosen_outcome(spec), plain_parts(run.signals)
    signals = sorted(
        (name for name in run.signals if leaf(name) != "reward"), key=lambda it: (it in parts, is_transition(it))
    )
    labels = {name: signal_label(spec, name) for name in [*filter(None, [chosen]), *run.outcomes, *signals]}
    labels[ENV_RETURN] = OWN_RETURN_LABEL
    acting.field(
        st.selectbox,
        "Outcome",
        chosen,
        _choose,
        desk,
        key="hunt_outcome",
        options=labels,
        format_func=labels.get,
        placeholder="Choose one",
        help=_ABOUT,
        width=240,
    )


def _choose(desk: Desk, name: str | None) -> None:
    desk.edit(with_chosen_outcome(desk.spec, name, desk.run) if name else desk.spec.with_choice("outcome", None))
