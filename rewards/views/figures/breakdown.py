"""Plotly figures of where a reward comes from, for reports and notebooks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from rewards.analysis.names import amount, percent, readable, term_label
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.scoring.scoring import Scores
from rewards.views.colors import NEUTRAL, bucket_colors
from rewards.views.text import plotly

MOST_ROWS = 20
MOST_BARS = 60
_MOST_STACKED = 11
_FULL_WIDTH_ROWS = 8


@dataclass(frozen=True)
class Bar:
    """One row of `bars`. It runs from `start` to `start + value`. One that is not `strong` is a part of another."""

    label: str
    value: float
    color: str
    start: float = 0.0
    strong: bool = True


def figure(traces: list[Any], height: int, **layout: Any) -> go.Figure:
    """A figure with narrow margins, and its legend in a row above it. `layout` goes to Plotly."""
    legend = {
        "orientation": "h",
        "x": 0,
        "y": 1,
        "yanchor": "bottom",
        "title": None,
        "maxheight": 48,
        "traceorder": "normal",
    }
    margin = {"l": 8, "r": 8, "t": 8, "b": 8}
    return go.Figure(traces, {"height": height, "margin": margin, "legend": legend, **layout})


def row_axis(labels: Sequence[str]) -> dict[str, Any]:
    """A y axis with a row for each label, top down. Rows go by number, since two labels may be equal."""
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": labels,
        "range": [len(labels) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
    }


def _height(rows: int) -> int:
    return max(300, 24 * rows + 70)


def _thinned(width: float, rows: int) -> float:
    """A bar's share of its row. A few rows fill the same card as many, so their bars take less."""
    return width * min(1, rows / _FULL_WIDTH_ROWS)


def _padded(values: Sequence[float]) -> list[float]:
    """An axis range with room for the labels beside the bars."""
    low, high = min(0.0, *values), max(0.0, *values)
    room = 0.14 * (high - low) or 1.0
    return [low - room, high + room]


def _percent(share: float) -> str:
    return percent(share, 1)


def bars(rows: Sequence[Bar], title: str, *, as_shares: bool = False) -> go.Figure:
    """Horizontal bars, each from its own start: a waterfall if they follow on from one another."""
    shown = _percent if as_shares else amount
    labels = [f"<b>{plotly(row.label)}</b>" if row.strong and not as_shares else plotly(row.label) for row in rows]
    trace = go.Bar(
        orientation="h",
        y=list(range(len(rows))),
        x=[row.value for row in rows],
        base=[row.start for row in rows],
        width=[_thinned(0.78 if row.strong else 0.5, len(rows)) for row in rows],
        marker={"color": [row.color for row in rows], "opacity": [1 if row.strong else 0.6 for row in rows]},
        text=[shown(row.value) for row in rows],
        textposition="outside",
        constraintext="none",
        hovertext=[f"{plotly(row.label, 200)}: {shown(row.value)}" for row in rows],
        hoverinfo="text",
    )
    ends = [end for row in rows for end in (row.start, row.start + row.value)]
    axis = {"title": plotly(title, 80), "range": _padded(ends), "showgrid": True, "zeroline": True}
    if as_shares:
        axis["tickformat"] = "~%"
    return figure([trace], _height(len(rows)), xaxis=axis, yaxis=row_axis(labels), showlegend=False)


def mean_waterfall(scores: Scores, episodes: Flags | list[int]) -> list[Bar]:
    """The waterfall of the mean of some episodes, with the terms under their buckets unless they are too many."""
    buckets = scores.term_buckets
    labels = {name: term_label(scores.spec, name) for name in buckets}
    means = dict(zip(buckets, scores.terms_of(scores.matrix[episodes]).mean(axis=0).tolist(), strict=True))
    opened = scores.bucket_names if len(buckets) <= MOST_ROWS else []
    rows = waterfall_rows(means, buckets, labels, bucket_colors(scores), opened)
    term_labels = {readable(name): label for name, label in lone_terms(scores).items()}
    return [replace(bar, label=term_labels.get(bar.label, bar.label)) if bar.strong else bar for bar in rows]


def lone_terms(scores: Scores) -> dict[str, str]:
    """The label of each term that is a bucket by itself, and so is shown only as that bucket."""
    sizes = Counter(scores.term_buckets.values())
    return {
        name: term_label(scores.spec, name)
        for name, bucket in scores.term_buckets.items()
        if name == bucket and sizes[bucket] == 1
    }


