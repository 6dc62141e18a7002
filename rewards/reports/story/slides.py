"""A scene as data for web/slide.js."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rewards.analysis.changes import changes
from rewards.core.errors import RewardError, located, quoted, suggest
from rewards.core.run.columns import leaf
from rewards.core.run.run import Run
from rewards.domains.grid import scene as arena
from rewards.reports.story import captions, findings
from rewards.reports.story.model import Story, View
from rewards.reports.story.subjects import Scored
from rewards.views import lineup, player, scenes
from rewards.views.player import Payload

CLIP_STEPS = 2000
_FROM_PYTHON = ("groups", "findings")  # views that the browser can't redraw by itself


def payload(run: Run, story: Story, index: int, moved: Mapping[str, float] | None = None) -> Payload:
    scene = story.scenes[index]
    with located(f"scene {index + 1}"):
        scored = Scored(run, story, scene, moved)
        if lack := lacks(scored, scene.view):
            raise RewardError(lack)
        mix, bulk = scored.mix
        title, caption = (captions.fill(text, scored) for text in (scene.title, scene.caption))
        figure, clip = _figure(scored)
    panel = figure.pop("panel", mix["panel"])
    fixed = scene.view in _FROM_PYTHON or any(piece.needs_python for piece in (*title, *caption))
    knobs = [knob | {"live": knob["live"] and not fixed, "holds": None} for knob in _relabelled(panel["knobs"], story)]
    terms = [term | {"curve": None} for term in _relabelled(panel["terms"], story)]
    data = {
        "view": scene.view,
        "reward": scored.scores.spec.name + ", adjusted" * bool(scene.reward.set or scene.reward.mute),
        "title": [vars(piece) for piece in title],
        "caption": [vars(piece) for piece in caption],
        "sliders": list(dict.fromkeys(scene.sliders)),
        "panel": panel | {"knobs": knobs, "terms": terms, "sections": [], "tables": []},
        "mix": {key: mix[key] for key in ("by", "ceiling", "curves")},
        "outcome": dict(mix["outcomeOptions"]).get(mix["outcome"]),
        "about": [story.about.get(name) for name in scored.behaviours.names] if scored.behaviours else [],
        "remark": " ".join([*figure.pop("remarks", []), *_remarks(scored)]),
        "figure": figure,
    }
    return data, {"mix": bulk, "clip": clip}


def check(run: Run, story: Story) -> None:
    """Raise if a scene can't be shown on this run."""
    for index in range(len(story.scenes)):
        payload(run, story, index)


def lacks(scored: Scored, view: View) -> str | None:
    """Why a view can't be shown, if it can't."""
    if view == "replay" and not scored.run.has_steps:
        return "this run has no steps to replay."
    if view == "groups" and scored.scores.grouped is None:
        return "this run has no groups."
    if view == "ceiling" and not (scored.mix[0]["ceiling"] or {}).get("terms"):
        return "a ceiling needs one-step episodes, and a plain sum of terms whose signals have ranges."
    return None


def _relabelled(items: list[dict[str, Any]], story: Story) -> list[dict[str, Any]]:
    return [
        it | {"label": story.labels[it["name"]], "about": None} if it["name"] in story.labels else it for it in items
    ]


def _remarks(scored: Scored) -> list[str]:
    run, bulk = scored.run, scored.mix[1]
    found = []
    if len(bulk["ids"]) < bulk["total"]:
        found.append(f"Charts of single episodes use a sample of {len(bulk['ids']):,}, as do numbers that follow them.")
    if (cut := int((~run.ranked).sum())) and scored.scene.episode is None:
        found.append(f"Left out, because the recording cut them short: {cut:,} of {len(run.ranked):,}.")
    return found


def _figure(scored: Scored) -> Payload:
    scores, scene, labelled = scored.scores, scored.scene, scored.story.labelled
    match scene.view:
        case "replay":
            return _replay(scored)
        case "parts":
            focus = scored.focus
            whose = f"{focus.name}: " * (scene.policy is not None or scene.episode is not None)
            several = focus.sets is not None and focus.sets.sizes[focus.at] > 1
            return {
                "heading": f"{whose}{'Average reward' if several else 'Reward'} by part",
                "row": focus.features(scores).tolist(),
                "before": [(name, float(it)) for name, it in focus.terms(scored.baseline).items()],
            }, {}
        case "changes":
            return {"changes": [vars(it) for it in changes(labelled(scored.baseline.spec), labelled(scores.spec))]}, {}
        case "groups":
            return {"groups": scored.mix[0]["groups"] | {"pushes": []}}, {}
        case "findings":
            return {"findings": findings.of(getattr(scored.run, "whole", scored.run), labelled(scores.spec))}, {}
    return {}, {}


def _replay(scored: Scored) -> Payload:
    run, scene = scored.run, scored.scene
    if scene.episode is None:
        raise RewardError("a replay needs an 'episode'.")
    position = scored.position(scene.episode, scene.agent)
    sides = scored.scores, scored.baseline, scored.original
    view = {key: [str(value)] for key in ("step", "heat") if (value := getattr(scene, key)) is not None}
    remarks = []
    if arena.has_map(run, position):
        beside = [] if scene.beside_episode is None else [scored.position(scene.beside_episode, scene.beside_agent)]
        name, (data, bulk) = "arena", arena.payload(*sides, [position, *beside], view)
    elif lineup.applies(run):
        name, (data, bulk) = "lineup", lineup.payload(*sides, position)
    else:
        steps = scored.scores.steps(scene.episode, scene.agent).index
        first = 0 if scene.step is None else min(int(np.searchsorted(steps, scene.step)), len(steps) - 1)
        window = slice(first - first % CLIP_STEPS, first - first % CLIP_STEPS + CLIP_STEPS)
        drawn = scenes.scene(run, position, window, _signals(scored))
        name, (data, bulk) = "player", player.payload(*sides, position, window, drawn, view)
        if len(steps) > CLIP_STEPS:
            remarks.append(f"The replay shows {len(steps[window]):,} of this episode's {len(steps):,} steps.")
    if name != "lineup" and data["start"] is None:  # at the end, where the totals are those of the caption
        data["start"] = float(max(track["steps"][-1] for track in bulk["tracks"]))
    return data | {"player": name, "remarks": remarks}, bulk


def _signals(scored: Scored) -> list[str]:
    for name in scored.scene.signals:
        if name not in scored.run.signals:
            raise RewardError(f"this run has no signal {quoted(name)}.{suggest(name, scored.run.signals)}")
    return scored.scene.signals or list({leaf(it): it for it in scenes.default_signals(scored.scores)}.values())
