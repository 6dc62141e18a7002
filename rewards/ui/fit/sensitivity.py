"""How fragile the order of policies is: each knob's range, and a map of the winner over two knobs."""

from __future__ import annotations

import math
from collections.abc import Container

import numpy as np
import streamlit as st

from rewards.analysis.label_sets import LabelSets
from rewards.analysis.live import live_knobs
from rewards.analysis.names import number, readable
from rewards.analysis.sensitivity import MOST_POLICIES, Edge, deciding_knobs, order_ranges, policies, winners
from rewards.core.formula.arrays import Floats
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.ui import pickers, session
from rewards.ui.cards import heading, table
from rewards.ui.fit import charts
from rewards.ui.fit.preferences import knob_names
from rewards.views.ranges import slider_ranges
from rewards.workspace.desk import Desk

_CELLS = 120  # a side of the map


def show(desk: Desk, scores: Scores) -> None:
    """Show the ranges and the map side by side, or say that they need a run with a few policies."""
    policy_sets = policies(scores.run)
    if policy_sets is None or len(policy_sets.names) > MOST_POLICIES:
        st.caption(
            f"With 2 to {MOST_POLICIES} policies in a run, this page also shows how far each slider can move before "
            "their order changes. Give the log a `policy` column, or open one file for each."
        )
        return
    labels = knob_names(scores.spec, live_knobs(scores))
    if not labels:
        st.caption(
            "How far each slider can move is shown only for those in which the reward is linear. This one has none."
        )
        return
    left, right = st.columns(2, border=True)
    with left:
        _show_ranges(scores, labels)
    with right:
        _show_winner_map(desk, scores, policy_sets, labels)


def _show_ranges(scores: Scores, labels: dict[str, str]) -> None:
    heading(
        "How far can each slider move?",
        "The order of policies holds while one slider stays in its range, tightest first. Tune marks them too.",
    )
    rows = []
    for name, holds in session.kept("order ranges", (), lambda: order_ranges(scores)).items():
        value = scores.spec.knobs[name]
        if edges := [edge for edge in (holds.low, holds.high) if edge]:
            nearest = min(edges, key=lambda edge: abs(edge.at - value))
            side = "Below" if nearest.at < value else "Above"
            swap = f"{side}: {readable(nearest.rises)} overtakes {readable(nearest.falls)}"
            relative_room = abs(nearest.at / value - 1) if value else math.inf
            rows.append((relative_room, labels[name], number(value), _range_in_words(holds.low, holds.high), swap))
    if not rows:
        st.info("No single slider changes the order of policies.")
        return
    table(["Slider", "Now", "Order holds", "Nearest change"], [row[1:] for row in sorted(rows)], most_height=415)


def _range_in_words(low: Edge | None, high: Edge | None) -> str:
    if low and high:
        return f"{number(low.at, 3)} to {number(high.at, 3)}"
    if low:
        return f"above {number(low.at, 3)}"
    assert high is not None
    return f"below {number(high.at, 3)}"


def _show_winner_map(desk: Desk, scores: Scores, policy_sets: LabelSets, labels: dict[str, str]) -> None:
    heading("Which policy wins?", "The best-paid policy over two sliders' ranges, with the others as they are.")
    if len(labels) < 2:
        st.info("The map needs two sliders in which the reward is linear, and this one has one.")
        return
    knobs = scores.spec.knobs
    tried = session.kept("values to try", (), lambda: _values_to_try(scores.spec, desk.original, labels))
    deciding = session.kept("deciding knobs", (), lambda: deciding_knobs(scores, policy_sets, tried))
    options = {name: labels[name] for name in deciding}
    with st.container(horizontal=True):
        across = pickers.one(desk, "x", "Across", options)
        up = pickers.one(desk, "y", "Up", {name: label for name, label in options.items() if name != across})
    best = winners(scores, policy_sets, (across, up), tried[across], tried[up])
    names = [readable(name) for name in policy_sets.names]
    current = knobs[across], knobs[up]
    charts.winner_map(best, names, tried[across], tried[up], current, (labels[across], labels[up]))


def _values_to_try(spec: Spec, original: Spec, names: Container[str]) -> dict[str, Floats]:
    """For each of those knobs, a value for each cell of the map, over its slider's range."""
    sliders = slider_ranges(spec, original)
    return {
        name: np.linspace(min(sliders[name]["min"], value), max(sliders[name]["max"], value), _CELLS)
        for name, value in spec.knobs.items()
        if name in names
    }
