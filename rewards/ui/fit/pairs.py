"""Judge pairs of replays side by side. The verdicts live in the view, and so in the URL."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from rewards.analysis.fit.pairs import next_pair
from rewards.analysis.fit.preferences import EPISODE, episode_name, find_episode
from rewards.analysis.names import number, signal_label
from rewards.core.errors import counted
from rewards.core.scoring.scoring import Scores
from rewards.domains.grid import scene as arena
from rewards.ui import components, pickers
from rewards.ui.fit.preferences import Request
from rewards.views import player, scenes
from rewards.views.text import markdown
from rewards.workspace.desk import Desk

_KEYS = ("a", "b", "verdict")  # three lists of one length
_VERDICTS = {"a": "A is better", "skip": "Can't tell", "b": "B is better"}
_HEIGHT = 640
_MOST_ROWS, _MOST_LETTERS = 30, 5000


def judge(desk: Desk, scores: Scores, request: Request) -> Request:
    run = scores.run
    written = list(zip(*(desk.view.get(key, []) for key in _KEYS), strict=False))
    verdicts = [it for it in written if it[0] != it[1] and all(find_episode(run, name) is not None for name in it[:2])]
    prefer = tuple(
        ((EPISODE + a,), (EPISODE + b,))[:: 1 if verdict == "a" else -1]
        for a, b, verdict in verdicts
        if verdict in ("a", "b")
    )
    seen = [(find_episode(run, a) or 0, find_episode(run, b) or 0) for a, b, _ in verdicts]
    pair = next_pair(scores, prefer, seen, request.lock)
    names = [episode_name(run, position) for position in pair or ()]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.subheader("Which did better?", anchor=False, width="content")
        st.space("stretch")
        for verdict, text in _VERDICTS.items():
            kind: Any = "secondary" if verdict == "skip" else "primary"
            st.button(text, type=kind, disabled=not pair, on_click=_keep, args=(desk, [*verdicts, (*names, verdict)]))
        st.space("stretch")
        st.caption(f"{counted(len(prefer), 'pair')} judged", width="content")
        st.button("Take back", disabled=not verdicts, on_click=_keep, args=(desk, verdicts[:-1]))
        st.button("Start over", disabled=not verdicts, on_click=_keep, args=(desk, []))
    if pair is None:
        st.info("No pair is left whose order the unlocked knobs could change.")
    elif run.has_steps and not run.one_step:
        components.mount("duel", *_payload(desk, scores, pair), height=_HEIGHT)
    else:
        _cards(scores, pair)
    return replace(request, prefer=prefer)


def _keep(desk: Desk, verdicts: list[tuple[str, ...]]) -> None:
    desk.view.update({key: [verdict[at] for verdict in verdicts] for at, key in enumerate(_KEYS)})


def _title(scores: Scores, letter: str, position: int) -> str:
    return f"{letter}: {pickers.episode_name(scores.run, position)}"


def _payload(desk: Desk, scores: Scores, pair: tuple[int, int]) -> player.Payload:
    """Each side is cut from what the Replay page would send for it."""
    run, sides = scores.run, []
    for letter, position in zip("AB", pair, strict=True):
        if arena.has_map(run, position):
            data, bulk = arena.payload(scores, scores, desk.original, [position], {})
            track = next(it for it in bulk["tracks"] if it["agent"] == run.ids[position][1])
            roles = [(it["agent"], it["about"]) for it in bulk["tracks"]]
            side = {"film": bulk["panes"][0]["film"], "roles": roles, "images": [], "track": track}
        else:
            window = player.windows(scores, position)[0]
            signals = [] if scenes.has_scene(run) else scenes.default_signals(scores)
            scene = scenes.scene(run, position, window, signals)
            data, bulk = player.payload(scores, scores, desk.original, position, window, scene, {})
            side = {"images": bulk["images"], "track": bulk["tracks"][0]}
        sides.append(
            {**side, "title": _title(scores, letter, position), "lanes": bulk["lanes"], "legend": bulk["legend"]}
        )
    clip = [run.name, run.origin, *pair]
    return {"panel": data["panel"], "clip": clip}, {"sides": sides, "styles": components.styles("player")}


def _cards(scores: Scores, pair: tuple[int, int]) -> None:
    """Episodes of one row: their texts, if they have any, then their numbers."""
    run, spec = scores.run, scores.spec
    rows = run.last_steps(pair)
    for column, letter, position, row in zip(st.columns(2, gap="medium"), "AB", pair, rows, strict=True):
        column.markdown(f"**{markdown(_title(scores, letter, position))}**")
        source = next((name for name in ("original", "prompt") if row.get(name)), None)
        if source:
            column.caption(markdown(f"{source.capitalize()}: {str(row[source])[:_MOST_LETTERS]}"))
        if "completion" in row:
            column.text(str(row["completion"] or "(empty)")[:_MOST_LETTERS])
    lines = [(signal_label(spec, name), *(row[name] for row in rows)) for name in run.signals[:_MOST_ROWS]]
    paid = scores.matrix[list(pair)] @ scores.coefficients
    lines.append(("Return now", *paid))
    shown = [(name, _measured(first), _measured(second)) for name, first, second in lines]
    st.table(pd.DataFrame(shown, columns=["Measured", "A", "B"]).map(markdown), hide_index=True, border="horizontal")


def _measured(value: Any) -> str:
    return "missing" if pd.isna(value) else number(float(value), 4 if abs(value) < 1e4 else 12)
