"""The matching episodes with their texts, and their share over training."""

from html import escape
from typing import Any, Literal

import numpy as np
import streamlit as st

from rewards.analysis.names import amount
from rewards.analysis.ranking import standing
from rewards.analysis.search.contrast import share_over_training
from rewards.analysis.search.finding import Matches, steps_that_hold
from rewards.core.errors import counted
from rewards.core.scoring.scoring import Scores, score
from rewards.ui import acting, session
from rewards.ui.cards import chart
from rewards.views.episode_names import episode_name
from rewards.views.search.share import share_chart
from rewards.views.search.texts import texts_html
from rewards.workspace.desk import Desk

PAGE_SIZE = 8
HEIGHT = 180
_OPEN_AT_FIRST = ("tune", "breakdown")


def is_open(desk: Desk) -> bool:
    """Whether this page shows the list."""
    return bool(st.session_state.get(f"lists_matches_on_{desk.page}", desk.page in _OPEN_AT_FIRST))


def set_open(desk: Desk, wanted: bool) -> None:
    """Show or hide the list on this page."""
    st.session_state[f"lists_matches_on_{desk.page}"] = wanted


def show(desk: Desk, matches: Matches) -> None:
    """Show the matches, best paid first, beside their share over training if the run tells its order."""
    share = share_over_training(matches)
    areas = st.columns([2, 1]) if share else [st.container()]
    with areas[0]:
        _list(desk, matches)
    if share:
        with areas[1], st.container(gap=None):
            st.caption("Share that match, over training")
            chart(share_chart(share, HEIGHT), "search_share")


def _list(desk: Desk, matches: Matches) -> None:
    scores = score(matches.whole, desk.spec)
    best_first, _ = standing(scores)
    positions = best_first[matches.picked[best_first]]
    subject = desk.ref.ref, matches.search.text
    paged, start = st.session_state.get("search_page", (None, 0))
    start = start if paged == subject and start < len(positions) else 0
    stop = min(start + PAGE_SIZE, len(positions))

    with st.container(gap=None):
        with st.container(horizontal=True, vertical_alignment="center", key="search_pages"):
            st.caption(f"Best paid first: {start + 1:,} to {stop:,} of {len(positions):,}", width="content")
            if len(positions) > PAGE_SIZE:
                for label, first in {"Earlier matches": start - PAGE_SIZE, "More matches": stop}.items():
                    turned, is_beyond = {"search_page": (subject, first)}, not 0 <= first < len(positions)
                    acting.button(label, st.session_state.update, turned, disabled=is_beyond, type="tertiary")
        height: int | Literal["content"] = HEIGHT if stop - start > 3 else "content"
        with st.container(height=height, border=False, gap="xsmall", key=f"search_rows_{start}"):
            for row, position in enumerate(positions[start:stop].tolist()):
                _match(desk, matches, scores, position, row)


def _match(desk: Desk, matches: Matches, scores: Scores, position: int, row: int) -> None:
    run = matches.whole
    holds = steps_that_hold(matches, desk.spec, position)
    place = int(holds.argmax())
    step = f"{float(run.episode(position, ['step'])[0][place].as_py()):.15g}"
    facts = [f"return {amount(scores.returns.iloc[position])}"]
    if scores.advantages is not None and np.isfinite(advantage := scores.advantages.iloc[position]):
        facts.append(f"advantage {amount(advantage)}")
    if not holds.all():
        facts.append(f"holds on {counted(int(holds.sum()), 'step')}, first on step {step}")
    if not run.lines and not run.ranked[position]:
        facts.append("cut off")
    name = run.place(int(run.layout.starts[position])).capitalize() if run.lines else episode_name(run, position)
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        if run.has_steps:
            ids = run.ids[position]
            style: dict[str, Any] = {"icon": ":material/play_circle:", "type": "tertiary"}
            acting.button("Replay", _replay, desk, *ids, step, key=f"search_replay_{row}", about=ids, **style)
        heading = f'<p class="search-name">{escape(name)} <span>{" · ".join(facts)}</span></p>'
        st.html(heading + texts_html(matches, position, place), width="stretch")


def _replay(desk: Desk, episode: str, agent: str | None, step: str) -> None:
    session.open_replay(episode, agent)
    if not desk.run.one_step:
        desk.view_of("replay")["step"] = [step]
