"""The row of controls above a replay. Their values live in the page's view, and so in the URL."""

from dataclasses import replace

import numpy as np
import streamlit as st

from rewards.analysis.group_health import spreads
from rewards.analysis.names import signal_label
from rewards.core.scoring.scoring import Scores
from rewards.ui import pickers
from rewards.views import lineup, player, replay
from rewards.views.scenes import ReplayRequest, default_signals
from rewards.workspace.desk import Desk

_MOST_SIGNALS = 6


def choose(desk: Desk, scores: Scores, baseline: Scores) -> ReplayRequest:
    """Offer the episodes, then the choices that the chosen one's scene takes. The scores must be per agent."""
    run = desk.run
    if lineup.applies(run) and run.groups is not None:
        episode = _group(desk, scores)
    else:
        episode = pickers.episode(desk, scores, step_buttons=True)
    scene = replay.choose(run, episode)
    request = ReplayRequest(scores, baseline, desk.original, episode, view=desk.view)
    if scene.takes_beside:
        request = replace(request, beside=_beside(desk, scores))
    if scene.takes_window:
        request = replace(request, window=_window(desk, player.windows(scores, episode)))
    if scene.takes_signals:
        request = replace(request, signals=_signals(desk, default_signals(scores)))
    if scene.plays_steps and (push := lineup.push_sentence(scores, baseline, episode)):
        st.markdown(push, width="content", help="Its advantage within its group")
    return request


def _group(desk: Desk, scores: Scores) -> int:
    """The position of an episode whose group to show. The URL names the episode, so that a link to one works."""
    run, grouped = scores.run, scores.grouped
    assert grouped is not None

    def best_of(group: int) -> int:
        return int(np.where(grouped.group_of == group, scores.returns, -np.inf).argmax())

    def turn_to(group: int) -> None:
        desk.view.update(pickers.episode_params(run, best_of(group)))

    episode_id, agent = pickers.wanted_episode(desk)
    position = run.position(episode_id, agent)
    if position is None:
        if episode_id is not None:
            pickers.report_absent(run, episode_id)
        position = best_of(0)
    current = int(grouped.group_of[position])
    states = spreads(scores, grouped)["state"].tolist()
    reach = pickers.MAX_OPTIONS // 2
    nearby = range(max(0, current - reach), min(len(states), current + reach))
    names = {group: " · ".join(filter(None, [f"Group {grouped.names[group]}", states[group]])) for group in nearby}
    key = pickers.bind(desk, "group", current if current >= 0 else None)
    st.selectbox(
        "Group",
        list(names),
        format_func=names.__getitem__,
        key=key,
        on_change=lambda: turn_to(st.session_state[key]),
        label_visibility="collapsed",
        width=440,
        placeholder="In no group",
    )
    for text, group in (("Previous", current - 1), ("Next", current + 1)):
        st.button(text, disabled=not 0 <= group < len(states), on_click=turn_to, args=(group,))
    return position


def _beside(desk: Desk, scores: Scores) -> int | None:
    """The position of a second episode to play next to the first, if the user wants one."""
    is_on = bool(desk.view.get("beside_episode"))
    in_other_episode = np.asarray(scores.run.index.get_level_values("episode") != desk.view["episode"][-1])

    def switch() -> None:
        if is_on:
            desk.view.update(beside_episode=[], beside_agent=[])
        else:
            episode_id, agent = scores.run.ids[np.where(in_other_episode, scores.returns, -np.inf).argmax()]
            desk.view.update(beside_episode=[episode_id], beside_agent=[str(agent)])

    key = pickers.bind(desk, "beside", is_on)
    st.toggle("Side by side", key=key, on_change=switch, disabled=not in_other_episode.any() and not is_on)
    return pickers.episode(desk, scores, prefix="beside_") if is_on else None


def _window(desk: Desk, windows: list[slice]) -> slice:
    """Which part of a very long episode to play."""
    if len(windows) == 1:
        return windows[0]
    options = {str(number): f"Steps {part.start + 1:,} to {part.stop:,}" for number, part in enumerate(windows, 1)}
    chosen = pickers.one(desk, "part", "Part", options, label_visibility="collapsed", width=240)
    return windows[int(chosen) - 1]


def _signals(desk: Desk, default: list[str]) -> list[str]:
    """Which signals to draw as lines."""
    options = pickers.unless_alike({name: signal_label(desk.spec, name) for name in desk.run.signals})
    chosen = pickers.many(
        desk, "signal", "Signals to draw", options, default, max_selections=_MOST_SIGNALS, label_visibility="collapsed"
    )
    return chosen[:_MOST_SIGNALS]  # a URL may name more
