"""The player's data: steps × features for each agent on screen, the timeline's charts, and the knobs."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.views import panel
from rewards.views.data import Params, Payload, last_value
from rewards.views.drag import following
from rewards.views.episode_names import episode_name
from rewards.views.lanes import Timeline

WINDOW_STEPS = 20_000


class Pane(NamedTuple):
    """An episode on screen: its position in the run, and its charts."""

    episode: int
    timeline: Timeline


def windows(length: int, size: int) -> list[slice]:
    """`length` steps, cut into parts of `size`, which are short enough to send.

    >>> windows(5, 3)
    [slice(0, 3, None), slice(3, 5, None)]
    """
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def window_label(window: slice) -> str:
    """What a list calls one of an episode's `windows`.

    >>> window_label(slice(1000, 2000))
    'Steps 1,001 to 2,000'
    """
    return f"Steps {window.start + 1:,} to {window.stop:,}"


def payload(
    scores: Scores, baseline: Scores, original: Spec, panes: Sequence[Pane], window: slice, view: Params
) -> Payload:
    """The data for web/player.js: a window of one episode, or of two side by side, with charts above their rewards."""
    run = scores.run
    first, *others = panes
    data = {
        "panel": panel.payload(scores, baseline, original, sorted({pane.episode for pane in panes})),
        "clip": [run.name, run.origin, *run.ids[first.episode], window.start],
        "start": last_value(view, "step"),
    }
    tracks = [
        {**track(scores, baseline, episode, window), "events": timeline.events, "clock": timeline.clock}
        for episode, timeline in panes
    ]
    beside = _charts(run, others[0], window) if others else None
    return data, {**_charts(run, first, window), "tracks": tracks, "beside": beside}


def _charts(run: Run, pane: Pane, window: slice) -> dict[str, Any]:
    """What is drawn of one episode whatever the reward is."""
    timeline = pane.timeline
    episode_id, _ = run.ids[pane.episode]
    images = frames(run, episode_id).get("images", [])  # the JPEGs that a recorder kept, in base64
    return {
        "title": episode_name(run, pane.episode),
        "lanes": [asdict(lane) for lane in timeline.lanes],
        "legend": timeline.legend,
        "path": asdict(timeline.path) if timeline.path else None,
        "images": images[window],
    }


def frames(run: Run, episode: str) -> dict[str, Any]:
    """What the run keeps for drawing the episode with this id; empty if it keeps nothing."""
    try:
        return dict(json.loads(run.frames.get(episode, "{}")))
    except (ValueError, TypeError):
        raise RewardError(f"the frames of episode {episode} are damaged.", code="unreadable", place=run.name) from None


def track(scores: Scores, baseline: Scores, episode: int, window: slice = slice(0, None)) -> dict[str, Any]:
    """What the browser needs to work out one agent's reward on each step, and its return so far."""
    matrix, earlier = following.steps_and_earlier(scores, episode, window)
    steps_since_start = np.arange(scores.run.layout.lengths[episode])
    discounts = scores.spec.knobs["discount"] ** steps_since_start
    baseline_discounts = baseline.spec.knobs["discount"] ** steps_since_start
    baseline_rewards = baseline.step_matrix(episode) @ baseline.coefficients
    return {
        "matrix": matrix,
        "earlier": earlier,
        "discounts": discounts[window],
        "baseRunning": np.cumsum(baseline_discounts * baseline_rewards)[window],
        "steps": scores.run.episode(episode, ["step"])[0][window].to_numpy(),
    }
