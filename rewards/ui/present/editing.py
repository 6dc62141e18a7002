"""Reorder, caption and remove scenes. Editing a shipped or drafted story makes a copy that is the user's own."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from rewards.analysis.names import knob_labels
from rewards.core.errors import RewardError
from rewards.core.models.reward_models import ModelNotRun
from rewards.core.run.run import Run
from rewards.reports.story import catalog, changed_code, drafting, filters, slides, updating
from rewards.reports.story.model import MAX_CAPTION, MAX_FILTER, MAX_SLIDERS, MAX_TITLE, Scene, Story, View
from rewards.ui import acting
from rewards.ui.present.presenting import Showing
from rewards.views.text import markdown, sentence

VIEWS: dict[View, str] = {
    "ranking": "Who is paid most",
    "parts": "The reward's parts",
    "goal": "Reward against the outcome",
    "replay": "A replay",
    "changes": "Changes from the baseline",
    "ceiling": "The ceiling",
    "groups": "Groups",
    "findings": "The audit's findings",
    "compare": "Rewards compared",
}
_REFUSED = "refused_scene_filter"  # in the session: what was typed and its fault, by story, scene and filter
FIELDS = """
A field in braces is filled in from the scores, and follows the sliders.

| write | to get |
|---|---|
| `{winner}`, `{loser}` | the behaviour paid most, and least |
| `{baseline winner}` | the behaviour that the baseline pays most |
| `{return}`, `{outcome}`, `{baseline}` | the scene's mean return, outcome, and return at the baseline |
| `{paid less}`, `{paid more}` | how many episodes lost pay against the baseline, and gained |
| `{term NAME}`, `{bucket NAME}` | what one part paid |
| `{top gain}`, `{top cost}` | the term that paid most, and cost most |
| `{rank of X}`, `{return of X}`, … | the same for a policy, `winner`, `loser`, `best`, `worst` or `episode 12` |
| `{knob NAME}`, `{alignment}`, `{ceiling}` | a slider's value; the alignment; the highest possible reward |
"""


def show(showing: Showing) -> None:
    """Show the form for the story's title, its list of scenes and the current scene."""
    scene, title, origin = showing.scene, showing.story.title, showing.origin
    acting.field(st.text_input, "Story title", title, _retitle, showing, about=origin, max_chars=MAX_TITLE)
    _scene_list(showing)
    field = partial(acting.field, about=(origin, scene.id))
    field(st.text_input, "Scene title", scene.title, _set_field, showing, "title", max_chars=MAX_TITLE)
    style: dict[str, Any] = {"height": 150, "help": FIELDS, "max_chars": MAX_CAPTION}
    field(st.text_area, "Caption", scene.caption, _set_field, showing, "caption", **style)
    with st.container():  # always there, so that the fields below keep their places
        for fault in showing.field_faults:
            st.error(markdown(f"Saved, but a field can't be filled in. {fault}"))
    views, knobs = _choices(showing)
    field(st.selectbox, "View", scene.view, _switch_view, showing, options=views, format_func=VIEWS.get)
    style = {"options": list(knobs), "format_func": knobs.get, "max_selections": MAX_SLIDERS, "select_all": False}
    field(st.multiselect, "Sliders", list(dict.fromkeys(scene.sliders)), _set_field, showing, "sliders", **style)
    style = {"placeholder": "None of its own", "max_chars": MAX_FILTER}
    typed, fault = st.session_state.get(_REFUSED, {}).get((origin, scene.id, scene.where), (scene.where, ""))
    field(st.text_input, "Scene filter", typed, _set_filter, showing, **style)
    if fault:
        st.error(sentence(fault))
    _history(showing)
    if catalog.view(showing.desk).get("slider"):
        acting.button("Start the scene with the sliders as they are now", _keep_sliders, showing, about=scene.id)
    if updating.is_behind(scene, showing.desk.run, showing.desk.spec):
        tip = "It stays labelled as an earlier version, and updates pass it over"
        acting.button("Keep this scene as a “before”", _keep_as_before, showing, about=scene.id, help=tip)
    elif changed_code.can_update(scene):
        tip = "In this scene, and in the others that were made with the same version of your functions"
        acting.button("Use the code as it stands", _update_code, showing, about=scene.id, help=tip)


def _history(showing: Showing) -> None:
    desk = showing.desk

    def is_empty(side: str) -> bool:
        return not getattr(catalog.saved(desk).history(catalog.chosen(desk)), side)

    with st.container(horizontal=True):
        for label, side in ("Undo", "past"), ("Redo", "future"):
            style: dict[str, Any] = {"key": f"story_{side}", "type": "tertiary", "icon": f":material/{label.lower()}:"}
            acting.button(label, catalog.restore, desk, side, repeats=True, disabled=partial(is_empty, side), **style)


def _choices(showing: Showing) -> tuple[list[View], dict[str, str]]:
    """The views that the current scene could have, and the label of each knob that could be one of its sliders."""
    scene = showing.scene
    views = [scene.view]
    knobs = {name: name for name in scene.sliders}
    with suppress(RewardError):  # the scene itself says what is wrong
        scored = drafting.score_scene(showing.desk.run, scene.model_copy(update={"sliders": []}))
        views = [view for view in VIEWS if view == scene.view or not slides.lacks(scored, view)]
        labels = knob_labels(scored.scores.spec)
        uses = Counter(labels.values())
        knobs |= {name: label if uses[label] == 1 else f"{label} ({name})" for name, label in labels.items()}
    return views, knobs


def _scene_list(showing: Showing) -> None:
    with st.container(gap=None, key="scene_list"):
        for index, scene in enumerate(showing.story.scenes):
            key = f"scene_row_{index}"
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False, key=key):
                _scene_row(showing, index, scene)


