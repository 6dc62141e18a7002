"""The report's live parts, as data: the app's own payloads, less whatever needs Python."""

import json
import math
from typing import Any

import numpy as np

from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.reports.offline import summary
from rewards.reports.story import slides
from rewards.reports.story.model import Reward, Scene, Story
from rewards.views import lineup, mixer

FRAME_BYTES = 400_000  # for one replay's pictures
LivePart = dict[str, Any]  # a payload's "data" and "bulk", and perhaps the "command" that gives its numbers


def mixer_view(scores: Scores, baseline: Scores, original: Spec) -> LivePart:
    """The mixer, with only the choices that the browser can follow by itself."""
    data, bulk = mixer.payload(scores, baseline, original, {})
    data["alongOptions"] = []
    if groups := data["groups"]:
        groups["rules"] = [(name, label) for name, label in groups["rules"] if name == groups["rule"]]
    data["byOptions"] = [(name, label) for name, label in data["byOptions"] if name in (data["by"], "episode")]
    data["outcomeOptions"] = [(name, label) for name, label in data["outcomeOptions"] if name == data["outcome"]]
    term_labels = summary.lone_terms(scores)
    for bucket in data["panel"]["buckets"]:
        bucket["label"] = term_labels.get(bucket["name"], bucket["label"])
    return {"data": _offline(data), "bulk": bulk | {"hasSteps": False}}


def scene_view(run: Run, story: Story, index: int) -> LivePart:
    """The story's scene at `index`."""
    data, bulk = slides.payload(run, story, index)
    data["figure"]["clip"] = index  # in place of the run's path
    for charts in (bulk["clip"], bulk["clip"].get("beside") or {}):
        if charts.get("images"):
            charts["images"] = _thinned(charts["images"])
    return {"data": _offline(data), "bulk": bulk}


def replay_scenes(scores: Scores) -> dict[str, Scene]:
    """A few episodes to replay, by what makes each worth it. No two are the same replay."""
    run = scores.run
    if not run.has_steps:
        return {}
    reward = Reward.of(scores.spec, run)
    scenes = {}
    replayed = set()
    for reason, position in _worth_replaying(scores).items():
        # A line-up shows a whole group, so its first member stands for all.
        identity = lineup.members_beside(run, position)[0] if lineup.applies(run) else position
        if identity not in replayed:
            replayed.add(identity)
            episode, agent = run.ids[position]
            title = "{name} earns {return}"
            scenes[reason] = Scene(view="replay", title=title, episode=episode, agent=agent, reward=reward)
    return scenes


def _worth_replaying(scores: Scores) -> dict[str, int]:
    """Positions of episodes, by the reason. The typical one is the median of those that were paid or charged at all."""
    ranked = np.flatnonzero(scores.run.ranked)
    best_first = ranked[np.argsort(-scores.returns.to_numpy()[ranked], kind="stable")]
    eventful = best_first[np.count_nonzero(scores.buckets.to_numpy(), axis=1)[best_first] > 0]
    picks = {}
    if len(eventful) > 2:
        picks["Typical"] = int(eventful[len(eventful) // 2])
    picks["Best paid"] = int(best_first[0])
    picks["Worst paid"] = int(best_first[-1])
    if scores.outcome is not None:
        outcomes = scores.outcome.to_numpy()[best_first]
        if not np.isnan(outcomes).all():
            picks["Best at the goal"] = int(best_first[np.nanargmax(outcomes)])
    return picks


def _thinned(images: list[str | None]) -> list[str | None]:
    """As many of a replay's pictures as fit in about `FRAME_BYTES`, evenly spaced, with None for the rest."""
    filmed = {step: image for step, image in enumerate(images) if image}
    stride = max(1, math.ceil(sum(map(len, filmed.values())) / FRAME_BYTES))
    kept = set(list(filmed)[::stride])
    return [image if step in kept else None for step, image in enumerate(images)]


def _offline(data: dict[str, Any]) -> Any:
    """`data` with its panel's controls that need Python locked or gone, and None for NaN and infinity."""
    panel = data["panel"]
    data["panel"] = panel | {
        "offline": True,
        "bounds": [None, None],
        "knobs": [knob | {"locked": knob["locked"] or not knob["live"], "holds": None} for knob in panel["knobs"]],
        "buckets": [bucket | {"mutable": False} for bucket in panel["buckets"]],
        "terms": [term | {"caution": None} for term in panel["terms"]],
    }
    return json.loads(json.dumps(data), parse_constant=lambda _: None)
