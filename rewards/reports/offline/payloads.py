"""The report's live parts, as data: the app's own payloads, less whatever needs Python."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.reports.offline import summary
from rewards.reports.story import slides
from rewards.reports.story.model import Reward, Scene, Story, knob_edits
from rewards.views import lineup, mixer

FRAME_BYTES = 400_000  # for one replay's pictures
View = dict[str, Any]


def mixer_view(scores: Scores, baseline: Scores, original: Spec, start: View) -> View:
    data, bulk = mixer.payload(scores, baseline, original, {})
    # Advantages and intervals come from Python, and would go stale on the first drag.
    data |= {"groups": None, "fairness": None}
    data["byOptions"] = [it for it in data["byOptions"] if it[0] in (data["by"], "episode")]
    data["outcomeOptions"] = [it for it in data["outcomeOptions"] if it[0] == data["outcome"]]
    lone, panel = summary.lone_terms(scores), data["panel"]
    panel["buckets"] = [it | {"label": lone.get(it["name"], it["label"])} for it in panel["buckets"]]
    return {"data": _offline(data), "bulk": bulk | {"hasSteps": False}, "start": start}


def scene_view(run: Run, story: Story, index: int, opened: Spec) -> View:
    data, bulk = slides.payload(run, story, index)
    clip, reward = bulk["clip"], story.scenes[index].reward
    data["figure"]["clip"] = index  # in place of the run's path
    if images := clip.get("images"):
        every = -(-sum(map(len, images)) // FRAME_BYTES)
        clip["images"] = [image if at % every == 0 else None for at, image in enumerate(images)]
    start = start_of(run, reward.edited(reward.unedited(run)), opened)
    return {"data": _offline(data), "bulk": bulk, "start": start}


def replay_scenes(scores: Scores) -> dict[str, Scene]:
    """A few episodes to replay, by what makes each worth it."""
    run = scores.run
    if not run.has_steps:
        return {}
    ranked = np.flatnonzero(run.ranked)
    order = ranked[np.argsort(-scores.returns.to_numpy()[ranked], kind="stable")]
    eventful = order[np.count_nonzero(scores.buckets.to_numpy(), axis=1)[order] > 0]
    picks = {"Typical": eventful[len(eventful) // 2]} if len(eventful) > 2 else {}
    picks |= {"Best paid": order[0], "Worst paid": order[-1]}
    if scores.outcome is not None and (known := scores.outcome.to_numpy()[order]).size > np.isnan(known).sum():
        picks["Best at the goal"] = order[np.nanargmax(known)]
    reward, found = Reward.of(scores.spec, run), dict[int, tuple[str, Scene]]()
    for name, position in picks.items():
        episode, agent = run.ids[position]
        scene = Scene(view="replay", title="{name} earns {return}", episode=episode, agent=agent, reward=reward)
        same = lineup.members_beside(run, position)[0] if lineup.applies(run) else position
        found.setdefault(int(same), (name, scene))
    return dict(found.values())


def start_of(run: Run, spec: Spec, opened: Spec) -> View:
    """What the reader's arguments must hold, besides the sliders, for `rewards score` to give `spec`'s numbers."""
    reward = Reward.of(spec, run)
    flags = [["--spec", reward.preset]] if reward.preset else []
    base, hint = opened, f"Use them with --spec {Path(opened.source).name}."
    if reward.toml is None:
        base, hint = reward.unedited(run), ""
    if knob_edits(base, spec) is None or not {*base.model.mute} <= {*spec.model.mute}:
        base, flags, hint = spec, [], "Use them with --spec and this reward's own spec, which the author has edited."
    flags += [["--mute", name] for name in spec.model.mute if name not in base.model.mute]
    return {"original": dict(base.knobs), "flags": flags, "hint": hint}


def _offline(data: dict[str, Any]) -> Any:
    panel = data["panel"]
    data["panel"] = panel | {
        "offline": True,
        "bounds": [None, None],
        "knobs": [knob | {"locked": knob["locked"] or not knob["live"], "holds": None} for knob in panel["knobs"]],
        "buckets": [bucket | {"mutable": False} for bucket in panel["buckets"]],
        "terms": [term | {"caution": None} for term in panel["terms"]],
    }
    return json.loads(json.dumps(data), parse_constant=lambda _: None)
