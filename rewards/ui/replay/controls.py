"""The row of controls above a replay. Their values live in the page's view, and so in the URL."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import streamlit as st

from rewards.analysis.comparing.unscored import are_probes_ungraded, on_common_ground
from rewards.analysis.group_health import spreads
from rewards.core.scoring.scoring import Scores
from rewards.ui import acting, pickers
from rewards.ui.replay import drawing
from rewards.views import lineup, player, replay, signals
from rewards.views.data import last_value
from rewards.views.scenes import ReplayRequest
from rewards.workspace.desk import Desk


def choose(desk: Desk, scores: Scores, baseline: Scores) -> ReplayRequest:
    """Offer the episodes, then the choices that the chosen one's scene takes. The scores must be per agent."""
    run = desk.run
    with st.container(horizontal=True, vertical_alignment="center"):
        if lineup.applies(run) and run.groups is not None:
            episode = _group(desk, scores)
        else:
            episode = pickers.episode(desk, _graded(scores), step_buttons=True)
        scene = replay.choose(run, episode)
        beside = _beside(desk, scores) if scene.takes_beside else None
        if scene.plays_steps and (push := lineup.push_sentence(scores, baseline, episode)):
            with st.container(key="replay_push", width="content"):
                st.markdown(push, width="content", help="Its advantage within its group")
        request = ReplayRequest(scores, baseline, desk.original, episode, beside, view=desk.view)
        if scene.takes_signals:
            with st.popover("Signals and path", icon=":material/show_chart:", key="drawing"), st.container(width=440):
                request = drawing.choose(desk, request)
        if scene.takes_window:
            request = replace(request, window=_window(desk, request))
    return request


def _graded(scores: Scores) -> Scores:
    """Without the probes that the reward never graded, whose return of 0 would pass for pay."""
    return on_common_ground({"": scores})[0][""] if are_probes_ungraded(scores) else scores


def _group(desk: Desk, scores: Scores) -> int:
    """The position of an episode whose group to show. The URL names the episode, so that a link to one works."""
    run, grouped = scores.run, scores.grouped
    assert grouped is not None and run.groups is not None
    group_of, _ = run.groups  # a probe is shown with its prompt's group, though it has no advantage there

    def best_of(group: int) -> int:
        return int(np.where((grouped.group_of == group) & run.picked, scores.returns, -np.inf).argmax())

    def turn_to(group: int) -> None:
        desk.view.update(pickers.episode_params(run, best_of(group)))

    episode_id, agent = pickers.wanted_episode(desk)
    position = run.position(episode_id, agent)
    if position is None and episode_id is not None:
        pickers.report_absent(run, episode_id)
    table = spreads(scores, grouped)
    states, offered = table["state"].tolist(), np.flatnonzero(table["picked"])
    if position is None or not (run.picked[position] or group_of[position] in offered):
        position = best_of(int(offered[0]) if len(offered) else -1)
    current = int(group_of[position]) if group_of[position] in offered else -1
    reach, place = pickers.MAX_OPTIONS // 2, int(np.searchsorted(offered, current))
    nearby = offered[max(0, place - reach) : place + reach].tolist()
    names = {group: " · ".join(filter(None, [f"Group {grouped.names[group]}", states[group]])) for group in nearby}
    acting.field(
        st.selectbox,
        "Group",
        current if current >= 0 else None,
        turn_to,
        key="replay_group",
        options=names,
        format_func=names.__getitem__,
        label_visibility="collapsed",
        width=440,
        placeholder="In no group",
    )

    def place_after(places: int) -> int:
        """Among the offered groups. It counts from the one that is shown by then, so quick presses add up."""
        shown = run.position(*pickers.wanted_episode(desk))
        group = int(group_of[shown]) if shown is not None and group_of[shown] in offered else current
        return (int(np.searchsorted(offered, group)) if group >= 0 else -1) + places

    def step_button(text: str, places: int) -> None:
        def is_at_end() -> bool:
            return not 0 <= place_after(places) < len(offered)

        acting.button(text, lambda: turn_to(int(offered[place_after(places)])), repeats=True, disabled=is_at_end)

    step_button("Previous", -1)
    step_button("Next", 1)
    return position


def _beside(desk: Desk, scores: Scores) -> int | None:
    """The position of a second episode to play next to the first, if the user wants one."""
    is_on = bool(desk.view.get("beside_episode"))
    in_other_episode = np.asarray(scores.run.index.get_level_values("episode") != desk.view["episode"][-1])

    def switch(on: bool) -> None:
        if not on:
            desk.view.update(beside_episode=[], beside_agent=[])
        else:
            best_other = int(np.where(in_other_episode, scores.returns, -np.inf).argmax())
            desk.view.update(pickers.episode_params(scores.run, best_other, "beside_"))

    acting.field(
        st.toggle, "Side by side", is_on, switch, key="replay_beside", disabled=not in_other_episode.any() and not is_on
    )
    return pickers.episode(desk, scores, prefix="beside_") if is_on else None


def _window(desk: Desk, request: ReplayRequest) -> slice:
    """Which part of a very long episode to play. It is the one with the URL's step, unless the URL names a part."""
    run = request.run
    shown = [position for position in (request.episode, request.beside) if position is not None]
    longest = max(shown, key=lambda position: run.layout.lengths[position])
    size = signals.steps_that_fit(run, request.signals, player.WINDOW_STEPS)
    windows = player.windows(int(run.layout.lengths[longest]), size)
    if len(windows) == 1:
        return windows[0]
    with_step = None
    with suppress(ValueError):
        row = np.searchsorted(run.episode(longest, ["step"])[0].to_numpy(), float(last_value(desk.view, "step") or ""))
        with_step = str(row // size + 1)
    options = {str(number): player.window_label(part) for number, part in enumerate(windows, 1)}
    chosen = pickers.one(desk, "part", "Part", options, with_step, label_visibility="collapsed", width=220)
    return windows[int(chosen) - 1]
