"""Plotly figures for the Fit page. They take arrays and know nothing of Streamlit."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from rewards.analysis.names import amount
from rewards.analysis.sensitivity import TIE
from rewards.core.formula.arrays import Floats, Ints
from rewards.views.colors import NEUTRAL
from rewards.views.figures.breakdown import figure, row_axis
from rewards.views.text import plotly

MOST_POINTS = 1000
_AFTER = "#5b67e0"
# As on Tune, where they differ from the buckets' colours.
_POLICY_COLORS = ("#5b67e0", "#14a3a3", "#9a9a32", "#8b8f99", "#b06a3b", "#e0457b", "#a05fd0", "#4c9a52")
_HEIGHT = 250


def against_outcome(outcome: Floats, before: Floats, after: Floats, title: str) -> go.Figure:
    """Each episode's return before and after the fit, over its outcome, which `title` names."""
    known = np.flatnonzero(np.isfinite(outcome))
    shown = np.random.default_rng(0).permutation(known)[:MOST_POINTS]
    traces = [
        go.Scatter(
            name=name,
            x=outcome[shown],
            y=returns[shown],
            mode="markers",
            marker={"color": color, "size": 5, "symbol": symbol, "opacity": 0.7},
            hovertemplate="Outcome %{x:.4g}<br>Return %{y:.4g}",
        )
        for name, returns, color, symbol in (
            ("Before", before, NEUTRAL, "circle-open"),
            ("After", after, _AFTER, "circle"),
        )
    ]
    x_title = plotly(title, 60)
    if len(known) > MOST_POINTS:
        x_title += f" ({MOST_POINTS:,} of {len(known):,} episodes)"
    return figure(traces, _HEIGHT, xaxis={"title": x_title}, yaxis={"title": "Return"})


def policy_moves(names: Sequence[str], before: Floats, after: Floats) -> go.Figure:
    """A row for each policy, the best paid after the fit first, with a line from where it was."""
    order = np.argsort(-after, kind="stable")
    rows = np.arange(len(order))
    breaks = np.full(len(order), np.nan)  # in the line, between one policy and the next
    links = go.Scatter(
        x=np.column_stack([before[order], after[order], breaks]).ravel(),
        y=np.repeat(rows, 3),
        mode="lines",
        line={"color": NEUTRAL, "width": 1},
        showlegend=False,
        hoverinfo="skip",
    )
    dots = [
        go.Scatter(
            name=name,
            x=means[order],
            y=rows,
            mode="markers",
            marker={"color": color, "size": 10, "symbol": symbol},
            hovertext=[amount(mean) for mean in means[order]],
            hoverinfo="text+name",
        )
        for name, means, color, symbol in (
            ("Before", before, NEUTRAL, "circle-open"),
            ("After", after, _AFTER, "circle"),
        )
    ]
    labels = [plotly(names[policy]) for policy in order]
    axes = {"xaxis": {"title": "Mean return", "showgrid": True}, "yaxis": row_axis(labels)}
    return figure([links, *dots], max(_HEIGHT, 22 * len(order) + 90), **axes)


def winner_map(
    winners: Ints, names: Sequence[str], xs: Floats, ys: Floats, now: tuple[float, float], titles: Sequence[str]
) -> go.Figure:
    """A region for each policy that wins somewhere, named on the map where there is room, and the present values.

    `winners` has a row for each of `ys` and a column for each of `xs`. Each cell is an index of `names`, or `TIE`.
    """
    traces = []
    labels = []
    for policy in np.unique(winners).tolist():
        name = "Tie" if policy == TIE else plotly(names[policy])
        color = NEUTRAL if policy == TIE else _POLICY_COLORS[policy % len(_POLICY_COLORS)]
        region = winners == policy
        traces.append(
            go.Heatmap(
                name=name,
                x=xs,
                y=ys,
                z=np.where(region, 1, np.nan).astype(np.float32),
                colorscale=[(0, color), (1, color)],
                opacity=0.25 if policy == TIE else 0.55,
                showscale=False,
                showlegend=True,
                hoverongaps=False,
                hovertemplate="%{x:.3g}, %{y:.3g}",
            )
        )
        if region.mean() > 0.06:
            cells = np.argwhere(region)
            distances_from_middle = np.abs(cells - cells.mean(axis=0)).sum(axis=1)
            row, column = cells[distances_from_middle.argmin()]
            labels.append({"x": xs[column], "y": ys[row], "text": f"<b>{name}</b>", "showarrow": False})
    marker = {"color": "white", "size": 11, "line": {"color": "#262730", "width": 2.5}}
    traces.append(go.Scatter(name="Now", x=now[:1], y=now[1:], mode="markers", marker=marker, cliponaxis=False))
    axes = {
        axis: {"title": plotly(title, 50), "range": [values[0], values[-1]], "showgrid": False, "zeroline": False}
        for axis, title, values in zip(("xaxis", "yaxis"), titles, (xs, ys), strict=True)
    }
    return figure(traces, 340, annotations=labels, **axes)
