"""The player's data: steps × features for each agent on screen, the scene, and the knobs."""

import json
from typing import Any

import numpy as np

from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.views import panel
from rewards.views.lanes import ReplayScene
from rewards.workspace.drafts import Params

WINDOW_STEPS = 20_000
Payload = tuple[dict[str, Any], dict[str, Any]]


def windows(scores: Scores, episode: int) -> list[slice]:
    length = int(scores.run.layout.lengths[episode])
    return [slice(start, min(start + WINDOW_STEPS, length)) for start in range(0, length, WINDOW_STEPS)]


def payload(
    scores: Scores, baseline: Scores, original: Spec, episode: int, window: slice, scene: ReplayScene, view: Params
) -> Payload:
    lanes = [{**vars(lane), "lines": [vars(line) for line in lane.lines]} for lane in scene.lanes]
    tracks = [{**track(scores, baseline, episode, window), "events": scene.events, "clock": scene.clock}]
    run = scores.run
    data = {
        "panel": panel.payload(scores, baseline, original, [episode]),
        "clip": [run.name, run.origin, *run.ids[episode], window.start],
        "start": start(view),
    }
    images = frames(run, run.ids[episode][0]).get("images", [])  # the JPEGs that a recorder kept, in base64
    return data, {"lanes": lanes, "legend": scene.legend, "tracks": tracks, "images": images[window]}


def frames(run: Run, episode: str) -> dict[str, Any]:
    try:
        return dict(json.loads(run.frames.get(episode, "{}")))
    except (ValueError, TypeError):
        raise RewardError(f"{run.name}: the frames of episode {episode} are damaged.") from None


def track(scores: Scores, baseline: Scores, episode: int, window: slice = slice(0, None)) -> dict[str, Any]:
    """What the browser needs to work out one agent's reward on each step, and its return so far."""
    matrix = scores.step_matrix(episode)
    discounts, base_discounts = (it.spec.knobs["discount"] ** np.arange(len(matrix)) for it in (scores, baseline))
    return {
        "matrix": matrix[window],
        "earlier": discounts[: window.start] @ matrix[: window.start],
        "discounts": discounts[window],
        "baseRunning": np.cumsum(base_discounts * (baseline.step_matrix(episode) @ baseline.coefficients))[window],
        "steps": scores.run.episode(episode, ["step"])[0][window].to_numpy(),
    }


def start(view: Params) -> str | None:
    """The step that the URL asks for."""
    return next(reversed(view.get("step", [])), None)
