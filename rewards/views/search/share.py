"""The share of episodes that match a search, along training."""

import plotly.graph_objects as go

from rewards.analysis.search.contrast import ShareOverTraining
from rewards.views.colors import PALETTE
from rewards.views.figures.breakdown import figure
from rewards.views.text import plotly


def share_chart(share: ShareOverTraining, height: int) -> go.Figure:
    """A line for each training run, with its evaluation dotted."""
    order, points = share.order, share.points
    traces = [
        go.Scatter(
            x=points.at[track.points],
            y=share.shares[track.points],
            customdata=points.sets.sizes[track.points],
            name=plotly(", ".join(filter(None, [track.run, track.split]))),
            mode="lines+markers",
            marker={"size": 4},
            line={
                "color": PALETTE[order.lines.index(track.run) % len(PALETTE)],
                "dash": "dot" if track.split == "evaluation" else "solid",
                "width": 1.5,
            },
            hovertemplate="%{y:.0%} of %{customdata:,}<extra></extra>",
        )
        for track in points.tracks
    ]
    named = {"tickvals": list(order.names), "ticktext": [plotly(name, 14) for name in order.names.values()]}
    return figure(
        traces,
        height,
        xaxis={"title": plotly(order.title), **(named if order.names else {})},
        yaxis={"tickformat": ".0%", "rangemode": "tozero"},
        showlegend=1 < len(traces) <= 4,
    )
