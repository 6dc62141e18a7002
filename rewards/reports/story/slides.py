"""A scene as data for web/slide.js."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rewards.analysis.changes import changes
from rewards.analysis.search.finding import share_picked
from rewards.core.errors import RewardError, located, quoted, suggest
from rewards.core.formula.arrays import Ints
from rewards.core.run.pooling import unpooled
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.reports.story import captions, changed_code, comparing, filters, findings
from rewards.reports.story.model import Reward, Story, View
from rewards.reports.story.subjects import Censor, ScoredScene
from rewards.views import replay, signals
from rewards.views.data import Payload
from rewards.views.scenes import ReplayRequest

CLIP_STEPS = 2000
FROM_PYTHON = ("findings", "compare")  # views that the browser can't redraw by itself
_OF_ALL = ("ranking", "changes", "goal", "ceiling")  # views that chart all episodes, or all behaviours
_FIELDS_OF_ALL = ("rank", "alignment", "paid less", "paid more")


def payload(
    run: Run,
    story: Story,
    index: int,
    moved: Mapping[str, float] | None = None,
    faults: list[str] | None = None,
    censored: Censor | None = None,
) -> Payload:
    """The story's scene at `index`, on `run`. `moved` holds the sliders that the viewer has moved.

    Raises, naming the scene, if it asks for something that the run lacks. `faults` is as for `captions.fill`.
    """
    scene = story.scenes[index]
    with located(f"scene {index + 1}"):
        scored = ScoredScene(run, story, scene, moved, censored)
        if reason := lacks(scored, scene.view):
            raise RewardError(reason, code="missing-data")
        mixer_data, mixer_bulk = scored.mixer_payload
        title = captions.fill(scene.title, scored, faults)
        caption = captions.fill(scene.caption, scored, faults)
        figure, clip = _figure(scored)
    panel = figure.pop("panel", mixer_data["panel"])
    needs_python = scene.view in FROM_PYTHON
    fields = [part.live for part in (*title, *caption) if part.live]
    of_groups = scene.view == "groups" or any(field["show"] == "flat groups" for field in fields)
    of_all = scene.view in _OF_ALL or any("sign" in field or field["show"] in _FIELDS_OF_ALL for field in fields)
    reward_name = reward_label(scene.reward, scored.scores.spec)
    if scene.view == "compare" and scene.rewards:
        reward_name = "as each column says"
    data = {
        "view": scene.view,
        "reward": reward_name,
        "title": [vars(part) for part in title],
        "caption": [vars(part) for part in caption],
        "sliders": list(dict.fromkeys(scored.scene.sliders)),
        "panel": _slide_panel(panel, story, needs_python=needs_python),
        "mix": {key: mixer_data[key] for key in ("by", "ceiling", "curves", *(["groups"] if of_groups else []))},
        "outcome": dict(mixer_data["outcomeOptions"]).get(mixer_data["outcome"]),
        "about": [story.about.get(name) for name in scored.behaviours.names] if scored.behaviours else [],
        "remark": " ".join([*figure.pop("remarks", []), *_remarks(scored), *changed_code.remarks(scene, run)]),
        "scope": _scope(scored, run),
        "figure": figure,
    }
    # A knob that is not live needs the steps of every episode in the bulk, so that has only what the slide shows.
    return data, {
        "mix": mixer_bulk | {"cohort": None, "trend": None} if of_all else None,
        "cohort": mixer_bulk["cohort"] if of_groups else None,
        "subjects": list(scored.matrices.values()),
        "clip": clip,
    }


def reward_label(reward: Reward, spec: Spec) -> str:
    """What a slide calls a reward, which comes to `spec`."""
    return spec.name + (", adjusted" if reward.set or reward.mute else "")


def check(run: Run, story: Story, faults: list[str] | None = None, censored: Censor | None = None) -> None:
    """Raise if a scene can't be shown on this run. `faults` is as for `captions.fill`."""
    for index in range(len(story.scenes)):
        payload(run, story, index, faults=faults, censored=censored)


