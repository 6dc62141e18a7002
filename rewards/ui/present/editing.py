"""Reorder, caption and remove scenes. Editing a shipped or drafted story makes a copy that is the user's own."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import streamlit as st

from rewards.analysis.names import knob_labels
from rewards.core.errors import RewardError
from rewards.reports.story import catalog as shelf
from rewards.reports.story import drafting, slides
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
    story, scene = showing.story, showing.story.scenes[showing.index]
    _bound(showing, st.text_input, "Story title", story.title, lambda it: _retitle(showing, it))
    _scene_list(showing)
    _bound(showing, st.text_input, "Scene title", scene.title, lambda it: _change(showing, title=it))
    _bound(
        showing,
        st.text_area,
        "Caption",
        scene.caption,
        lambda it: _change(showing, caption=it),
        height=150,
        help=FIELDS,
    )
    views, knobs = [scene.view], {name: name for name in scene.sliders}
    with suppress(RewardError):  # the scene itself says what is wrong
        scored = drafting.score_scene(showing.desk.run, scene.model_copy(update={"sliders": []}))
        views = [it for it in VIEWS if it == scene.view or not slides.lacks(scored, it)]
        labels = knob_labels(scored.scores.spec)
        shared = Counter(labels.values())
        knobs |= {name: label if shared[label] == 1 else f"{label} ({name})" for name, label in labels.items()}
    _bound(
        showing, st.selectbox, "View", scene.view, lambda it: _switch(showing, it), options=views, format_func=VIEWS.get
    )
    _bound(
        showing,
        st.multiselect,
        "Sliders",
        scene.sliders,
        lambda it: _change(showing, sliders=it),
        options=list(knobs),
        format_func=knobs.get,
        max_selections=MAX_SLIDERS,
        select_all=False,
    )
    undoable = shelf.can_undo(showing.desk)
    st.button(
        "Undo",
        type="tertiary",
        icon=":material/undo:",
        disabled=not undoable,
        on_click=shelf.undo,
        args=(showing.desk, showing.index),
    )
    if shelf.view(showing.desk).get("slider"):
        st.button("Start the scene with the sliders as they are now", on_click=session.attempt, args=(_settle, showing))


def _bound(
    showing: Showing,
    widget: Callable[..., object],
    label: str,
    value: object,
    accept: Callable[[Any], None],
    **style: Any,
) -> None:
    """A refused edit leaves the story as it was, and the user's text in the widget to be mended."""
    key, shown = f"story_{label}", st.session_state.setdefault("story_fields", {})
    if key not in st.session_state or shown.get(key) != (showing.index, value):
        st.session_state[key], shown[key] = value, (showing.index, value)
    widget(label, key=key, on_change=lambda: session.attempt(accept, st.session_state[key]), **style)


def _scene_list(showing: Showing) -> None:
    scenes, last = showing.story.scenes, len(showing.story.scenes) - 1
    with st.container(gap=None, key="scene_list"):
        for at, scene in enumerate(scenes):
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
                text = markdown(f"{at + 1}. {scene.title or VIEWS[scene.view]}")
                st.button(
                    f":primary[**{text}**]" if at == showing.index else text,
                    key=f"scene_{at}",
                    type="tertiary",
                    width="stretch",
                    on_click=shelf.choose,
                    args=(showing.desk, showing.ref, at),
                )
                for name, icon, tip, to, possible in (
                    ("up", "arrow_upward", "Move up", at - 1, at > 0),
                    ("down", "arrow_downward", "Move down", at + 1, at < last),
                    ("remove", "close", "Remove", None, last > 0),
                ):
                    st.button(
                        "",
                        icon=f":material/{icon}:",
                        help=tip,
                        key=f"scene_{name}_{at}",
                        type="tertiary",
                        disabled=not possible,
                        on_click=session.attempt,
                        args=(_move, showing, at, to),
                    )


def _save(showing: Showing, scenes: list[Scene], index: int) -> None:
    shelf.keep(showing.desk, showing.story.with_scenes(scenes), index, showing.ref)


def _retitle(showing: Showing, title: str) -> None:
    now = Showing.on(showing.desk)
    shelf.keep(now.desk, now.story.checked({**dict(now.story), "title": title}), now.index, now.ref)


def _move(showing: Showing, at: int, to: int | None) -> None:
    now = Showing.on(showing.desk)  # a text field may have been committed by the same click
    scenes = list(now.story.scenes)
    scene = scenes.pop(at)
    if to is not None:
        scenes.insert(to, scene)
    _save(now, scenes, min(at, len(scenes) - 1) if to is None else to)


def _change(showing: Showing, **fields: Any) -> None:
    now = Showing.on(showing.desk)
    scenes: list[Any] = list(now.story.scenes)
    scenes[showing.index] = {**dict(scenes[showing.index]), **fields}
    slides.payload(now.desk.run, now.story.with_scenes(scenes), showing.index)
    _save(now, scenes, showing.index)


def _switch(showing: Showing, view: View) -> None:
    """Words that the user has not touched are written again for the new view."""
    run, scene = showing.desk.run, showing.story.scenes[showing.index]
    blank = scene.model_copy(update={"title": "", "caption": ""})
    fields: dict[str, Any] = {"view": view}
    if view not in ("replay", "parts"):
        fields |= {"episode": None, "agent": None, "policy": None}
    elif view == "replay" and (scene.episode is None or scene.per is not None):
        scored = drafting.score_scene(run, Scene(view=view, reward=scene.reward))
        episode, agent = run.ids[scored.subject("best").at]
        fields |= {"episode": episode, "agent": agent, "policy": None, "per": None}
    before, after = (drafting.worded(run, blank.model_copy(update=it)) for it in ({}, fields))
    fresh = {key: getattr(after, key) for key in ("title", "caption") if getattr(scene, key) == getattr(before, key)}
    _change(showing, **fields, **fresh)


def _settle(showing: Showing) -> None:
    reward = showing.story.scenes[showing.index].reward
    _change(showing, reward=reward.model_copy(update={"set": reward.set | showing.moved}))
