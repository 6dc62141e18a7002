"""Turn what any page shows into a scene of the user's story."""

from contextlib import suppress
from typing import Any

import streamlit as st

from rewards.core.run.pooling import pooled, units
from rewards.reports.story import catalog, drafting
from rewards.reports.story.model import Scene, Story, View
from rewards.ui import session
from rewards.views import signals
from rewards.workspace.desk import Desk

_VIEW_OF_PAGE: dict[str, View] = {
    "breakdown": "parts",
    "replay": "replay",
    "audit": "findings",
    "fit": "goal",
    "runs": "parts",
}


def button(desk: Desk) -> None:
    """Show "Add to story" on every page but Present, and a toast after it was pressed."""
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
        if desk.work.setting and desk.baseline_has_earlier_code:
            st.toast("A story holds no code, so its baseline calls your file as it stands, not the earlier version.")


def add(desk: Desk) -> None:
    """Add what the page shows to the end of the user's latest story, or start a story with it."""
    scene = scene_on(desk)
    ref = catalog.latest_own(desk)
    if ref:
        earlier = catalog.story_at(desk, ref)
        story = earlier.with_scenes([*earlier.scenes, scene])
    else:
        story = Story(title=drafting.title_for(desk.run), scenes=[scene])
    catalog.keep(desk, story, len(story.scenes) - 1, ref)
    st.session_state["captured"] = len(story.scenes)


def scene_on(desk: Desk) -> Scene:
    """The scene nearest to what the desk's page shows, with a drafted title and caption."""
    picked = {key: values[-1] for key, values in desk.view.items() if values}
    view = _VIEW_OF_PAGE.get(desk.page, "ranking")
    if view == "replay" and not desk.run.has_steps:
        view = "ranking"
    fields = _replay_fields(desk, picked) if view == "replay" else _grouping_fields(desk, picked)
    if view == "parts" and picked.get("of") == "episode":
        fields |= {key: picked.get(key) for key in ("episode", "agent")}
    if view == "parts" and picked.get("of") == "policy" and "policy" in desk.run.labels:
        fields["policy"] = st.session_state.get("breakdown_policy") or picked.get("policy")
    return drafting.scene_of(desk.run, view, desk.spec, desk.setting.baseline.spec, **fields)


def _replay_fields(desk: Desk, picked: dict[str, str]) -> dict[str, Any]:
    keys = "episode", "agent", "beside_episode", "beside_agent", "heat"
    fields: dict[str, Any] = {key: picked.get(key) for key in keys}
    if fields["episode"] is None:  # the first group, which the page shows unasked
        fields["episode"], fields["agent"] = desk.run.ids[0]
    chosen = signals.chosen_in(desk.run, desk.view)
    fields |= {"signals": chosen.signals, "arrays": chosen.arrays, "path": chosen.path}
    with suppress(KeyError, ValueError, OverflowError):
        fields["step"] = int(float(picked["step"]))
    return fields


def _grouping_fields(desk: Desk, picked: dict[str, str]) -> dict[str, Any]:
    """How the page pools agents, and the label that it groups episodes by."""
    fields = {"per": desk.per if desk.per in units(desk.run)[1:] else None}
    if picked.get("by") in [*pooled(desk.run, desk.per).groupings, "episode"]:
        fields["by"] = picked["by"]
    return fields
