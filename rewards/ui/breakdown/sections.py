"""The sections of the Breakdown page."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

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
from rewards.ui import acting, pickers, session
from rewards.ui.breakdown.focus import Focus
from rewards.ui.cards import chart, heading
from rewards.views.colors import NEUTRAL
from rewards.views.episode_names import episode_name, episode_names
from rewards.views.figures import breakdown
from rewards.views.text import markdown

MOST_COLUMNS = 400
_MOST_TERMS_IN_A_SENTENCE = 4


class _Rival(NamedTuple):
    """A policy or an episode that is compared with another."""

    name: str
    episodes: Flags


def waterfall(focus: Focus) -> None:
    """Chart the chosen episodes' mean return, by bucket and by term. Of too many terms, the user opens some buckets."""
    scores = focus.scores
    heading("Where does the reward come from?", f"{focus.name}. Each bucket, then its terms, adding up to the return.")
    term_buckets = scores.term_buckets
    opened = list(scores.buckets.columns)
    splittable = [bucket for bucket in opened if list(term_buckets.values()).count(bucket) > 1]
    if len(term_buckets) > breakdown.MOST_ROWS and splittable:
        opened = pickers.many(
            focus.desk,
            "open",
            "Show terms of",
            pickers.distinct(splittable),
            placeholder="Show the terms of…",
            label_visibility="collapsed",
        )
    labels = {term: focus.label(term) for term in term_buckets}
    rows = breakdown.waterfall_rows(_means(scores.terms, focus.chosen), term_buckets, labels, focus.colors, opened)
    chart(breakdown.bars(rows, focus.measure), "waterfall")


def term_shares(focus: Focus) -> None:
    """Chart each term's share of all that the chosen episodes were paid, and of the variance in their returns."""
    table = shares(focus.scores, focus.chosen).sort_values("absolute", ascending=False)
    sentences = ["A term can be large and still change nothing."]
    if table["variance"].notna().any():
        sentences.append("The share of variance shows which terms decide the ranking.")
    else:
        sentences.append("There is no variance in returns to share out.")
    if len(table) > breakdown.MOST_ROWS:
        sentences.append(f"The {breakdown.MOST_ROWS} largest of {len(table)} terms.")
    heading("Which terms matter?", " ".join(sentences))
    if table["absolute"].isna().all():
        st.info("Nothing was paid here.")
        return
    table = table.head(breakdown.MOST_ROWS)
    labels = [focus.label(term) for term in table.index]
    colors = [focus.color(term) for term in table.index]
    chart(breakdown.shares(table, labels, colors), "shares")


def across_episodes(focus: Focus) -> None:
    """Chart the chosen episodes' buckets, best paid first. If one is chosen, chart all that pass the filters."""
    scores = focus.scores
    included = focus.filtered if focus.single else focus.chosen
    best_first = standing(scores)[0]
    best_first = best_first[included[best_first]]
    count = len(best_first)
    places = np.unique(np.linspace(0, count - 1, min(count, MOST_COLUMNS)).round().astype(int))
    caption = f"{counted(count, noun(scores.run))}, best paid first."
    if len(places) < count:
        caption += f" A sample of {len(places)}, evenly spaced by rank."
    heading("How do the episodes differ?", caption)
    shown = best_first[places]
    names = episode_names(scores.run, shown)
    ranks = np.linspace(1, count, len(places)).tolist()
    line = "Return", scores.returns.iloc[shown].tolist()
    chart(breakdown.stacked(scores.buckets.iloc[shown], ranks, names, focus.colors, ("Rank", "Return"), line), "across")