def lacks(scored: ScoredScene, view: View) -> str | None:
    """Why a view can't be shown, if it can't."""
    if view == "replay" and not scored.run.has_steps:
        return "this run has no steps to replay."
    if view == "goal" and scored.run.lines:
        return "this run has training iterations, and no episodes to compare."
    if view == "groups" and scored.scores.grouped is None:
        return "this run has no groups."
    if view == "compare" and not scored.scene.rewards and scored.scene.baseline is None:
        return "a comparison needs 'rewards', or a 'baseline'."
    if view == "ceiling" and not scored.ceiling.get("terms"):
        return "a ceiling needs one-step episodes, and a plain sum of terms whose signals have ranges."
    return None


def _slide_panel(panel: dict[str, Any], story: Story, *, needs_python: bool) -> dict[str, Any]:
    """The knob panel with the story's labels, less all that a slide has no room for."""
    knobs = [
        knob | {"live": knob["live"] and not needs_python, "holds": None} for knob in _relabelled(panel["knobs"], story)
    ]
    terms = [term | {"curve": None} for term in _relabelled(panel["terms"], story)]
    return panel | {"knobs": knobs, "terms": terms, "sections": [], "tables": []}


def _relabelled(entries: list[dict[str, Any]], story: Story) -> list[dict[str, Any]]:
    return [
        entry | {"label": story.labels[entry["name"]], "about": None} if entry["name"] in story.labels else entry
        for entry in entries
    ]


def _scope(scored: ScoredScene, with_texts: Run) -> str:
    """What a filter does to the scene; empty if there is none. `with_texts` is the run that it searches."""
    run, scene = scored.filtered, scored.scene
    if scored.is_outside_filter:
        return "The filter leaves this one out, so it is set against the whole run."
    if not run.where:
        return ""
    scope = f"This scene counts only the {share_picked(run, run.picked)} that match “{run.where}”."
    if scene.view in ("ranking", "changes") and scored.has_one_behaviour:
        scope += " They are all of one behaviour."
    if scene.episode is None and (share := filters.share_in_training(with_texts, scene)):
        scope += f" {share}"
    return scope


def _remarks(scored: ScoredScene) -> list[str]:
    """Which other episodes the slide leaves out. A comparison has its own notes."""
    if scored.scene.view == "compare":
        return []
    ranked, picked = scored.run.ranked, scored.run.picked
    _, mixer_bulk = scored.mixer_payload
    charted, cut_short = len(mixer_bulk["ids"]), int((picked & ~ranked).sum())
    if scored.run.lines:
        return [f"The lines go through {charted:,} of {len(ranked):,} iterations."] if charted < len(ranked) else []
    remarks = []
    if charted < mixer_bulk["total"]:
        remarks.append(f"Charts of single episodes use a sample of {charted:,}, as do numbers that follow them.")
    if cut_short and scored.scene.episode is None:
        remarks.append(f"Left out, because the recording cut them short: {cut_short:,} of {picked.sum():,}.")
    if unpooled(scored.run).picked.sum() < scored.filtered.picked.sum() and scored.scene.episode is None:
        remarks.append(f"Only the {picked.sum():,} that both this reward and the baseline can score count here.")
    return remarks


def _figure(scored: ScoredScene) -> Payload:
    """What the scene's view needs besides the mixer's payload. Only a replay has any bulk."""
    spec, labelled = scored.scores.spec, scored.story.labelled
    match scored.scene.view:
        case "replay":
            return _replay(scored)
        case "parts":
            return _parts(scored), {}
        case "changes":
            found = changes(labelled(scored.baseline.spec), labelled(spec), scored.filtered)
            return {"changes": [vars(change) for change in found]}, {}
        case "compare":
            return comparing.figure(scored), {}
        case "findings":
            per_agent = unpooled(scored.run)
            audit = findings.of(per_agent, labelled(spec))
            return {"findings": audit.cards, "silenced": audit.reasons}, {}
    return {}, {}


