"""What the widget shows: the mixer, or one episode's replay with the episodes to choose from."""

from dataclasses import replace
from typing import Any

import numpy as np

from rewards.analysis.names import amount
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.views import mixer, player, replay, signals
from rewards.views.data import Params, Payload, last_value
from rewards.views.episode_names import episode_names
from rewards.views.scenes import ReplayRequest

MOST_OFFERED = 200  # episodes in the list. A click in a chart opens any other


def turn_to(view: Params, run: Run, position: int) -> None:
    """Have the view replay an episode from its start."""
    episode, agent = run.ids[position]
    view.update(tab=["replay"], episode=[episode], agent=[] if agent is None else [agent], step=[], part=[])


def screen(scores: Scores, baseline: Scores, original: Spec, view: Params) -> Payload:
    """The name of a view in `ui/web` with its data and the toolbar's, and the view's bulk."""
    can_replay = scores.run.has_steps
    if can_replay and last_value(view, "tab") == "replay":
        shown, bulk = _replay(scores, baseline, original, view)
    else:
        data, bulk = mixer.payload(scores, baseline, original, view)
        shown = {"component": "mixer", "data": data, "episodes": [], "parts": []}
    return {**shown, "canReplay": can_replay}, bulk


def _replay(scores: Scores, baseline: Scores, original: Spec, view: Params) -> Payload:
    run = scores.run
    best_first = np.argsort(-scores.returns.to_numpy(), kind="stable")
    position = run.position(last_value(view, "episode"), last_value(view, "agent"))
    if position is None:
        position = int(best_first[0])
        turn_to(view, run, position)  # so that it stays when another becomes the best paid
    request = ReplayRequest(scores, baseline, original, position, view=view)
    scene = replay.choose(run, position)
    if scene.takes_signals:
        drawn = view.setdefault("signal", signals.default_signals(scores))
        request = replace(request, signals=drawn, path=signals.default_path(run))
    parts = []
    if scene.takes_window:
        size = signals.steps_that_fit(run, request.signals, player.WINDOW_STEPS)
        windows = player.windows(int(run.layout.lengths[position]), size)
        chosen = windows[min(int(last_value(view, "part") or 0), len(windows) - 1)]
        request = replace(request, window=chosen)
        parts = [{"label": player.window_label(it), "isShown": it == chosen} for it in windows]
    component, data, bulk = replay.build(request)
    episodes = _offered(scores, best_first.tolist(), position)
    return {"component": component, "data": data, "episodes": episodes, "parts": parts}, bulk


def _offered(scores: Scores, best_first: list[int], shown: int) -> list[dict[str, Any]]:
    """The best and the worst paid, and the one on show."""
    half = MOST_OFFERED // 2
    kept = {*best_first[:half], *best_first[-half:], shown}
    positions = [position for position in best_first if position in kept]
    return [
        {
            "id": scores.run.ids[position],
            "label": f"{name} · {amount(scores.returns.iloc[position])}",
            "isShown": position == shown,
        }
        for position, name in zip(positions, episode_names(scores.run, positions), strict=True)
    ]
