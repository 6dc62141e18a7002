"""The report's live parts, as data: the app's own payloads, less whatever needs Python.

A slider is fixed if its knob goes into the user's code, a text or the outcome, if not even one episode fits, or if it
is under a `zscore` and the whole run doesn't. So are those of `findings` and `compare` scenes. Which terms an episode
lacks, and which episodes a filter picks, stay as under the author's settings. With groups or a fairness chart, the
features of episodes that the filter leaves out are in the file too.
"""

import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores, score
from rewards.core.spec.spec import Spec
from rewards.reports.offline import privacy, step_data
from rewards.reports.story import slides
from rewards.reports.story.model import Reward, Scene, Story
from rewards.reports.story.subjects import Censor
from rewards.views import lineup, mixer
from rewards.views.figures.breakdown import lone_terms

FRAME_BYTES = 400_000  # for one replay's pictures
LivePart = dict[
    str, Any
]  # a payload's "data" and "bulk", its "recipe", and perhaps the "command" that gives its numbers


@dataclass(frozen=True)
class LiveParts:
    """All that a report's script draws, and what its author must be told of the per-step data in it."""

    mixer: LivePart
    scenes: list[LivePart]
    replays: list[LivePart]  # each with the name on its "tab"
    step_data: str | None

    @property
    def has_sliders(self) -> bool:
        """Whether any of the mixer's can move."""
        return bool(_sliders(self.mixer["data"]["panel"]))

    @property
    def why_fixed(self) -> list[str]:
        """The reasons for which some of them can't."""
        return list(dict.fromkeys(knob["whyFixed"] for knob in self.mixer["data"]["panel"]["knobs"] if knob["locked"]))


def live_parts(
    run: Run, specs: tuple[Spec, Spec, Spec], story: Story, more_replays: dict[str, Scene], *, texts: bool, steps: bool
) -> LiveParts:
    """`specs` are the reward, the same as it was opened, and the baseline. `run` loses its texts unless `texts`.

    Without `steps`, the sliders that need per-step data are fixed.
    """
    spec, original, baseline = specs
    # A scene's filter may search the texts, so they go only after it has.
    censored = None if texts else privacy.without_texts
    scenes = [scene_view(run, story, index, censored) for index in range(len(story.scenes))]
    run = censored(run) if censored else run
    # The story's labels, so that a term has one name throughout.
    scores, baseline_scores = (score(run, story.labelled(it)) for it in (spec, baseline))
    mixer_part = mixer_view(scores, baseline_scores, story.labelled(original))
    tabs = replay_scenes(score(run, spec)) | more_replays
    replays = [scene_view(run, story.with_scenes([scene]), 0) | {"tab": tab} for tab, scene in tabs.items()]
    if not texts:
        for part in (*scenes, *replays):
            privacy.blank(part)

    recorded = step_data.StepData(wanted=steps, texts=texts)
    sliders = _sliders(mixer_part["data"]["panel"])
    _fix(mixer_part, recorded.add(mixer_part, sliders, step_data.MIXER_BYTES))
    for part in replays:  # they follow the mixer's sliders
        recorded.add(part, _unlocked(mixer_part, sliders), step_data.REPLAY_BYTES)
    with_recipes = sum(map(_has_a_slider_that_is_not_live, scenes))
    for part, scene in zip(scenes, story.scenes, strict=True):
        sliders = _unlocked(part, scene.sliders)
        if scene.view in slides.FROM_PYTHON:
            _fix(part, dict.fromkeys(sliders, step_data.SCENE_NEEDS_PYTHON))
        else:
            _fix(part, recorded.add(part, sliders, step_data.STORY_BYTES // max(with_recipes, 1)))
    return LiveParts(mixer_part, scenes, replays, recorded.sentence)


def _sliders(panel: dict[str, Any]) -> list[str]:
    """The knobs that can be dragged in a panel. Where episodes have one step, it may not show the discount."""
    hidden = {"discount"}.difference(panel["sections"][-1]["params"])
    return [knob["name"] for knob in panel["knobs"] if not knob["locked"] and knob["name"] not in hidden]


def _has_a_slider_that_is_not_live(scene: LivePart) -> bool:
    return any(
        not knob["live"] and knob["name"] in scene["data"]["sliders"] for knob in scene["data"]["panel"]["knobs"]
    )


def _unlocked(part: LivePart, names: list[str]) -> list[str]:
    return [knob["name"] for knob in part["data"]["panel"]["knobs"] if knob["name"] in names and not knob["locked"]]


def _fix(part: LivePart, reasons: dict[str, str]) -> None:
    """Lock some knobs, in place, each with the reason that the reader is given."""
    for knob in part["data"]["panel"]["knobs"]:
        if reason := step_data.LOCKED if knob["locked"] else reasons.get(knob["name"]):
            knob.update(locked=True, whyFixed=reason)


def mixer_view(scores: Scores, baseline: Scores, original: Spec) -> LivePart:
    """The mixer, with only the choices that the browser can follow by itself."""
    data, bulk = mixer.payload(scores, baseline, original, {})
    data["alongOptions"] = []
    if groups := data["groups"]:
        groups["rules"] = [(name, label) for name, label in groups["rules"] if name == groups["rule"]]
    data["byOptions"] = [(name, label) for name, label in data["byOptions"] if name in (data["by"], "episode")]
    data["outcomeOptions"] = [(name, label) for name, label in data["outcomeOptions"] if name == data["outcome"]]
    term_labels = lone_terms(scores)
    for bucket in data["panel"]["buckets"]:
        bucket["label"] = term_labels.get(bucket["name"], bucket["label"])
    return {"data": _offline(data), "bulk": bulk | {"hasSteps": False}}


def scene_view(run: Run, story: Story, index: int, censored: Censor | None = None) -> LivePart:
    """The story's scene at `index`."""
    data, bulk = slides.payload(run, story, index, censored=censored)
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
            picks["Best outcome"] = int(best_first[np.nanargmax(outcomes)])
    return picks


def _thinned(images: list[str | None]) -> list[str | None]:
    """As many of a replay's pictures as fit in about `FRAME_BYTES`, evenly spaced, with None for the rest."""
    filmed = {step: image for step, image in enumerate(images) if image}
    stride = max(1, math.ceil(sum(map(len, filmed.values())) / FRAME_BYTES))
    kept = set(list(filmed)[::stride])
    return [image if step in kept else None for step, image in enumerate(images)]


def _offline(data: dict[str, Any]) -> Any:
    """`data` with its panel's controls that need Python gone, and None for NaN and infinity."""
    panel = data["panel"]
    data["panel"] = panel | {
        "offline": True,
        "bounds": [None, None],
        "knobs": [knob | {"holds": None} for knob in panel["knobs"]],
        "buckets": [bucket | {"mutable": False} for bucket in panel["buckets"]],
        "terms": [term | {"caution": None} for term in panel["terms"]],
    }
    return json.loads(json.dumps(data), parse_constant=lambda _: None)
