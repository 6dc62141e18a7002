"""The player's data: steps × features for each agent on screen, the timeline's charts, and the knobs."""

import json
from typing import Any

import numpy as np

from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.views import panel
from rewards.views.data import Params, Payload, last_value
from rewards.views.lanes import Timeline

WINDOW_STEPS = 20_000


def windows(scores: Scores, episode: int) -> list[slice]:
    """The steps of the episode at a position, cut into parts that are short enough to send."""
    length = int(scores.run.layout.lengths[episode])
    return [slice(start, min(start + WINDOW_STEPS, length)) for start in range(0, length, WINDOW_STEPS)]


def payload(
    scores: Scores, baseline: Scores, original: Spec, episode: int, window: slice, timeline: Timeline, view: Params
) -> Payload:
    """The data for web/player.js: a window of the episode at a position, with `timeline` drawn above its reward."""
    run = scores.run
    episode_id, agent = run.ids[episode]
    lanes = [{**vars(lane), "lines": [vars(line) for line in lane.lines]} for lane in timeline.lanes]
    tracks = [{**track(scores, baseline, episode, window), "events": timeline.events, "clock": timeline.clock}]
    data = {
        "panel": panel.payload(scores, baseline, original, [episode]),
        "clip": [run.name, run.origin, episode_id, agent, window.start],
        "start": last_value(view, "step"),
    }
    images = frames(run, episode_id).get("images", [])  # the JPEGs that a recorder kept, in base64
    return data, {"lanes": lanes, "legend": timeline.legend, "tracks": tracks, "images": images[window]}


def frames(run: Run, episode: str) -> dict[str, Any]:
    """What the run keeps for drawing the episode with this id; empty if it keeps nothing."""
    try:
        return dict(json.loads(run.frames.get(episode, "{}")))
    except (ValueError, TypeError):
        raise RewardError(f"the frames of episode {episode} are damaged.", code="unreadable", place=run.name) from None


def track(scores: Scores, baseline: Scores, episode: int, window: slice = slice(0, None)) -> dict[str, Any]:
    """What the browser needs to work out one agent's reward on each step, and its return so far."""
    matrix = scores.step_matrix(episode)
    steps_since_start = np.arange(len(matrix))
    discounts = scores.spec.knobs["discount"] ** steps_since_start
    baseline_discounts = baseline.spec.knobs["discount"] ** steps_since_start
    baseline_rewards = baseline.step_matrix(episode) @ baseline.coefficients
    return {
        "matrix": matrix[window],
        "earlier": discounts[: window.start] @ matrix[: window.start],
        "discounts": discounts[window],
        "baseRunning": np.cumsum(baseline_discounts * baseline_rewards)[window],
        "steps": scores.run.episode(episode, ["step"])[0][window].to_numpy(),
    }