def over_steps(focus: Focus) -> None:
    """Chart one episode's buckets along its steps. In a long episode, each column adds up several steps."""
    run = focus.scores.run
    st.subheader("When was it paid?", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        if focus.single:
            position = int(focus.chosen.argmax())
            st.caption(markdown(episode_name(run, position)))
        else:
            position = pickers.episode(focus.desk, focus.scores, focus.chosen, prefix="steps_")
        acting.button("Replay", session.open_replay, *run.ids[position], about=position, icon=":material/play_arrow:")
    buckets = _buckets_by_step(focus, position)
    if not buckets.to_numpy().any():
        st.info("This episode was paid nothing on any step.")
        return
    steps_per_column = math.ceil(len(buckets) / MOST_COLUMNS)
    steps = buckets.index[::steps_per_column].tolist()
    buckets = buckets.groupby(np.arange(len(buckets)) // steps_per_column).sum()
    pay_title = "Reward" if steps_per_column == 1 else f"Reward per {steps_per_column} steps"
    names = [f"Step {step}" for step in steps]
    line = "Step total", buckets.sum(axis=1).tolist()
    figure = breakdown.stacked(buckets, steps, names, focus.colors, ("Step", pay_title), line)
    chart(figure.update_traces(visible="legendonly", selector=-1), "steps")


def against_baseline(focus: Focus) -> None:
    """Chart the buckets that moved most since the baseline, and the return, for the chosen episodes."""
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
    importance = moved + 1e-12 * table["now"].abs()  # a bucket's size breaks ties
    table = table.loc[breakdown.largest(dict(zip(table.index, importance, strict=True)), 10)]
    colors = [*(focus.colors[bucket] for bucket in table.index), NEUTRAL]
    table = pd.concat([table.rename(index=readable), pd.DataFrame({"baseline": before, "now": after}, ["Return"])])
    chart(breakdown.before_and_after(table, colors, focus.measure), "baseline")


def why_outranks(focus: Focus) -> None:
    """Ask for two policies or episodes. Say and chart which terms put the better paid one ahead."""
    st.subheader("Why does A outrank B?", anchor=False)
    if focus.filtered.sum() < 2:
        st.info("This needs two episodes to compare, and there is only one.")
        return
    returns = focus.scores.returns.to_numpy()
    winner, loser = sorted(_choose_rivals(focus), key=lambda rival: -float(returns[rival.episodes].mean()))
    winner_paid = _means(focus.scores.terms, winner.episodes)
    loser_paid = _means(focus.scores.terms, loser.episodes)
    differences = {term: winner_paid[term] - loser_paid[term] for term in winner_paid}
    explanation = explain(differences)

    if explanation.lead <= TOLERANCE:
        st.markdown("Neither does: they are paid the same.")
    else:
        text = markdown(f"{winner.name} leads {loser.name} by {amount(explanation.lead)}")
        text += f" because of {_list_terms(focus, explanation.reasons, differences)}"
        if explanation.against:
            text += f", despite {_list_terms(focus, explanation.against, differences)}"
        st.markdown(f"{text}.")

    decisive = {*explanation.reasons, *explanation.against}
    rows = [
        breakdown.Bar(focus.label(term), differences[term], focus.color(term), strong=term in decisive)
        for term in breakdown.largest(differences, 12)
        if abs(differences[term]) > TOLERANCE
    ]
    if rows:
        chart(breakdown.bars(sorted(rows, key=lambda row: -row.value), f"Lead of {winner.name}"), "why")


def _means(table: pd.DataFrame, rows: Flags) -> dict[str, float]:
    """Each column's mean over `rows`."""
    return dict(zip(table.columns, (rows @ table.to_numpy() / rows.sum()).tolist(), strict=True))


def _buckets_by_step(focus: Focus, position: int) -> pd.DataFrame:
    """What each bucket paid on each step of an episode. Pooled agents give their mean, or for a team their total."""
    per_agent = focus.desk.scores(per_agent=True)
    members = [per_agent.steps(*per_agent.run.ids[member]) for member in members_of(focus.scores.run, position)]
    total = per_agent.by_bucket(pd.concat(members).groupby("step").sum())
    return total if focus.desk.per == TEAM else total / len(members)


def _list_terms(focus: Focus, terms: list[str], differences: dict[str, float]) -> str:
    """Markdown such as "**Speed** (3), **Fuel** (2) and **Time** (1)"."""
    named = terms[:_MOST_TERMS_IN_A_SENTENCE]
    items = [f"**{markdown(focus.label(term))}** ({amount(differences[term])})" for term in named]
    if len(terms) > len(named):
        items.append(f"{len(terms) - len(named)} more")
    if len(items) == 1:
        return items[0]
    return f"{', '.join(items[:-1])} and {items[-1]}"


def _choose_rivals(focus: Focus) -> list[_Rival]:
    """Two policies or two episodes: at first, the best paid and the runner-up."""
    run = focus.scores.run
    with st.container(horizontal=True, vertical_alignment="center"):
        if "policy" in run.labels and run.episodes["policy"][focus.filtered].nunique() > 1:
            kinds = {"policies": "Policies", "episodes": "Episodes"}
            style: dict[str, Any] = {"widget": st.segmented_control, "required": True, "label_visibility": "collapsed"}
            if pickers.one(focus.desk, "compare", "Compare", kinds, **style) == "policies":
                return _choose_policies(focus)
        return _choose_episodes(focus)


def _choose_policies(focus: Focus) -> list[_Rival]:
    policies = focus.scores.run.episodes["policy"]
    means = focus.scores.returns[focus.filtered].groupby(policies[focus.filtered]).mean()
    options = pickers.distinct(means.sort_values(ascending=False).index.tolist())
    rivals = []
    for rank, key in enumerate(("a", "b")):
        policy = pickers.one(focus.desk, key, key.upper(), options, list(options)[rank], label_visibility="collapsed")
        rivals.append(_Rival(options[policy], focus.filtered & (policies == policy).to_numpy()))
    return rivals


def _choose_episodes(focus: Focus) -> list[_Rival]:
    run = focus.scores.run
    rivals = []
    for rank, prefix in enumerate(("a_", "b_")):
        position = pickers.episode(focus.desk, focus.scores, focus.filtered, prefix=prefix, start=rank)
        rivals.append(_Rival(episode_name(run, position), np.arange(run.layout.count) == position))
    return rivals