def waterfall_rows(
    terms: Mapping[str, float],
    buckets: Mapping[str, str],
    labels: Mapping[str, str],
    colors: Mapping[str, str],
    opened: Sequence[str],
) -> list[Bar]:
    """Each bucket, with its terms under it if it is `opened`, and then the total.

    `terms`, `buckets` and `labels` have each term's amount, bucket and label. `colors` is by bucket.
    """
    members: dict[str, list[str]] = {}
    for name, bucket in buckets.items():
        members.setdefault(bucket, []).append(name)
    sums = {bucket: sum(terms[name] for name in names) for bucket, names in members.items()}
    rows = []
    level = 0.0
    kept = largest(sums)
    for bucket in kept:
        rows.append(Bar(readable(bucket), sums[bucket], colors[bucket], level))
        if bucket in opened and members[bucket] != [bucket]:
            shown = largest({name: terms[name] for name in members[bucket]})
            term_level = level
            for name in shown:
                rows.append(Bar(labels[name], terms[name], colors[bucket], term_level, strong=False))
                term_level += terms[name]
            if rest := len(members[bucket]) - len(shown):
                remainder = level + sums[bucket] - term_level
                rows.append(Bar(f"{rest} smaller terms", remainder, colors[bucket], term_level, strong=False))
        level += sums[bucket]
    total = sum(sums.values())
    if rest := len(sums) - len(kept):
        rows.append(Bar(f"{rest} smaller buckets", total - level, NEUTRAL, level))
    return [*rows, Bar("Return", total, NEUTRAL)]


def largest(values: Mapping[str, float], most: int = MOST_ROWS) -> list[str]:
    """The names of the `most` largest by size, in their own order."""
    keep = set(sorted(values, key=lambda name: -abs(values[name]))[:most])
    return [name for name in values if name in keep]


def stacked(
    buckets: pd.DataFrame,
    x: Sequence[float],
    names: Sequence[str],
    colors: Mapping[str, str],
    titles: tuple[str, str],
    line: tuple[str, Sequence[float]],
) -> go.Figure:
    """A column for each row of `buckets`, with negative parts below zero, and a line over them.

    `x` and `names` have each column's place and hover text. `titles` are the axes'. `line` is a name and its values.
    """
    shown = largest(dict(zip(buckets.columns, buckets.abs().sum(), strict=True)), _MOST_STACKED)
    parts = [(plotly(readable(name)), buckets[name], colors[name]) for name in shown]
    if len(shown) < buckets.shape[1]:
        parts.append((f"{buckets.shape[1] - len(shown)} others", buckets.drop(columns=shown).sum(axis=1), NEUTRAL))
    common = {
        "x": np.asarray(x),
        "text": np.array([plotly(name, 80) for name in names]),
        "hovertemplate": "%{text}<br>%{y:.4g}",
    }
    traces = [trace for name, values, color in parts for trace in _stack(name, values.to_numpy(), color, common)]
    line_name, line_values = line
    x_title, y_title = titles
    mode = "lines" if len(x) > 1 else "markers"
    traces.append(
        go.Scatter(name=line_name, y=np.asarray(line_values), mode=mode, line={"color": NEUTRAL, "width": 2}, **common)
    )
    axes: dict[str, Any] = {"xaxis": {"title": x_title}, "yaxis": {"title": y_title}}
    if len(x) < 8:
        axes["xaxis"] |= {"tickvals": list(x)}
    return figure(traces, 340, barmode="relative", bargap=0.15, **axes)


def _stack(name: str, values: Floats, color: str, common: dict[str, Any]) -> list[Any]:
    """Bars, or for many a stepped area on each side of zero: thousands of bars take a browser seconds."""
    if len(values) <= MOST_BARS:
        return [go.Bar(name=name, y=values, marker={"color": color, "line_width": 0}, textposition="none", **common)]
    sides = {"up": values.clip(min=0), "down": values.clip(max=0)}
    drawn = [side for side, heights in sides.items() if heights.any()]
    style = {
        "name": name,
        "legendgroup": name,
        "fillcolor": color,
        "line": {"width": 0, "shape": "hvh", "color": color},
    }
    return [
        go.Scatter(y=sides[side], stackgroup=side, showlegend=side == drawn[0], **style, **common) for side in drawn
    ]


def histogram(counts: Any, edges: Any) -> go.Figure:
    """What a term pays on a step, from the two arrays of `np.histogram`."""
    bar = go.Bar(
        x=(edges[:-1] + edges[1:]) / 2,
        y=counts,
        marker_color=NEUTRAL,
        hovertemplate="%{x:.3g}: %{y} steps<extra></extra>",
    )
    return figure([bar], 190, xaxis={"title": "Paid on a step"}, yaxis={"title": "Steps"}, bargap=0.05)
