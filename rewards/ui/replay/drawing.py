"""The controls for what a replay draws: its signals, how arrays look, and the path."""

from dataclasses import replace

import streamlit as st

from rewards.core.errors import quoted
from rewards.ui import acting, pickers, session
from rewards.views import signals
from rewards.views.scenes import ReplayRequest
from rewards.workspace.desk import Desk

_ARRAY_STYLES = {"auto": "Auto", "lines": "Lines", "heat": "Heat"}


def choose(desk: Desk, request: ReplayRequest) -> ReplayRequest:
    """Offer the choices, and give `request` with those that stand."""
    run = desk.run
    chosen = signals.chosen_in(run, desk.view)
    drawn = _signals(desk, chosen.signals or signals.default_signals(request.scores))
    if any(name in run.arrays for name in drawn):
        pickers.one(
            desk,
            "arrays",
            "Draw arrays as",
            _ARRAY_STYLES,
            widget=st.segmented_control,
            required=True,
        )
    usual_path = list(signals.default_path(run) or ())
    path = _path(desk, usual_path if chosen.path is None else chosen.path)
    if chosen.unknown:
        _drop(desk, chosen.unknown)
    return replace(request, signals=drawn, arrays=chosen.arrays, path=path)


def _signals(desk: Desk, drawn: list[str]) -> list[str]:
    """A list with each array once. One element of an array can be typed in."""
    run = desk.run
    options = _titles(desk, [*signals.offered(run), *drawn])
    for name, sizes in run.arrays.items():
        options[name] += f" · {' × '.join(map(str, sizes))}"

    def store(names: list[str]) -> None:
        desk.view.update(signal=names, part=[])  # the parts' length depends on the signals

    acting.field(
        st.multiselect,
        "Signals to draw",
        drawn,
        store,
        options=options,
        format_func=lambda name: options.get(name, name),
        key="replay_signal",
        max_selections=signals.MOST_SIGNALS,
        accept_new_options=bool(run.arrays),
    )
    return drawn


def _path(desk: Desk, axes: list[str]) -> tuple[str, str] | None:
    """A switch for the path, and while it is on, the signals across and up. `axes` is empty while it is off."""
    numbers = signals.numbers(desk.run)

    def switch(on: bool) -> None:
        desk.view["path"] = ["on" if on else "off"]

    acting.field(st.toggle, "Path", bool(axes), switch, key="replay_path", disabled=not numbers)
    if not axes:
        return None
    options = _titles(desk, [*numbers, *axes])
    with st.container(horizontal=True):
        across = pickers.one(desk, "path_x", "Across (x)", options, axes[0])
        up = pickers.one(desk, "path_y", "Up (y)", options, axes[1])
    return across, up


def _titles(desk: Desk, names: list[str]) -> dict[str, str]:
    return pickers.unless_alike({name: signals.title(desk.run, name, desk.spec) for name in names})


def _drop(desk: Desk, unknown: list[str]) -> None:
    """Take names that can't be drawn out of the view, and say so."""
    for param in ("signal", "path_x", "path_y"):
        desk.view[param] = [name for name in desk.view.get(param, []) if name not in unknown]
    session.report(f"{desk.run.name} has nothing to draw as {', '.join(map(quoted, unknown[:3]))}.")
