"""The sections of the Breakdown page."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from rewards.analysis.explain import explain
from rewards.analysis.names import amount, noun, readable
from rewards.analysis.ranking import standing
from rewards.analysis.shares import shares
from rewards.core.errors import counted
from rewards.core.formula.arrays import Flags
from rewards.core.formula.tiers import TOLERANCE
from rewards.core.run.pooling import TEAM, members_of
from rewards.ui import pickers, session
from rewards.ui.breakdown.focus import Focus
from rewards.ui.cards import chart, heading
from rewards.views.colors import NEUTRAL
from rewards.views.figures import breakdown as figures
from rewards.views.text import markdown

MOST_COLUMNS = 400


def _means(table: pd.DataFrame, rows: Flags) -> dict[str, float]:
    return dict(zip(table.columns, (rows @ table.to_numpy() / rows.sum()).tolist(), strict=True))


def waterfall(focus: Focus) -> None:
    scores = focus.scores
    heading(
        "Where does the reward come from?",
        f"{focus.name}. Each bucket, then its terms, adding up to the return.",
    )
    buckets = scores.term_buckets
    opened = list(scores.buckets.columns)
    splittable = [name for name in opened if list(buckets.values()).count(name) > 1]
    if len(buckets) > figures.MOST_ROWS and splittable:
        options = pickers.distinct(splittable)
        opened = pickers.many(
            focus.desk,
            "open",
            "Show terms of",
            options,
            placeholder="Show the terms of…",
            label_visibility="collapsed",
        )
    labels = {name: focus.label(name) for name in buckets}
    rows = figures.waterfall_rows(_means(scores.terms, focus.chosen), buckets, labels, focus.colors, opened)
    chart(figures.bars(rows, focus.measure), "waterfall")


def term_shares(focus: Focus) -> None:
    table = shares(focus.scores, focus.chosen).sort_values("absolute", ascending=False)
    cut = f" The {figures.MOST_ROWS} largest of {len(table)} terms." if len(table) > figures.MOST_ROWS else ""
    varies = table["variance"].notna().any()
    second = (
        "The share of variance shows which terms decide the ranking."
        if varies
        else "There is no variance in returns to share out."
    )
    heading("Which terms matter?", f"A term can be large and still change nothing. {second}{cut}")
    if table["absolute"].isna().all():
        st.info("Nothing was paid here.")
        return
    table = table.head(figures.MOST_ROWS)
    chart(
        figures.shares(table, [focus.label(it) for it in table.index], [focus.color(it) for it in table.index]),
        "shares",
    )


def across_episodes(focus: Focus) -> None:
    scores = focus.scores
    order = standing(scores)[0]
    order = order[(focus.filtered if focus.single else focus.chosen)[order]]
    places = np.unique(np.linspace(0, len(order) - 1, min(len(order), MOST_COLUMNS)).round().astype(int))
    sample = f" A sample of {len(places)}, evenly spaced by rank." if len(places) < len(order) else ""
    heading("How do the episodes differ?", f"{counted(len(order), noun(scores.run))}, best paid first.{sample}")
    shown = order[places]
    names = pickers.episode_names(scores.run, shown)
    x = np.linspace(1, len(order), len(places)).tolist()
    line = "Return", scores.returns.iloc[shown].tolist()
    chart(
        figures.stacked(scores.buckets.iloc[shown], x, names, focus.colors, ("Rank", "Return"), line),
        "across",
    )


def over_steps(focus: Focus) -> None:
    scores, run = focus.scores, focus.scores.run
    st.subheader("When was it paid?", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        if focus.single:
            position = int(focus.chosen.argmax())
            st.caption(markdown(pickers.episode_name(run, position)))
        else:
            position = pickers.episode(focus.desk, scores, focus.chosen, prefix="steps_")
        st.button("Replay", icon=":material/play_arrow:", on_click=session.open_replay, args=run.ids[position])
    whole = focus.desk.scores(per_agent=True)
    members = [whole.steps(*whole.run.ids[it]) for it in members_of(run, position)]
    buckets = whole.by_bucket(pd.concat(members).groupby("step").sum()) / (
        1 if focus.desk.per == TEAM else len(members)
    )
    if not buckets.to_numpy().any():
        st.info("This episode was paid nothing on any step.")
        return
    size = -(-len(buckets) // MOST_COLUMNS)
    steps = buckets.index[::size].tolist()
    buckets = buckets.groupby(np.arange(len(buckets)) // size).sum()
    titles = "Step", "Reward" if size == 1 else f"Reward per {size} steps"
    line = "Step total", buckets.sum(axis=1).tolist()
    figure = figures.stacked(buckets, steps, [f"Step {it}" for it in steps], focus.colors, titles, line)
    chart(figure.update_traces(visible="legendonly", selector=-1), "steps")


def against_baseline(focus: Focus) -> None:
    table = pd.DataFrame(
        {
            "baseline": _means(focus.baseline.buckets, focus.chosen),
            "now": _means(focus.scores.buckets, focus.chosen),
        }
    ).fillna(0.0)
    before, after = table.sum()
    moved = (table["now"] - table["baseline"]).abs()
    if moved.max() <= TOLERANCE:
        caption = f"{focus.name}. Paid the same as at the baseline."
    else:
        caption = f"{focus.name}. {focus.measure} went from {amount(before)} to {amount(after)}."
    heading("What changed since the baseline?", caption)
    table = table.loc[figures.largest(dict(zip(table.index, moved + 1e-12 * table["now"].abs(), strict=True)), 10)]
    colors = [*(focus.colors[name] for name in table.index), NEUTRAL]
    table = pd.concat([table.rename(index=readable), pd.DataFrame({"baseline": before, "now": after}, ["Return"])])
    chart(figures.before_and_after(table, colors, focus.measure), "baseline")


def why_outranks(focus: Focus) -> None:
    st.subheader("Why does A outrank B?", anchor=False)
    if focus.filtered.sum() < 2:
        st.info("This needs two episodes to compare, and there is only one.")
        return
    sides = _two_sides(focus)
    sides.sort(key=lambda side: -float(focus.scores.returns.to_numpy()[side[1]].mean()))
    (winner, won), (loser, lost) = ((name, _means(focus.scores.terms, rows)) for name, rows in sides)
    differences = {name: won[name] - lost[name] for name in won}
    found = explain(differences)

    def terms(names: list[str]) -> str:
        shown = [f"**{markdown(focus.label(it))}** ({amount(differences[it])})" for it in names[:4]]
        shown += [f"{len(names) - 4} more"] * (len(names) > 4)
        return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))

    if found.lead <= TOLERANCE:
        st.markdown("Neither does: they are paid the same.")
    else:
        despite = f", despite {terms(found.against)}" if found.against else ""
        lead = markdown(f"{winner} leads {loser} by {amount(found.lead)}")
        st.markdown(f"{lead} because of {terms(found.reasons)}{despite}.")
    decisive = {*found.reasons, *found.against}
    names = [it for it in figures.largest(differences, 12) if abs(differences[it]) > TOLERANCE]
    rows = [figures.Bar(focus.label(it), differences[it], focus.color(it), strong=it in decisive) for it in names]
    if rows:
        chart(figures.bars(sorted(rows, key=lambda row: -row.value), f"Lead of {winner}"), "why")


def _two_sides(focus: Focus) -> list[tuple[str, Flags]]:
    """Two policies or two episodes: at first, the best paid and the runner-up."""
    desk, scores, run = focus.desk, focus.scores, focus.scores.run
    policies = run.episodes["policy"] if "policy" in run.labels else None
    kinds = {"policies": "Policies", "episodes": "Episodes"}
    style: dict[str, Any] = {"label_visibility": "collapsed"}
    with st.container(horizontal=True, vertical_alignment="center"):
        if (
            policies is not None
            and policies[focus.filtered].nunique() > 1
            and (
                pickers.one(desk, "compare", "Compare", kinds, widget=st.segmented_control, required=True, **style)
                == "policies"
            )
        ):
            means = scores.returns[focus.filtered].groupby(policies[focus.filtered]).mean()
            options = pickers.distinct(means.sort_values(ascending=False).index.tolist())
            picked = [
                pickers.one(desk, side, side.upper(), options, list(options)[at], **style)
                for at, side in enumerate("ab")
            ]
            return [(options[it], focus.filtered & (policies == it).to_numpy()) for it in picked]
        positions = [
            pickers.episode(desk, scores, focus.filtered, prefix=f"{side}_", start=at) for at, side in enumerate("ab")
        ]
    return [(pickers.episode_name(run, it), np.arange(run.layout.count) == it) for it in positions]
