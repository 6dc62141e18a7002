"""Turn what any page shows into a scene of the user's story."""

from contextlib import suppress
from typing import Any

import streamlit as st

from rewards.core.run.pooling import pooled, units
from rewards.reports.story import catalog as shelf
from rewards.reports.story import drafting
from rewards.reports.story.model import Scene, Story, View
from rewards.ui import session
from rewards.workspace.desk import Desk

_VIEWS: dict[str, View] = {
    "breakdown": "parts",
    "replay": "replay",
    "audit": "findings",
    "fit": "goal",
    "runs": "parts",
}


def button(desk: Desk) -> None:
    if desk.work.setting and desk.page != "present":
        st.button(
            "Add to story",
            icon=":material/add_to_queue:",
            type="tertiary",
            key="capture",
            on_click=session.attempt,
            args=(add, desk),
        )
    if count := st.session_state.pop("captured", None):
        st.toast(f"Added as scene {count}. Caption and reorder scenes on Present.")


def add(desk: Desk) -> None:
    scene, ref = scene_on(desk), shelf.latest_own(desk)
    earlier = shelf.story_at(desk, ref) if ref else None
    story = (
        earlier.with_scenes([*earlier.scenes, scene])
        if earlier
        else Story(title=drafting.title_for(desk.run), scenes=[scene])
    )
    shelf.keep(desk, story, len(story.scenes) - 1, ref)
    st.session_state["captured"] = len(story.scenes)


def scene_on(desk: Desk) -> Scene:
    asked = {key: values[-1] for key, values in desk.view.items() if values}
    view = _VIEWS.get(desk.page, "ranking")
    shown: dict[str, Any] = {}
    if view == "replay" and not desk.run.has_steps:
        view = "ranking"
    if view == "replay":
        shown = {key: asked.get(key) for key in ("episode", "agent", "beside_episode", "beside_agent", "heat")}
        if shown["episode"] is None:  # the first group, which the page shows unasked
            shown["episode"], shown["agent"] = desk.run.ids[0]
        shown["signals"] = [it for it in desk.view.get("signal", []) if it in desk.run.signals][:6]
        with suppress(KeyError, ValueError, OverflowError):
            shown["step"] = int(float(asked["step"]))
    else:
        shown["per"] = desk.per if desk.per in units(desk.run)[1:] else None
        if asked.get("by") in [*pooled(desk.run, desk.per).groupings, "episode"]:
            shown["by"] = asked["by"]
    if view == "parts" and asked.get("of") == "episode":
        shown |= {key: asked.get(key) for key in ("episode", "agent")}
    if view == "parts" and asked.get("of") == "policy" and "policy" in desk.run.labels:
        shown["policy"] = st.session_state.get("breakdown_policy") or asked.get("policy")
    return drafting.scene_of(desk.run, view, desk.spec, desk.setting.baseline.spec, **shown)
