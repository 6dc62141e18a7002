"""Widgets that choose what a page shows. Their values live in the page's view, and so in the URL."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import streamlit as st

from rewards.analysis.names import amount, readable
from rewards.analysis.ranking import standing
from rewards.core.formula.arrays import Ints
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.ui import acting, session
from rewards.views.data import Params, last_value
from rewards.views.episode_names import episode_names
from rewards.views.text import markdown
from rewards.workspace.desk import Desk

MAX_OPTIONS = 2000
_EPISODE_LABELS = {"a_": "A", "b_": "B", "beside_": "Second episode"}  # by the prefix of their parameters


def distinct(names: Sequence[str]) -> dict[str, str]:
    """Options for `names`: each in readable form, or all as they are if two would then look the same."""
    return unless_alike({name: readable(name) for name in names})


def unless_alike(options: dict[str, str]) -> dict[str, str]:
    """`options`, or if two have the same text, the values as their own texts."""
    if len(set(options.values())) == len(options):
        return options
    return {value: value for value in options}


def one(
    desk: Desk, param: str, label: str, options: Mapping[str, str], default: str | None = None, **style: Any
) -> str:
    """A selectbox over `options`, from value to text, that gives the chosen value and keeps it as the view's `param`.

    It starts at the URL's value, or `default`, or the first. `style` goes to Streamlit, and may name another `widget`.
    """
    candidates = [*desk.view.get(param, []), default]
    value = next((candidate for candidate in candidates if candidate in options), None) or next(iter(options))
    _show(desk, param, label, options, value, **style)
    return value


def many(
    desk: Desk, param: str, label: str, options: Mapping[str, str], default: Sequence[str] = (), **style: Any
) -> list[str]:
    """As `one`, for any number of values."""
    values = [value for value in desk.view.get(param) or default if value in options]
    _show(desk, param, label, options, values, st.multiselect, **style)
    return values


def episode(desk: Desk, scores: Scores, *, prefix: str = "", step_buttons: bool = False) -> int:
    """The position of an episode, chosen from a list of the picked ones that starts with the best paid.

    A page's second list has a `prefix` for its parameters, and offers every episode, so that a match can be set beside
    one that is none. `step_buttons` adds buttons that go up and down the list.
    """
    run, returns = scores.run, scores.returns.to_numpy()
    order, rank = standing(scores)
    among = np.ones_like(run.picked) if prefix else run.picked
    order = order[among[order]]
    position = _wanted_position(desk, run, order, prefix)
    if position is None or not among[position]:
        position = int(order[0])

    def choose(chosen: int) -> None:
        is_another_episode = run.ids[chosen][0] != (wanted_episode(desk, prefix)[0] or run.ids[position][0])
        if is_another_episode and not prefix:
            desk.view.update(step=[], part=[])
        desk.view.update(episode_params(run, chosen, prefix))

    choose(position)  # so that it stays on screen when a slider changes the order
    listed = order
    if len(order) > MAX_OPTIONS:
        listed = np.r_[order[: MAX_OPTIONS // 2], position, order[-MAX_OPTIONS // 2 :]]

    def name_them() -> dict[int, str]:
        return {
            int(option): f"#{rank[option]:,} · {name} · return {amount(returns[option])}"
            for option, name in zip(listed, episode_names(run, listed), strict=True)
        }

    names = session.kept(f"{prefix}episode names", (run, scores.spec, listed.tobytes()), name_them)
    acting.field(
        st.selectbox,
        _EPISODE_LABELS.get(prefix, "Episode"),
        position,
        choose,
        key=f"{desk.page}_{prefix}episode",
        options=names,
        format_func=names.__getitem__,
        label_visibility="collapsed",
        width="stretch" if prefix else 440,
    )
    if step_buttons:
        _step_buttons(order, lambda: _wanted_position(desk, run, order, prefix), choose)
    return position


def wanted_episode(desk: Desk, prefix: str = "") -> tuple[str | None, str | None]:
    """The episode's id and the agent that the page's view names."""
    return last_value(desk.view, prefix + "episode"), last_value(desk.view, prefix + "agent")


def episode_params(run: Run, position: int, prefix: str = "") -> Params:
    """The parameters that name the episode at a position."""
    episode_id, agent = run.ids[position]
    return {prefix + "episode": [episode_id], prefix + "agent": [] if agent is None else [agent]}


def report_absent(run: Run, episode_id: str) -> None:
    """Tell the viewer that the URL names an episode that is not there."""
    session.report(f"{run.name} has no episode '{episode_id}', so another is shown.")


def _wanted_position(desk: Desk, run: Run, order: Ints, prefix: str) -> int | None:
    """The position that the view names. If it names no agent of its episode, that of the first one in `order`."""
    episode_id, agent = wanted_episode(desk, prefix)
    position = run.position(episode_id, agent)
    if position is None and episode_id:
        in_episode = order[(run.index.get_level_values("episode") == episode_id)[order]]
        if len(in_episode):
            position = int(in_episode[0])
    if position is None and episode_id is not None:
        report_absent(run, episode_id)
    return position


def _step_buttons(order: Ints, shown: Callable[[], int | None], choose: Callable[[int], None]) -> None:
    """Each press goes on from the episode that is `shown` by then, so quick presses add up."""

    def neighbour(places: int) -> int | None:
        place = int(np.argmax(order == shown())) + places
        return int(order[place]) if 0 <= place < len(order) else None

    def step_button(text: str, icon: str, places: int) -> None:
        def step() -> None:
            if (position := neighbour(places)) is not None:
                choose(position)

        acting.button(text, step, repeats=True, disabled=lambda: neighbour(places) is None, icon=f":material/{icon}:")

    step_button("Better paid", "arrow_upward", -1)
    step_button("Worse paid", "arrow_downward", 1)


def _show(
    desk: Desk,
    param: str,
    label: str,
    options: Mapping[str, str],
    value: object,
    widget: Callable[..., object] = st.selectbox,
    **style: Any,
) -> None:
    style |= {"key": f"{desk.page}_{param}", "options": options, "format_func": options.get}
    acting.field(widget, markdown(label), value, _store, desk, param, **style)


def _store(desk: Desk, param: str, value: Any) -> None:
    desk.view[param] = value if isinstance(value, list) else [value]
