"""How fragile the order of policies is: each knob's range, and a map of the winner over two knobs."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
import streamlit as st

from rewards.analysis.live import live_knobs
from rewards.analysis.names import number, readable
from rewards.analysis.sensitivity import MOST_POLICIES, Edge, deciding_knobs, order_ranges, policies, winners
from rewards.core.scoring.scoring import Scores
from rewards.ui import pickers
from rewards.ui.cards import chart, heading
from rewards.ui.fit.preferences import knob_names
from rewards.views.figures import fit as fit_figures
from rewards.views.ranges import slider_ranges
from rewards.workspace.desk import Desk

_CELLS = 120  # a side of the map


def show(desk: Desk, scores: Scores) -> None:
    found = policies(scores.run)
    if found is None or len(found.names) > MOST_POLICIES:
        st.caption(
            f"With 2 to {MOST_POLICIES} policies in a run, this page also shows how far each knob can move before "
            "their order changes. Give the log a `policy` column, or open one file for each."
        )
        return
    spec, spans = scores.spec, slider_ranges(scores.spec, desk.original)
    labels = knob_names(spec, live_knobs(scores))
    tried = {
        name: np.linspace(min(spans[name]["min"], value), max(spans[name]["max"], value), _CELLS)
        for name, value in spec.knobs.items()
        if name in labels
    }
    left, right = st.columns(2, border=True)
    with left:
        _ranges(scores, labels)
    with right:
        heading(
            "Which policy wins?", "The best-paid policy over two sliders' ranges, with the other knobs as they are."
        )
        if len(labels) < 2:
            st.info("The map needs two live knobs, and this reward has one.")
            return
        options = {name: labels[name] for name in deciding_knobs(scores, found, tried)}
        with st.container(horizontal=True):
            across = pickers.one(desk, "x", "Across", options)
            up = pickers.one(desk, "y", "Up", {name: it for name, it in options.items() if name != across})
        best = winners(scores, found, (across, up), tried[across], tried[up])
        names, now = [readable(name) for name in found.names], (spec.knobs[across], spec.knobs[up])
        figure = fit_figures.winner_map(best, names, tried[across], tried[up], now, (labels[across], labels[up]))
        chart(figure, "fit_map")


def _ranges(scores: Scores, labels: dict[str, str]) -> None:
    heading(
        "How far can each knob move?",
        "The order of policies holds while one knob stays in its range, tightest first. Tune marks them too.",
    )
    rows = []
    for name, holds in order_ranges(scores).items():
        value = scores.spec.knobs[name]
        if edges := [edge for edge in (holds.low, holds.high) if edge]:
            first = min(edges, key=lambda edge: abs(edge.at - value))
            side = "Below" if first.at < value else "Above"
            swap = f"{side}: {readable(first.rises)} overtakes {readable(first.falls)}"
            tightness = abs(first.at / value - 1) if value else math.inf
            rows.append((tightness, labels[name], number(value), _span(holds.low, holds.high), swap))
    if not rows:
        st.info("No single knob changes the order of policies.")
        return
    table = pd.DataFrame([row[1:] for row in sorted(rows)], columns=["Knob", "Now", "Order holds", "Nearest change"])
    st.dataframe(table, hide_index=True, row_height=28, height=min(len(rows) * 28, 378) + 37)


def _span(low: Edge | None, high: Edge | None) -> str:
    if low and high:
        return f"{number(low.at, 3)} to {number(high.at, 3)}"
    return " ".join(f"{word} {number(edge.at, 3)}" for word, edge in (("above", low), ("below", high)) if edge)
