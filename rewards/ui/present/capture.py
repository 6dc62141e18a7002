"""Turn what a page shows into a scene of the user's story, or say that no scene can hold it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from rewards.core.errors import RewardError
from rewards.core.run.pooling import pooled
from rewards.core.run.run import Run
from rewards.core.scoring.match.in_use import match_under
from rewards.reports.story import captions, catalog, drafting, filters
from rewards.reports.story.model import Scene, View
from rewards.ui import acting
from rewards.views import lineup, signals
from rewards.workspace.desk import Desk

_VIEW_OF_PAGE: dict[str, View] = {"tune": "ranking", "breakdown": "parts", "replay": "replay", "audit": "findings"}
_NO_SCENE = "a scene can't hold what this page shows, so nothing was added to the story."
_DRAFT_STOPPED = "The draft is now your own, and has stopped following the reward. Present offers to update it."
_ADVICE = {
    "hunt": " Once a hunt has ended, open the run that it made, and add its replay from here.",
    "train": " Once a training has ended, add its episodes from Tune or Replay.",
}


def offer(make_scene: Callable[[], Scene]) -> None:
    """From a page: say how to make the scene for what it has just drawn. That may raise, to say why there is none."""
    st.session_state["scene_on_offer"] = make_scene


def button(desk: Desk) -> None:
    """Show "Add to story" on every page but Present."""
    make_scene = st.session_state.pop("scene_on_offer", None) or partial(scene_on, desk)
    if desk.work.setting and desk.page != "present":
        icon = ":material/add_to_queue:"
        acting.button("Add to story", add, desk, make_scene, key="capture", icon=icon, type="tertiary")


def add(desk: Desk, make_scene: Callable[[], Scene]) -> None:
    """Add a scene to the end of the story on Present, and say so."""
    try:
        scene = make_scene()
    except RewardError as reason:
        desk.tell(str(reason)[:1].upper() + str(reason)[1:])
        return
    run = desk.shown_run
    scene = filters.kept_in(scene, run)
    was_draft = catalog.taking_scenes(desk) == catalog.DRAFT
    story = catalog.add_scene(desk, scene)
    kept = ", with the filter" if scene.where else ""
    advice = _DRAFT_STOPPED if was_draft else "Caption and reorder scenes on Present."
    desk.tell(f"Added as scene {len(story.scenes)} of “{story.title}”{kept}. {advice}")
    if run.where and not scene.where and not filters.leaves_out_episode(run, scene):
        cause = "which would not find the same episodes under the scene's own reward"
        desk.tell(
            f"The scene can't keep the filter, {cause}. Once that is cleared, it shows the whole run.", stays=True
        )


def scene_on(desk: Desk) -> Scene:
    """The scene for a page that has made no `offer`, with a drafted title and caption. Raises if there is none."""
    if desk.page == "runs":
        return _summary_scene(desk)
    view = _VIEW_OF_PAGE.get(desk.page)
    if view is None or (view == "replay" and not desk.run.has_steps):
        raise RewardError(_NO_SCENE + _ADVICE.get(desk.page, ""), code="unsupported")
    picked = {key: values[-1] for key, values in desk.view.items() if values}
    fields = _replay_fields(desk, picked) if view == "replay" else _grouping_fields(desk, picked)
    if view == "parts" and picked.get("of") == "episode":
        fields |= {key: picked.get(key) for key in ("episode", "agent")}
    if view == "parts" and picked.get("of") == "policy" and "policy" in desk.run.labels:
        fields["policy"] = picked.get("policy")
    return drafting.scene_of(desk.shown_run, view, desk.spec, desk.setting.baseline.spec, **fields)


def _summary_scene(desk: Desk) -> Scene:
    """The Runs page's account of the open run: how its reward matches the log, and what each term pays on average."""
    from rewards.ui.runs import asking

    unopened = asking.unopened(desk)
    if unopened and unopened.question:  # which the page shows in its place
        raise RewardError(_NO_SCENE, code="unsupported")
    match = match_under(desk.scores(per_agent=True))
    caption = "The bars are what each term pays" + (" at the end of training." if desk.run.lines else " on average.")
    if match.level != "unchecked":
        caption += f"\n\nBefore any slider moves: {captions.literal(match.sentence[:800])}"
    title = captions.literal(desk.title[:90])
    return drafting.scene_of(desk.shown_run, "parts", desk.spec, desk.spec, title=title, caption=caption)


def _replay_fields(desk: Desk, picked: dict[str, str]) -> dict[str, Any]:
    keys = "episode", "agent", "beside_episode", "beside_agent", "heat"
    fields: dict[str, Any] = {key: picked.get(key) for key in keys}
    if not _is_on_replay(desk.shown_run, fields["episode"], fields["agent"]):
        fields["episode"], fields["agent"] = desk.run.ids[_in_first_group(desk.shown_run)]
    chosen = signals.chosen_in(desk.run, desk.view)
    fields |= {"signals": chosen.signals, "arrays": chosen.arrays, "path": chosen.path}
    with suppress(KeyError, ValueError, OverflowError):
        fields["step"] = int(float(picked["step"]))
    return fields


def _is_on_replay(run: Run, episode: str | None, agent: str | None) -> bool:
    """Whether Replay shows the episode that the URL names. It passes over a group in which the filter finds nothing."""
    if episode is None:
        return False
    position = run.position(episode, agent)
    if position is None or run.groups is None or not lineup.applies(run):
        return True
    return bool(run.picked[[position, *lineup.members_beside(run, position)]].any())


def _in_first_group(run: Run) -> int:
    """The position of an episode of the group that Replay shows unasked: the first in which the filter finds any."""
    matches = np.flatnonzero(run.picked)
    if run.groups is None:
        return int(matches[0])
    group_of = run.groups[0][matches]
    return int(matches[np.where(group_of < 0, np.inf, group_of).argmin()])


def _grouping_fields(desk: Desk, picked: dict[str, str]) -> dict[str, Any]:
    """How the page pools agents, and the label that it groups episodes by."""
    fields = {"per": desk.pooling}
    if picked.get("by") in [*pooled(desk.run, desk.per).groupings, "episode"]:
        fields["by"] = picked["by"]
    return fields
