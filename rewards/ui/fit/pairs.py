"""Judge pairs of replays side by side. The verdicts live in the view, and so in the workspace and the URL."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from rewards.analysis.fit.pairs import next_pair
from rewards.analysis.fit.preferences import EPISODE, episode_name, find_episode
from rewards.analysis.names import number, signal_label
from rewards.core.errors import counted
from rewards.core.scoring.scoring import Scores
from rewards.ui import acting, components
from rewards.ui.fit.preferences import Request
from rewards.views import assets, duel
from rewards.views.text import markdown
from rewards.workspace.desk import Desk

_VERDICTS = {"a": "A is better", "skip": "Can't tell", "b": "B is better"}
_HEIGHT = 640
_MOST_ROWS, _MOST_LETTERS = 30, 5000


class _JudgedPair(NamedTuple):
    """Two episodes by name, and a key of `_VERDICTS`. The URL has a list for each field, under the field's name."""

    a: str
    b: str
    verdict: str


def judge(desk: Desk, scores: Scores, request: Request) -> tuple[Request, tuple[int, int] | None]:
    """Show the next pair to judge. Gives `request` with the verdicts so far as its preferences, and that pair."""
    judged, seen = _judged_pairs(desk, scores)
    prefer = tuple(_preference(pair) for pair in judged if pair.verdict in ("a", "b"))
    pair = next_pair(scores, prefer, seen, request.lock)
    names = tuple(episode_name(scores.run, position) for position in pair or ())
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.subheader("Which did better?", anchor=False, width="content")
        st.space("stretch")
        for verdict, text in _VERDICTS.items():
            kind = "secondary" if verdict == "skip" else "primary"
            acting.button(text, _give, desk, names, verdict, about=names, type=kind, disabled=not pair)
        st.space("stretch")
        st.caption(f"{counted(len(prefer), 'pair')} judged", width="content")
        last = judged[-1] if judged else None
        acting.button("Take back", _take_back, desk, last, about=last, disabled=not judged)
        acting.button("Start over", _start_over, desk, disabled=not _saved(desk))
    if unused := len(_saved(desk)) - len(judged):
        st.caption(f"Kept, and not used: {counted(unused, 'verdict')} on episodes that this run does not have now.")
    if pair is None:
        st.info("No pair is left whose order the unlocked sliders could change.")
    elif duel.applies(scores.run):
        data, bulk = duel.payload(scores, desk.original, pair)
        components.mount("duel", data, bulk | {"styles": assets.styles("player")}, height=_HEIGHT)
    else:
        _cards(scores, pair)
    return replace(request, prefer=prefer), pair


def _saved(desk: Desk) -> list[_JudgedPair]:
    view = desk.view_of("fit")
    return [_JudgedPair(*row) for row in zip(*(view.get(key, []) for key in _JudgedPair._fields), strict=False)]


def _judged_pairs(desk: Desk, scores: Scores) -> tuple[list[_JudgedPair], list[tuple[int, int]]]:
    """The view's verdicts that are about two different episodes of this run, and those episodes' positions."""
    judged, positions = [], []
    for a, b, verdict in _saved(desk):
        if a == b:
            continue
        first, second = find_episode(scores.run, a), find_episode(scores.run, b)
        if first is not None and second is not None:
            judged.append(_JudgedPair(a, b, verdict))
            positions.append((first, second))
    return judged, positions


def _preference(pair: _JudgedPair) -> tuple[tuple[str], tuple[str]]:
    """As `fit` takes it: two places with one episode in each, the better first."""
    better, worse = (pair.a, pair.b) if pair.verdict == "a" else (pair.b, pair.a)
    return (EPISODE + better,), (EPISODE + worse,)


def _give(desk: Desk, names: tuple[str, str], verdict: str) -> None:
    """A second verdict on one pair replaces the first."""
    others = [pair for pair in _saved(desk) if (pair.a, pair.b) != names]
    _keep(desk, [*others, _JudgedPair(*names, verdict)])


def _take_back(desk: Desk, taken: _JudgedPair) -> None:
    _keep(desk, [pair for pair in _saved(desk) if pair != taken])


def _start_over(desk: Desk) -> None:
    if count := len(_saved(desk)):
        _keep(desk, [])
        desk.tell(f"Cleared {counted(count, 'verdict')}. Undo takes that back.")


def _keep(desk: Desk, judged: list[_JudgedPair]) -> None:
    with desk.undoable("fit"):
        for index, key in enumerate(_JudgedPair._fields):
            desk.view_of("fit")[key] = [pair[index] for pair in judged]


def _cards(scores: Scores, pair: tuple[int, int]) -> None:
    """Episodes of one row: their texts, if they have any, then their numbers."""
    run, spec = scores.run, scores.spec
    rows = run.last_steps(pair)
    for column, letter, position, row in zip(st.columns(2, gap="medium"), duel.LETTERS, pair, rows, strict=True):
        column.markdown(f"**{markdown(duel.title(run, letter, position))}**")
        source = next((name for name in ("original", "prompt") if row.get(name)), None)
        if source:
            column.caption(markdown(f"{source.capitalize()}: {str(row[source])[:_MOST_LETTERS]}"))
        if "completion" in row:
            column.text(str(row["completion"] or "(empty)")[:_MOST_LETTERS])
    lines = [(signal_label(spec, name), *(row[name] for row in rows)) for name in run.signals[:_MOST_ROWS]]
    returns = scores.matrix[list(pair)] @ scores.coefficients
    lines.append(("Return now", *returns))
    shown = [(name, _measured(first), _measured(second)) for name, first, second in lines]
    st.table(pd.DataFrame(shown, columns=["Measured", "A", "B"]).map(markdown), hide_index=True, border="horizontal")


def _measured(value: Any) -> str:
    if pd.isna(value):
        return "missing"
    digits = 4 if abs(value) < 1e4 else 12
    return number(float(value), digits)
