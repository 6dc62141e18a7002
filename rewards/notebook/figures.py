"""The Plotly figures of `Scores.plot`."""

import numpy as np
import plotly.graph_objects as go

from rewards.analysis.names import noun, readable, signal_label
from rewards.analysis.sampling import some_of
from rewards.core.errors import RewardError, listed, quoted
from rewards.core.scoring.scoring import Scores
from rewards.views.colors import PALETTE, bucket_colors
from rewards.views.episode_names import episode_names
from rewards.views.figures import breakdown
from rewards.views.mixer import MAX_EPISODES
from rewards.views.text import plotly

KINDS = ("waterfall", "returns", "steps")


def plot(scores: Scores, kind: str, episode: str | None, agent: str | None) -> go.Figure:
    """See `Scores.plot`."""
    if kind not in KINDS:
        raise RewardError(f"there is no figure {quoted(kind)}. There are: {listed(KINDS)}.", code="unknown-name")
    if kind == "returns" and episode is not None:
        raise RewardError("the figure 'returns' shows every episode, so it takes none.", code="bad-value")
    if kind == "steps" and episode is None:
        raise RewardError("the figure 'steps' needs an episode, as in plot('steps', episode=0).", code="bad-value")
    if episode is None:
        figure = _returns(scores) if kind == "returns" else _waterfall(scores, None)
    elif kind == "steps":
        figure = _steps(scores, episode, agent)
    else:
        figure = _waterfall(scores, scores.run.position_of(episode, agent))
    return figure.update_layout(template="plotly_white").update_xaxes(automargin=True).update_yaxes(automargin=True)


def _waterfall(scores: Scores, position: int | None) -> go.Figure:
    if position is None:
        return breakdown.bars(breakdown.mean_waterfall(scores, scores.run.ranked), "Mean return")
    return breakdown.bars(breakdown.mean_waterfall(scores, [position]), episode_names(scores.run, [position])[0])


def _steps(scores: Scores, episode: str, agent: str | None) -> go.Figure:
    paid = scores.by_bucket(scores.steps(episode, agent))
    steps = paid.index.tolist()
    total = "Reward", paid.sum(axis=1).tolist()
    names = [f"Step {step}" for step in steps]
    return breakdown.stacked(paid, steps, names, bucket_colors(scores), ("Step", "Paid on the step"), total)


def _returns(scores: Scores) -> go.Figure:
    """Against the outcome, or else in the run's order, with a colour for each policy."""
    run = scores.run
    shown = np.flatnonzero(run.picked if run.lines else run.ranked)
    title = "Return"
    if len(shown) > MAX_EPISODES:
        title += f" (a sample of {MAX_EPISODES:,} of {len(shown):,})"
        shown = some_of(shown, MAX_EPISODES)
    if scores.outcome is None:
        across, across_title = np.arange(run.layout.count), f"{readable(noun(run))}, in the run's order"
    else:
        across, across_title = scores.outcome.to_numpy(), signal_label(scores.spec, str(scores.outcome.name))
    policies = run.groupings["policy"].to_numpy()[shown] if "policy" in run.groupings else np.full(len(shown), "")
    if len(set(policies)) > len(PALETTE):
        policies = np.full(len(shown), "")
    traces = []
    for policy, color in zip(dict.fromkeys(policies), PALETTE, strict=False):
        own = shown[policies == policy]
        traces.append(
            go.Scatter(
                name=plotly(readable(policy)),
                x=across[own],
                y=scores.returns.to_numpy()[own],
                mode="markers",
                marker={"color": color, "opacity": 0.8},
                text=[plotly(name, 80) for name in episode_names(run, own)],
                hovertemplate="%{text}<br>%{x:.4g}, %{y:.4g}<extra></extra>",
            )
        )
    return breakdown.figure(traces, 380, xaxis={"title": plotly(across_title, 80)}, yaxis={"title": title})
