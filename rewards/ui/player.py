"""The player's data: one episode's steps × features matrix, its scene, and the knobs."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rewards.core.scoring import Scores
from rewards.core.spec import Spec
from rewards.ui import panel
from rewards.ui.components import Bulk
from rewards.ui.drafts import Params
from rewards.ui.lanes import Scene

WINDOW_STEPS = 20_000


def windows(scores: Scores, episode: int) -> list[slice]:
    length = int(scores.run.layout.lengths[episode])
    return [slice(start, min(start + WINDOW_STEPS, length)) for start in range(0, length, WINDOW_STEPS)]


def payload(
    scores: Scores, baseline: Scores, original: Spec, episode: int, window: slice, scene: Scene, view: Params
) -> tuple[dict[str, Any], Bulk]:
    run = scores.run
    rows = run.layout.rows(episode)
    matrix = scores.step_matrix(episode)
    discounts, base_discounts = (it.spec.knobs["discount"] ** np.arange(len(rows)) for it in (scores, baseline))
    steps = np.asarray(run.steps["step"].take(rows[window]).to_numpy(), dtype=np.float64)
    arrays: dict[str, ArrayLike] = {
        "matrix": matrix[window],
        "earlier": discounts[: window.start] @ matrix[: window.start],
        "discounts": discounts[window],
        "baseRunning": np.cumsum(base_discounts * (baseline.step_matrix(episode) @ baseline.coefficients))[window],
        "steps": steps,
    }
    lanes = []
    for lane in scene.lanes:
        lines = []
        for line in lane.lines:
            lines.append({"array": f"line{len(arrays)}", "label": line.label})
            arrays[f"line{len(arrays)}"] = line.values
        lanes.append({**vars(lane), "lines": lines})
    facts = {"lanes": lanes, "legend": scene.legend, "events": scene.events, "clock": scene.clock}
    wanted = [at for text in view.get("step", []) for at in np.flatnonzero(steps == _number(text))]
    data = {
        "panel": panel.payload(scores, baseline, original, episode),
        "clip": [run.name, run.origin, *run.ids[episode], window.start],
        "start": int(wanted[0]) if wanted else 0,
    }
    return data, Bulk(facts, arrays)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan
