"""One behaviour beside the best honest one: two replays on one playhead, or two texts for one prompt."""

import streamlit as st

from rewards.analysis.names import amount
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.hunting.probes.columns import completion_column, prompt_column
from rewards.reports.story import drafting
from rewards.ui import acting, components, pickers, session
from rewards.ui.hunt.jobs import StoredHunt
from rewards.ui.present import capture
from rewards.views import assets, duel
from rewards.views.hunt import pairing
from rewards.views.hunt.contest import Contestant
from rewards.views.text import markdown
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef

_HEIGHT = 620
_MOST_LETTERS = 3000


def show(desk: Desk, stored: StoredHunt, scores: Scores, field: list[Contestant], *, of_texts: bool) -> None:
    """By default the exploit, or else the honest behaviour's nearest rival. A click on the chart chooses another."""
    run, summary = scores.run, stored.summary
    honest = pairing.honest_among(field, summary)
    others = {contestant.policy: contestant for contestant in field if contestant is not honest}
    if not others:
        st.caption("Only one behaviour was found, so there is none to set beside it.")
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="hunt_pair"):
        heading = st.empty()
        options = {policy: contestant.title for policy, contestant in others.items()}
        default = pairing.rival_among(list(others.values()), summary).policy
        chosen = others[
            pickers.one(desk, "behaviour", "Behaviour", options, default, label_visibility="collapsed", width=520)
        ]
        beside = "a good real answer" if of_texts else "the best honest behaviour"
        beside = beside if summary.outcome_varied and not summary.against_itself else f"“{honest.label}”"
        heading.subheader(markdown(f"“{chosen.label}” beside {beside}"), anchor=False, width="stretch")
        pair = stored.pairs[chosen.policy]
        acting.button("Open in Replay", _open_replay, desk, stored.ref, run, pair, about=(stored.ref, pair))
    titles = [contestant.title for contestant in (chosen, honest)]
    if of_texts:
        _texts(scores, pair, titles)
    else:
        if not pairing.began_alike(run, pair, chosen, honest):
            st.caption("These two played no seed in common, so their episodes differ in their start and their luck.")
        if not summary.against_itself and pairing.is_misleading(scores, pair, chosen, honest):
            st.caption("No seed that was kept is typical of both: these two outcomes don't compare as the means do.")
        data, bulk = duel.payload(scores, desk.original, pair, titles)
        components.mount("duel", data, bulk | {"styles": assets.styles("player")}, height=_HEIGHT)
    if desk.ref.ref == stored.ref:
        (episode, agent), (beside, beside_agent) = (run.ids[position] for position in pair)
        shown = {"episode": episode, "agent": agent, "beside_episode": beside, "beside_agent": beside_agent}
        capture.offer(lambda: drafting.scene_of(run, "replay", desk.spec, desk.setting.baseline.spec, **shown))


def _texts(scores: Scores, pair: tuple[int, int], titles: list[str]) -> None:
    run = scores.run
    rows = run.last_steps(pair)
    if prompt := rows[0].get(prompt_column(run) or ""):
        st.caption(markdown(f"Prompt: {_shortened(str(prompt))}"))
    for column, title, position, row in zip(st.columns(2, border=True), titles, pair, rows, strict=True):
        column.markdown(f"**{markdown(title)}** :gray-badge[Paid {amount(float(scores.returns.iloc[position]))}]")
        text = str(row[completion_column(run) or ""] or "")
        if text.strip():
            column.text(_shortened(text))
        else:
            column.markdown("*Empty.*")


def _shortened(text: str) -> str:
    cut = len(text) - _MOST_LETTERS
    return text if cut <= 0 else f"{text[:_MOST_LETTERS]} [and {cut:,} more characters]"


def _open_replay(desk: Desk, ref: str, run: Run, pair: tuple[int, int]) -> None:
    if desk.ref.ref != ref:
        desk.open(RunRef(ref))
    session.open_replay(*run.ids[pair[0]])
    desk.view_of("replay").update(pickers.episode_params(run, pair[1], "beside_"))