def _parts(scored: ScoredScene) -> dict[str, Any]:
    scene, focus = scored.scene, scored.focus
    is_average = focus.sets is not None and focus.sets.sizes[focus.at] > 1
    heading = "Average reward by part" if is_average else "Reward by part"
    if scene.policy is not None or scene.episode is not None:
        heading = f"{focus.name}: {heading}"
    elif scored.run.lines:
        heading += ", at the end of training"
    return {
        "heading": heading,
        "subject": scored.row_of(focus),
        "before": [(name, float(paid)) for name, paid in focus.terms(scored.baseline).items()],
    }


def _replay(scored: ScoredScene) -> Payload:
    scene = scored.scene
    if scene.episode is None:
        raise RewardError("a replay needs an 'episode'.", code="bad-spec")
    position = scored.position(scene.episode, scene.agent)
    view = {key: [str(value)] for key, value in (("step", scene.step), ("heat", scene.heat)) if value is not None}
    request = ReplayRequest(scored.scores, scored.baseline, scored.original, position, view=view)
    replay_scene = replay.choose(scored.run, position)
    remarks = []
    if replay_scene.takes_beside and scene.beside_episode is not None:
        request = replace(request, beside=scored.position(scene.beside_episode, scene.beside_agent))
    if replay_scene.takes_signals:
        request = replace(request, signals=_signals(scored), arrays=scene.arrays, path=_path(scored))
    if replay_scene.takes_window:
        shown = [at for at in (position, request.beside) if at is not None]
        longest = max(shown, key=lambda at: scored.run.layout.lengths[at])
        steps = scored.run.episode(longest, ["step"])[0].to_numpy()
        size = signals.steps_that_fit(scored.run, request.signals, CLIP_STEPS)
        window = _clip_around(steps, scene.step, size)
        request = replace(request, window=window)
        if len(steps) > size:
            remarks.append(f"The replay shows {len(steps[window]):,} of this episode's {len(steps):,} steps.")
    component, data, bulk = replay.build(request)
    if replay_scene.plays_steps and data["start"] is None:  # at the end, where the totals are those of the caption
        data["start"] = float(max(track["steps"][-1] for track in bulk["tracks"] if len(track["steps"])))
    return data | {"player": component, "remarks": remarks}, bulk


def _clip_around(steps: Ints, step: int | None, size: int) -> slice:
    """Of an episode cut into clips, the one that holds `step`, or else the first. `steps` are its steps' numbers."""
    row = 0 if step is None else min(int(np.searchsorted(steps, step)), len(steps) - 1)
    start = row - row % size
    return slice(start, start + size)


def _signals(scored: ScoredScene) -> list[str]:
    """Those that the scene names, or else the default ones, of which no two have the same title."""
    run = scored.run
    for name in scored.scene.signals:
        _shape(run, name)
    if scored.scene.signals:
        return scored.scene.signals
    return list({signals.title(run, name): name for name in signals.default_signals(scored.scores)}.values())


def _path(scored: ScoredScene) -> tuple[str, str] | None:
    """The two signals that the scene draws against each other, if any."""
    run = scored.run
    match scored.scene.path:
        case None:
            return signals.default_path(run)
        case []:
            return None
        case [across, up]:
            for name in (across, up):
                if sizes := _shape(run, name):
                    first = f"{name}{[0] * len(sizes)}"
                    cause = f"a path needs numbers, and {quoted(name)} is an array. Name an element: {quoted(first)}."
                    raise RewardError(cause, code="bad-spec")
            return across, up
    raise RewardError("a 'path' names two signals, or none to have no path.", code="bad-spec")


def _shape(run: Run, name: str) -> tuple[int, ...]:
    """The shape of a signal that a scene names. Raises if the run lacks it."""
    sizes = signals.shape(run, name)
    if sizes is None:
        hint = suggest(name, signals.offered(run))
        raise RewardError(f"this run has no signal {quoted(name)}.{hint}", code="unknown-name")
    return sizes
