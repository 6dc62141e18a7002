"""Plotly figures of a run of iterations."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from rewards.views.figures.breakdown import figure
from rewards.views.text import plotly

_DASHES = ("solid", "dash", "dot", "dashdot")


def over_training(table: pd.DataFrame, labels: Mapping[str, str], colors: Mapping[str, str], axis: str) -> go.Figure:
    """A line for each column, over the index. Columns that share a colour differ in their dashes."""
    traces = []
    used: list[str] = []
    for name in table.columns:
        line = {"color": colors[name], "width": 2, "dash": _DASHES[used.count(colors[name]) % len(_DASHES)]}
        used.append(colors[name])
        mode = "lines" if len(table) > 1 else "markers"
        traces.append(go.Scatter(x=table.index, y=table[name], name=plotly(labels[name]), mode=mode, line=line))
    axes = {"xaxis": {"title": plotly(axis)}, "yaxis": {"title": "Mean reward", "hoverformat": ".4~g"}}
    return figure(traces, 520, **axes, hovermode="x unified", showlegend=True)
