"""The Plotly figure of a run along training."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from rewards.analysis.names import readable, signal_label
from rewards.core.formula.arrays import Floats
from rewards.core.scoring.scoring import Scores
from rewards.views.colors import NEUTRAL
from rewards.views.figures.breakdown import figure
from rewards.views.over_training.trend import Trend
from rewards.views.text import plotly

MOST_BUCKETS = 11
_MOST_MARKS = 30  # a line of more points has none
_RETURN_SHARE = 1.7  # of the width, against 1 for another panel
_GAP = 0.07


def along_training(trend: Trend, scores: Scores, colors: Mapping[str, str], *, with_return: bool = True) -> go.Figure:
    """Panels side by side: the return with its buckets, the outcome and the length. Evaluation is dotted."""
    panels: dict[str, Floats] = {"Mean return": trend.features @ scores.coefficients} if with_return else {}
    if trend.outcome is not None:
        panels[f"Mean of {signal_label(scores.spec, scores.spec.model.outcome or '')}"] = trend.outcome
    if trend.length is not None:
        panels[f"Length in {trend.length_unit}"] = trend.length

    traces = _bucket_lines(trend, scores, colors) if with_return else []
    layout: dict[str, Any] = {}
    shares = np.array([_RETURN_SHARE if with_return and index == 0 else 1 for index in range(len(panels))])
    ends = np.cumsum(shares) / shares.sum() * (1 + _GAP)
    for index, (title, values) in enumerate(panels.items()):
        axis = str(index + 1) if index else ""
        lines = _track_lines(trend, values, title, in_legend=not index)
        traces += [line.update(xaxis=f"x{axis}", yaxis=f"y{axis}") for line in lines]
        domain = [ends[index - 1] if index else 0, min(ends[index] - _GAP, 1)]
        layout[f"xaxis{axis}"] = {**_place_axis(trend), "domain": domain, "anchor": f"y{axis}"}
        layout[f"yaxis{axis}"] = {"title": plotly(title), "hoverformat": ".4~g", "anchor": f"x{axis}"}
    for side in trend.logged if with_return else []:
        name, line = f"{readable(side.split)}, as logged", {"color": NEUTRAL, "width": 1, "dash": "dot"}
        traces.append(go.Scatter(x=side.at, y=side.logged, name=name, mode="lines", line=line))
    return figure(traces, 340, **layout, hovermode="x unified", showlegend=len(traces) > len(panels))


def _place_axis(trend: Trend) -> dict[str, Any]:
    order = trend.order
    axis: dict[str, Any] = {"title": plotly(order.title)}
    if order.is_ordinal:
        axis |= {"tickvals": list(order.names), "ticktext": [plotly(name) for name in order.names.values()]}
    return axis


def _track_lines(trend: Trend, values: Floats, lone: str, in_legend: bool) -> list[go.Scatter]:
    """A line for each training run and split. If there is only one, it is called `lone`."""
    tracks = trend.points.tracks
    has_both_splits = len({track.split for track in tracks}) > 1
    lines = []
    for run, split, points in tracks:
        is_apart = has_both_splits and split == "evaluation"
        name = " · ".join(filter(None, [run, readable(split) if has_both_splits else ""])) or lone
        color = trend.colors[run] if len(trend.colors) > 1 else NEUTRAL
        lines.append(
            go.Scatter(
                x=trend.points.at[points],
                y=values[points],
                name=plotly(name),
                legendgroup=name,
                showlegend=in_legend,
                mode="lines+markers" if len(values[points]) <= _MOST_MARKS else "lines",
                connectgaps=True,
                line={"color": color, "width": 2 if is_apart else 3, "dash": "dot" if is_apart else "solid"},
                marker={"symbol": "diamond" if is_apart else "circle", "size": 7},
            )
        )
    return lines


def _bucket_lines(trend: Trend, scores: Scores, colors: Mapping[str, str]) -> list[go.Scatter]:
    """The largest buckets of a lone training run, in each split. With several runs they would be a tangle."""
    tracks = trend.points.tracks
    if len({track.run for track in tracks}) > 1 or len(scores.bucket_names) < 2:
        return []
    paid = scores.buckets_of(trend.features)
    largest = np.sort(np.argsort(-np.abs(paid).max(axis=0), kind="stable")[:MOST_BUCKETS])
    lines = []
    for column in largest.tolist():
        bucket = scores.bucket_names[column]
        for index, (_, split, points) in enumerate(tracks):
            name = readable(bucket) + (f" · {readable(split)}" if index else "")
            lines.append(
                go.Scatter(
                    x=trend.points.at[points],
                    y=paid[points, column],
                    name=plotly(name),
                    legendgroup=f"bucket {bucket}",
                    showlegend=not index,
                    mode="lines" if points.stop - points.start > 1 else "markers",
                    line={"color": colors[bucket], "width": 1.8, "dash": "dot" if index else "solid"},
                )
            )
    return lines
