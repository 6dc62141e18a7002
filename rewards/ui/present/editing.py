"""Reorder, caption and remove scenes. Editing a shipped or drafted story makes a copy that is the user's own."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import streamlit as st

from rewards.analysis.names import knob_labels
from rewards.core.errors import RewardError
from rewards.reports.story import catalog, drafting, slides
from rewards.reports.story.model import MAX_SLIDERS, Scene, View
from rewards.ui import session
from rewards.ui.present.presenting import Showing
from rewards.views.text import markdown

VIEWS: dict[View, str] = {
    "ranking": "Who is paid most",
    "parts": "The reward's parts",
    "goal": "Reward against the goal",
    "replay": "A replay",
    "changes": "Changes from the baseline",
    "ceiling": "The ceiling",
    "groups": "Groups",
    "findings": "The audit's findings",
    "compare": "Rewards compared",
}
FIELDS = """
A field in braces is filled in from the scores, and follows the sliders.

| write | to get |
|---|---|
| `{winner}`, `{loser}` | the behaviour paid most, and least |
| `{return}`, `{outcome}`, `{baseline}` | the scene's mean return, outcome, and return at the baseline |
| `{term NAME}`, `{bucket NAME}` | what one part paid |
| `{top gain}`, `{top cost}` | the term that paid most, and cost most |
| `{rank of X}`, `{return of X}`, … | the same for a policy, `winner`, `loser`, `best`, `worst` or `episode 12` |
| `{knob NAME}`, `{alignment}`, `{ceiling}` | a knob's value; agreement with the goal; the highest possible reward |
"""


def show(showing: Showing) -> None:
    """Show the form for the story's title, its list of scenes and the current scene."""
    scene = showing.scene
    _field(showing, st.text_input, "Story title", showing.story.title, lambda title: _retitle(showing, title))
    _scene_list(showing)
    _field(showing, st.text_input, "Scene title", scene.title, lambda title: _change(showing, title=title))
    _field(
        showing,
        st.text_area,
        "Caption",
        scene.caption,
        lambda caption: _change(showing, caption=caption),
        height=150,
        help=FIELDS,
    )
    views, knobs = _choices(showing)
    _field(
        showing,
        st.selectbox,
        "View",
        scene.view,
        lambda view: _switch_view(showing, view),
        options=views,
        format_func=VIEWS.get,
    )
    _field(
        showing,
        st.multiselect,
        "Sliders",
        scene.sliders,
        lambda sliders: _change(showing, sliders=sliders),
        options=list(knobs),
        format_func=knobs.get,
        max_selections=MAX_SLIDERS,
        select_all=False,
    )
    st.button(
        "Undo",
        type="tertiary",
        icon=":material/undo:",
        disabled=not catalog.can_undo(showing.desk),
        on_click=catalog.undo,
        args=(showing.desk, showing.index),
    )
    if catalog.view(showing.desk).get("slider"):
        st.button(
            "Start the scene with the sliders as they are now", on_click=session.attempt, args=(_keep_sliders, showing)
        )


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


def _field(
    showing: Showing,
    widget: Callable[..., object],
    label: str,
    value: object,
    accept: Callable[[Any], None],
    **style: Any,
) -> None:
    """Show `value` in a widget, and pass each edit of it to `accept`.

    A refused edit leaves the story as it was, and the user's text in the widget to be mended.
    """
    key = f"story_{label}"
    last_filled = st.session_state.setdefault("story_fields", {})
    if key not in st.session_state or last_filled.get(key) != (showing.index, value):
        st.session_state[key] = value
        last_filled[key] = showing.index, value
    widget(label, key=key, on_change=lambda: session.attempt(accept, st.session_state[key]), **style)


def _scene_list(showing: Showing) -> None:
    with st.container(gap=None, key="scene_list"):
        for index, scene in enumerate(showing.story.scenes):
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
                _scene_row(showing, index, scene)


def _scene_row(showing: Showing, index: int, scene: Scene) -> None:
    text = markdown(f"{index + 1}. {scene.title or VIEWS[scene.view]}")
    st.button(
        f":primary[**{text}**]" if index == showing.index else text,
        key=f"scene_{index}",
        type="tertiary",
        width="stretch",
        on_click=catalog.choose,
        args=(showing.desk, showing.ref, index),
    )
    last = len(showing.story.scenes) - 1
    for name, icon, tip, destination, possible in (
        ("up", "arrow_upward", "Move up", index - 1, index > 0),
        ("down", "arrow_downward", "Move down", index + 1, index < last),
        ("remove", "close", "Remove", None, last > 0),
    ):
        st.button(
            "",
            icon=f":material/{icon}:",
            help=tip,
            key=f"scene_{name}_{index}",
            type="tertiary",
            disabled=not possible,
            on_click=session.attempt,
            args=(_move, showing, index, destination),
        )


def _save(showing: Showing, scenes: list[Scene], index: int) -> None:
    catalog.keep(showing.desk, showing.story.with_scenes(scenes), index, showing.ref)


def _retitle(showing: Showing, title: str) -> None:
    latest = Showing.on(showing.desk)
    catalog.keep(latest.desk, latest.story.checked({**dict(latest.story), "title": title}), latest.index, latest.ref)


def _move(showing: Showing, index: int, destination: int | None) -> None:
    """Move the scene at `index`. With no destination, remove it."""
    latest = Showing.on(showing.desk)  # a text field may have been committed by the same click
    scenes = list(latest.story.scenes)
    scene = scenes.pop(index)
    if destination is None:
        _save(latest, scenes, min(index, len(scenes) - 1))
    else:
        scenes.insert(destination, scene)
        _save(latest, scenes, destination)


def _change(showing: Showing, **fields: Any) -> None:
    """Set fields of the current scene."""
    latest = Showing.on(showing.desk)
    scenes: list[Any] = list(latest.story.scenes)
    scenes[showing.index] = {**dict(scenes[showing.index]), **fields}
    slides.payload(latest.desk.run, latest.story.with_scenes(scenes), showing.index)  # refuses what can't be shown
    _save(latest, scenes, showing.index)


def _switch_view(showing: Showing, view: View) -> None:
    """Give the current scene another view. Words that the user has not touched are written again for it."""
    run = showing.desk.run
    scene = showing.scene
    fields: dict[str, Any] = {"view": view}
    if view not in ("replay", "parts"):
        fields |= {"episode": None, "agent": None, "policy": None}
    elif view == "replay" and (scene.episode is None or scene.per is not None):
        scored = drafting.score_scene(run, Scene(view=view, reward=scene.reward))
        episode, agent = run.ids[scored.subject("best").at]
        fields |= {"episode": episode, "agent": agent, "policy": None, "per": None}
    wordless = scene.model_copy(update={"title": "", "caption": ""})
    old_draft = drafting.worded(run, wordless)
    new_draft = drafting.worded(run, wordless.model_copy(update=fields))
    for key in ("title", "caption"):
        if getattr(scene, key) == getattr(old_draft, key):
            fields[key] = getattr(new_draft, key)
    _change(showing, **fields)


def _keep_sliders(showing: Showing) -> None:
    reward = showing.scene.reward
    _change(showing, reward=reward.model_copy(update={"set": reward.set | showing.moved}))
