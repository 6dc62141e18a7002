"""Widgets that choose what a page shows. Their values live in the page's view, and so in the URL."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import streamlit as st

from rewards.analysis.group_health import spreads
from rewards.analysis.names import amount, readable, signal_label
from rewards.analysis.ranking import standing
from rewards.core.formula.arrays import Flags, Ints
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.ui import session
from rewards.views.text import markdown
from rewards.workspace.desk import Desk

MAX_OPTIONS = 2000


def episode_name(run: Run, position: int) -> str:
    return episode_names(run, [position])[0]


def episode_names(run: Run, positions: Sequence[int] | Ints) -> list[str]:
    policies = run.episodes["policy"].array[positions].tolist() if "policy" in run.labels else [None] * len(positions)
    names = []
    for position, policy in zip(positions, policies, strict=True):
        episode, agent = run.ids[position]
        parts = [f"Episode {episode}", *([readable(agent)] if agent is not None else [])]
        if run.groups is not None and run.groups[0][position] >= 0:
            parts.append(f"group {run.groups[1][run.groups[0][position]]}")
        names.append(" · ".join([*parts, *([] if policy is None else [readable(policy)])]))
    return names


def distinct(names: Sequence[str]) -> dict[str, str]:
    """Each name in readable form, or all as they are if two would then look the same."""
    shown = {name: readable(name) for name in names}
    return shown if len(set(shown.values())) == len(shown) else {name: name for name in names}


def one(
    desk: Desk, param: str, label: str, options: Mapping[str, str], default: str | None = None, **style: Any
) -> str:
    """A selectbox over `options`, from value to text."""
    value = next((it for it in [*desk.view.get(param, []), default] if it in options), None) or next(iter(options))
    _show(desk, param, label, options, value, **style)
    return value


def many(
    desk: Desk, param: str, label: str, options: Mapping[str, str], default: Sequence[str] = (), **style: Any
) -> list[str]:
    values = [it for it in desk.view.get(param) or default if it in options]
    _show(desk, param, label, options, values, st.multiselect, **style)
    return values


def _show(
    desk: Desk,
    param: str,
    label: str,
    options: Mapping[str, str],
    value: object,
    widget: Callable[..., object] = st.selectbox,
    **style: Any,
) -> None:
    key = _bind(desk, param, value)
    widget(
        markdown(label),
        list(options),
        format_func=options.get,
        key=key,
        on_change=_store,
        args=(desk, param, key),
        **style,
    )


def _bind(desk: Desk, param: str, value: object) -> str:
    key = f"{desk.page}_{param}"
    st.session_state[key] = value
    return key


def _store(desk: Desk, param: str, key: str) -> None:
    value = st.session_state[key]
    desk.view[param] = value if isinstance(value, list) else [value]


def episode(
    desk: Desk,
    scores: Scores,
    among: Flags | None = None,
    *,
    prefix: str = "",
    start: int = 0,
    step_buttons: bool = False,
) -> int:
    """The position of an episode, chosen from a list that starts with the best paid."""
    run, view, returns = scores.run, desk.view, scores.returns.to_numpy()
    order, rank = standing(scores)
    order = order if among is None else order[among[order]]
    wanted = [next(reversed(view.get(prefix + name, [])), None) for name in ("episode", "agent")]
    position = run.position(*wanted)
    if position is None:  # no agent was named, or not one of this episode's: take its best paid
        own = order[(run.index.get_level_values("episode") == wanted[0])[order]] if wanted[0] else order[:0]
        position = int(own[0]) if len(own) else None
    if position is None and wanted[0] is not None:
        session.report(f"{run.name} has no episode '{wanted[0]}', so another is shown.")
    if position is None or (among is not None and not among[position]):
        position = int(order[start])

    def choose(chosen: int) -> None:
        episode_id, agent = run.ids[chosen]
        if not prefix and episode_id != run.ids[position][0]:
            view.update(step=[], part=[])
        view.update({prefix + "episode": [episode_id], prefix + "agent": [] if agent is None else [agent]})

    choose(position)  # so that it stays on screen when a slider changes the order
    shown = (
        order if len(order) <= MAX_OPTIONS else np.r_[order[: MAX_OPTIONS // 2], position, order[-MAX_OPTIONS // 2 :]]
    )
    named = zip(shown, episode_names(run, shown), strict=True)
    names = {int(it): f"#{rank[it]:,} · {name} · return {amount(returns[it])}" for it, name in named}
    key = _bind(desk, prefix + "episode", position)
    st.selectbox(
        {"a_": "A", "b_": "B", "beside_": "Second episode"}.get(prefix, "Episode"),
        list(names),
        format_func=names.__getitem__,
        key=key,
        on_change=lambda: choose(st.session_state[key]),
        label_visibility="collapsed",
        width="stretch" if prefix else 440,
    )
    if step_buttons:
        at = int(np.flatnonzero(order == position)[0])
        for text, icon, to in (
            ("Better paid", "arrow_upward", at - 1),
            ("Worse paid", "arrow_downward", at + 1),
        ):
            inside = 0 <= to < len(order)
            target = int(order[to]) if inside else position
            st.button(text, icon=f":material/{icon}:", disabled=not inside, on_click=choose, args=(target,))
    return position


def group(desk: Desk, scores: Scores) -> int:
    """The position of an episode whose group to show. The URL names the episode, so that a link to one works."""
    run, found = scores.run, scores.grouped
    assert found is not None
    wanted = [next(reversed(desk.view.get(name, [])), None) for name in ("episode", "agent")]
    position = run.position(*wanted)
    if position is None and wanted[0] is not None:
        session.report(f"{run.name} has no episode '{wanted[0]}', so another is shown.")

    def best_of(number: int) -> int:
        return int(np.where(found.group_of == number, scores.returns, -np.inf).argmax())

    def choose(number: int) -> None:
        episode_id, agent = run.ids[best_of(number)]
        desk.view.update(episode=[episode_id], agent=[] if agent is None else [agent])

    position = best_of(0) if position is None else position
    number, states = int(found.group_of[position]), spreads(scores, found)["state"].tolist()
    near = range(max(0, number - MAX_OPTIONS // 2), min(len(states), number + MAX_OPTIONS // 2))
    names = {it: " · ".join(filter(None, [f"Group {found.names[it]}", states[it]])) for it in near}
    key = _bind(desk, "group", number if number >= 0 else None)
    style: dict[str, Any] = {"label_visibility": "collapsed", "width": 440, "placeholder": "In no group"}
    st.selectbox(
        "Group",
        list(names),
        format_func=names.__getitem__,
        key=key,
        on_change=lambda: choose(st.session_state[key]),
        **style,
    )
    for text, to in (("Previous", number - 1), ("Next", number + 1)):
        st.button(text, disabled=not 0 <= to < len(states), on_click=choose, args=(to,))
    return position


def beside(desk: Desk, scores: Scores) -> list[int]:
    """The position of a second episode to play next to the first, if the user wants one."""
    on = bool(desk.view.get("beside_episode"))

    def switch() -> None:
        second, agent = scores.run.ids[np.where(others, scores.returns, -np.inf).argmax()]
        desk.view.update(beside_episode=[] if on else [second], beside_agent=[] if on else [str(agent)])

    others = np.asarray(scores.run.index.get_level_values("episode") != desk.view["episode"][-1])
    st.toggle("Side by side", key=_bind(desk, "beside", on), on_change=switch, disabled=not others.any() and not on)
    return [episode(desk, scores, prefix="beside_")] if on else []


def window(desk: Desk, windows: list[slice]) -> slice:
    """Which part of a very long episode to play."""
    if len(windows) == 1:
        return windows[0]
    options = {str(at + 1): f"Steps {it.start + 1:,} to {it.stop:,}" for at, it in enumerate(windows)}
    return windows[int(one(desk, "part", "Part", options, label_visibility="collapsed", width=240)) - 1]


def signals(desk: Desk, default: list[str]) -> list[str]:
    options = {name: signal_label(desk.spec, name) for name in desk.run.signals}
    options = options if len(set(options.values())) == len(options) else {name: name for name in options}
    return many(desk, "signal", "Signals to draw", options, default, max_selections=6, label_visibility="collapsed")[:6]
