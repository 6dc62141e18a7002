"""Judge pairs of replays side by side. The verdicts live in the view, and so in the URL."""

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
from rewards.ui import components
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


def judge(desk: Desk, scores: Scores, request: Request) -> Request:
    """Show the next pair to judge. Gives `request` with the verdicts so far as its preferences."""
    judged, seen = _judged_pairs(desk, scores)
    prefer = tuple(_preference(pair) for pair in judged if pair.verdict in ("a", "b"))
    pair = next_pair(scores, prefer, seen, request.lock)
    names = [episode_name(scores.run, position) for position in pair or ()]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.subheader("Which did better?", anchor=False, width="content")
        st.space("stretch")
        for verdict, text in _VERDICTS.items():
            kind: Any = "secondary" if verdict == "skip" else "primary"
            st.button(text, type=kind, disabled=not pair, on_click=_keep, args=(desk, [*judged, (*names, verdict)]))
        st.space("stretch")
        st.caption(f"{counted(len(prefer), 'pair')} judged", width="content")
        st.button("Take back", disabled=not judged, on_click=_keep, args=(desk, judged[:-1]))
        st.button("Start over", disabled=not judged, on_click=_keep, args=(desk, []))
    if pair is None:
        st.info("No pair is left whose order the unlocked knobs could change.")
    elif duel.applies(scores.run):
        data, bulk = duel.payload(scores, desk.original, pair)
        components.mount("duel", data, bulk | {"styles": assets.styles("player")}, height=_HEIGHT)
    else:
        _cards(scores, pair)
    return replace(request, prefer=prefer)


def _judged_pairs(desk: Desk, scores: Scores) -> tuple[list[_JudgedPair], list[tuple[int, int]]]:
    """The view's verdicts that are about two different episodes of this run, and those episodes' positions."""
    judged, positions = [], []
    for a, b, verdict in zip(*(desk.view.get(key, []) for key in _JudgedPair._fields), strict=False):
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


def _keep(desk: Desk, judged: list[tuple[str, ...]]) -> None:
    for index, key in enumerate(_JudgedPair._fields):
        desk.view[key] = [pair[index] for pair in judged]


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