def _scene_row(showing: Showing, index: int, scene: Scene) -> None:
    text = markdown(f"{index + 1}. {scene.title or VIEWS[scene.view]}")
    button = partial(acting.button, about=scene.id, type="tertiary")
    label = f":violet[**{text}**]" if index == showing.index else text
    button(label, catalog.turn_to, showing.desk, scene.id, key=f"scene_{index}", width="stretch")
    last = len(showing.story.scenes) - 1
    for name, icon, tip, action, possible in (
        ("up", "arrow_upward", "Move up", partial(_move, showing, scene.id, -1), index > 0),
        ("down", "arrow_downward", "Move down", partial(_move, showing, scene.id, 1), index < last),
        ("remove", "close", "Remove", partial(_remove, showing, scene.id), last > 0),
    ):
        button("", action, key=f"scene_{name}_{index}", icon=f":material/{icon}:", help=tip, disabled=not possible)


def _retitle(showing: Showing, title: str) -> None:
    catalog.edit(showing.desk, showing.ref, lambda story: story.checked({**dict(story), "title": title}))


def _move(showing: Showing, scene_id: str, by: int) -> None:
    def moved(story: Story) -> Story:
        index, scenes = _index(story, scene_id), list(story.scenes)
        scenes.insert(max(index + by, 0), scenes.pop(index))
        return story.with_scenes(scenes)

    catalog.edit(showing.desk, showing.ref, moved)
    catalog.turn_to(showing.desk, scene_id)


def _remove(showing: Showing, scene_id: str) -> None:
    def without(story: Story) -> Story:
        return story.with_scenes([scene for scene in story.scenes if scene.id != scene_id])

    catalog.edit(showing.desk, showing.ref, without)
    showing.desk.tell("The scene was removed. Undo brings it back.")


def _index(story: Story, scene_id: str) -> int:
    index = story.index_of(scene_id)
    if index is None:
        raise RewardError("that scene has been removed from the story. Undo brings it back.", code="not-found")
    return index


def _change(showing: Showing, fields_for: Callable[[Scene], dict[str, Any]]) -> None:
    """Set fields of the scene that the form was drawn for. Words are always kept; other changes must be showable."""

    def changed(story: Story) -> Story:
        index = _index(story, showing.scene.id)
        scenes: list[Any] = list(story.scenes)
        fields = fields_for(scenes[index])
        scenes[index] = {**dict(scenes[index]), **fields}
        desk, edited = showing.desk, story.with_scenes(scenes)
        scenes[index] = updating.with_baseline(edited.scenes[index], edited, desk.run, desk.setting.baseline.spec)
        result = story.with_scenes(scenes)
        if not fields.keys() <= {"title", "caption"}:
            slides.payload(desk.run, result, index, faults=[])
        return result

    catalog.edit(showing.desk, showing.ref, changed)


def _set_field(showing: Showing, name: str, value: object) -> None:
    _change(showing, lambda _: {name: value})


def _set_filter(showing: Showing, where: str) -> None:
    """A faulty filter stays in its box, with its error below."""
    run, scene = showing.desk.run, showing.scene
    st.session_state.pop(_REFUSED, None)
    try:
        if where.strip():
            filters.matching(where.strip(), run, scene.reward.on(run))
    except ModelNotRun:
        raise
    except RewardError as error:
        st.session_state[_REFUSED] = {(showing.origin, scene.id, scene.where): (where, str(error))}
        return
    _change(showing, lambda scene: _reworded(showing.desk.run, scene, {"where": where.strip()}))


def _switch_view(showing: Showing, view: View) -> None:
    _change(showing, lambda scene: _fields_for_view(showing.desk.run, scene, view))


def _fields_for_view(run: Run, scene: Scene, view: View) -> dict[str, Any]:
    """What changes when a scene gets another view."""
    fields: dict[str, Any] = {"view": view}
    if view not in ("replay", "parts"):
        fields |= {"episode": None, "agent": None, "policy": None}
    elif view == "replay" and (scene.episode is None or scene.per is not None):
        scored = drafting.score_scene(run, Scene(view=view, reward=scene.reward, where=scene.where))
        episode, agent = run.ids[scored.subject("best").at]
        fields |= {"episode": episode, "agent": agent, "policy": None, "per": None}
    return _reworded(run, scene, fields)


def _reworded(run: Run, scene: Scene, fields: dict[str, Any]) -> dict[str, Any]:
    """`fields`, and new words to go with them in place of those that the user has not touched."""
    wordless = scene.model_copy(update={"title": "", "caption": ""})
    new_draft = drafting.worded(run, wordless.model_copy(update=fields))
    try:
        old_draft = drafting.worded(run, wordless)
    except RewardError:  # the change mends a scene that could not be shown
        return fields
    untouched = [key for key in ("title", "caption") if getattr(scene, key) == getattr(old_draft, key)]
    return fields | {key: getattr(new_draft, key) for key in untouched}


def _keep_as_before(showing: Showing) -> None:
    _change(showing, lambda scene: dict(updating.kept(scene)))


def _update_code(showing: Showing) -> None:
    catalog.edit(showing.desk, showing.ref, lambda story: changed_code.updated(story, showing.scene))


def _keep_sliders(showing: Showing) -> None:
    """The scene is then deliberately of another reward than the desk's, so it has no role."""

    def fields(scene: Scene) -> dict[str, Any]:
        return {"reward": scene.reward.model_copy(update={"set": scene.reward.set | showing.moved, "role": None})}

    _change(showing, fields)
    catalog.view(showing.desk)["slider"] = []
