"""The row of choices above the Compare page's cards."""

import streamlit as st

from rewards.analysis.comparing import MAX_REWARDS
from rewards.analysis.comparing.request import CompareRequest
from rewards.analysis.names import readable, signal_label
from rewards.ui import acting
from rewards.ui.present import download
from rewards.views.mixer import MAX_GROUPS
from rewards.workspace.compare_choice import PAGE, CompareChoice, outcomes_of
from rewards.workspace.desk import Desk

_OWN_OUTCOMES = ""


def show(desk: Desk, choice: CompareChoice) -> None:
    """Show the rewards to compare and, once there are two, what to rank, the outcome and the way to the report."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="compare_choices"):
        acting.field(
            st.multiselect,
            "Rewards to compare",
            choice.chosen,
            _choose_rewards,
            desk,
            options=choice.titles,
            format_func=choice.titles.get,
            max_selections=MAX_REWARDS,
            select_all=False,
            wrap=True,
            placeholder=f"Choose up to {MAX_REWARDS} rewards",
            label_visibility="collapsed",
        )
        if choice.request:
            _label(desk, choice.request)
            _outcome(desk, choice.request)
            about = "An offline report with this comparison in it"
            acting.button("Report", download.ask_with_comparison, desk, icon=":material/download:", help=about)


def _choose_rewards(desk: Desk, refs: list[str]) -> None:
    desk.view_of(PAGE).update(reward=refs or [""], pair=[])  # with no value at all, it would be a first visit


def _choose(desk: Desk, key: str, value: str) -> None:
    desk.view_of(PAGE)[key] = [value] if value else []


def _label(desk: Desk, request: CompareRequest) -> None:
    comparison = request.on(desk.shown_run)
    run = comparison.run
    labels = run.cached(
        "labels to rank",
        lambda: [name for name, values in run.groupings.items() if 1 < values.nunique() <= MAX_GROUPS],
        lambda _: 0,
    )
    if set(labels) - {comparison.by}:
        acting.field(
            st.selectbox,
            "Rank by",
            comparison.by,
            _choose,
            desk,
            "by",
            options=dict.fromkeys(filter(None, [comparison.by, *labels])),
            format_func=lambda label: f"By {readable(label).lower()}",
            placeholder="Rank by a label",
            label_visibility="collapsed",
            width=160,
        )


def _outcome(desk: Desk, request: CompareRequest) -> None:
    specs = [spec for _, spec in request.specs]
    if desk.run.row_kind == "iteration" or not (outcomes := outcomes_of(desk, specs)):
        return
    acting.field(
        st.selectbox,
        "Outcome",
        request.outcome or _OWN_OUTCOMES,
        _choose,
        desk,
        "outcome_for_all",
        options=[_OWN_OUTCOMES, *outcomes],
        format_func=lambda name: f"Outcome: {signal_label(specs[0], name) if name else 'each reward’s own'}",
        label_visibility="collapsed",
        width=250,
    )
