"""Learning curves, with their spread over seeds."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from rewards.analysis.names import readable
from rewards.training.plan import BASELINE, RANDOM, TRAINED
from rewards.training.progress import Point
from rewards.training.summary import Measure, curve
from rewards.views.colors import NEUTRAL
from rewards.views.figures.breakdown import largest
from rewards.views.text import plotly

ACCENT = "#7766cc"
MOST_BUCKETS = 12
_LAYOUT = {
    "margin": {"l": 8, "r": 8, "t": 32, "b": 8},
    # Placed on the figure, since one that is placed on the plot slides into it when the data changes.
    "legend": {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"},
    "hovermode": "x",
}
_WAITING = {"text": "Curves begin when the first episodes end.", "showarrow": False, "xref": "paper", "yref": "paper"}


def learning(points: Sequence[Point], measure: Measure, title: str, chance: float | None) -> go.Figure:
    """One measure over training, for each learner. `chance` is what random play gets, if that is known."""
    traces = _curves(points, measure, ACCENT)
    if not traces:
        hidden = {"visible": False}
        return go.Figure([], {**_LAYOUT, "height": 240, "xaxis": hidden, "yaxis": hidden, "annotations": [_WAITING]})
    last = max(point.steps for point in points)
    if chance is not None:
        line = {"color": NEUTRAL, "width": 1, "dash": "dot"}
        traces.append(go.Scatter(x=[0, last], y=[chance] * 2, name=readable(RANDOM), mode="lines", line=line))
    axes = {"xaxis": {"title": "Training steps", "range": [0, last * 1.02]}, "yaxis": {"title": plotly(title)}}
    return go.Figure(traces, {**_LAYOUT, **axes, "height": 240, "showlegend": True})


def buckets(points: Sequence[Point], colors: Mapping[str, str]) -> go.Figure:
    """A panel of learning curves for each of the largest buckets."""
    sizes: dict[str, float] = {}
    for point in points:
        for name, value in point.buckets.items():
            sizes[name] = sizes.get(name, 0) + abs(value)
    names = largest(sizes, MOST_BUCKETS)
    rows = math.ceil(len(names) / 8)
    columns = math.ceil(len(names) / rows)
    titles = [plotly(readable(name), 22) for name in names]
    figure = make_subplots(rows, columns, shared_yaxes="all", subplot_titles=titles, horizontal_spacing=0.02)
    for index, name in enumerate(names):
        traces = _curves(points, ("bucket", name), colors.get(name, ACCENT))
        figure.add_traces(traces, rows=index // columns + 1, cols=index % columns + 1)
    figure.update_annotations(font_size=13).update_xaxes(rangemode="tozero", nticks=4)
    return figure.update_layout({**_LAYOUT, "height": 190 * rows, "showlegend": False})


def _curves(points: Sequence[Point], measure: Measure, color: str) -> list[Any]:
    """For each learner, the mean over seeds as a line, in a band from their lowest to their highest."""
    traces = []
    for policy, ink, dash in ((BASELINE, NEUTRAL, "dash"), (TRAINED, color, "solid")):
        table = curve(points, policy, measure)
        if table.empty:
            continue
        steps = table["steps"].tolist()
        band = go.Scatter(
            x=steps + steps[::-1],
            y=[*table["max"], *table["min"][::-1]],
            mode="none",
            fill="toself",
            fillcolor=ink,
            opacity=0.18,
            hoverinfo="skip",
            showlegend=False,
            legendgroup=policy,
        )
        line = go.Scatter(
            x=steps,
            y=table["mean"],
            name=readable(policy),
            mode="lines" if len(steps) > 1 else "markers",
            line={"color": ink, "width": 2, "dash": dash},
            customdata=table[["min", "max"]],
            hovertemplate="%{y:.3g} (%{customdata[0]:.3g} to %{customdata[1]:.3g})",
            legendgroup=policy,
        )
        if len(steps) == 1:  # a band would have no width
            above, below = table["max"] - table["mean"], table["mean"] - table["min"]
            line.update(error_y={"array": above, "arrayminus": below, "color": ink, "thickness": 1})
        traces += [band, line]
    return traces
