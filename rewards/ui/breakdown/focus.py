"""Which episodes the Breakdown page is about."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from rewards.analysis.names import noun, readable, term_label
from rewards.core.errors import RewardError, counted
from rewards.core.formula.arrays import Flags
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.ui import pickers
from rewards.views.colors import bucket_colors
from rewards.views.episode_names import episode_name
from rewards.workspace.desk import Desk

MOST_FILTER_VALUES = 500


@dataclass(frozen=True)
class Focus:
    """What each section of the page is given: the scores, and the episodes that the user picked."""

    desk: Desk
    scores: Scores
    baseline: Scores
    filtered: Flags  # the episodes that pass the label filters
    chosen: Flags  # of those, the whole run, a policy or one episode
    name: str  # the chosen episodes, in words

    @property
    def colors(self) -> dict[str, str]:
        """Each bucket's colour."""
        return bucket_colors(self.scores, self.baseline)

    @property
    def single(self) -> bool:
        """Whether just one episode is chosen."""
        return int(self.chosen.sum()) == 1

    @property
    def measure(self) -> str:
        """The title of an axis of the chosen episodes' returns."""
        return "Return" if self.single else "Mean return"

    def label(self, term: str) -> str:
        """A term's name as the user sees it."""
        return term_label(self.scores.spec, term)

    def color(self, term: str) -> str:
        """The colour of a term's bucket."""
        return self.colors[self.scores.term_buckets[term]]


def choose_focus(desk: Desk) -> Focus:
    """Show the row of pickers, and give what they pick. Raises a `RewardError` if the filters leave no episode."""
    scores = desk.scores()
    with st.container(horizontal=True, vertical_alignment="center"):
        # On the left, but filled last: what it offers depends on the filters.
        scope_area = st.container(horizontal=True, vertical_alignment="center", width="content")
        st.space("stretch")
        filtered = _choose_filters(desk, scores.run)
    if not filtered.any():
        raise RewardError("no episode has all of these labels. Remove a filter.", code="missing-data")
    with scope_area:
        chosen, name = _choose_scope(desk, scores, filtered)
    return Focus(desk, scores, desk.baseline_scores(), filtered, chosen, name)


def _choose_filters(desk: Desk, run: Run) -> Flags:
    """Show a filter for each label, and give the episodes that pass them all."""
    filtered = run.ranked.copy()
    for label, column in run.groupings.items():
        values = column.unique().tolist()
        if 1 < len(values) <= MOST_FILTER_VALUES:
            style: dict[str, Any] = {
                "placeholder": f"Any {readable(label).lower()}",
                "label_visibility": "collapsed",
                "width": 170,
            }
            if picked := pickers.many(desk, f"only_{label}", readable(label), pickers.distinct(values), **style):
                filtered &= column.isin(picked).to_numpy()
    return filtered


def _choose_scope(desk: Desk, scores: Scores, filtered: Flags) -> tuple[Flags, str]:
    """Ask for the whole run, a policy or an episode. Gives those episodes, and their name."""
    run = scores.run
    scopes = {"run": "Whole run" if run.where is None else "All matches", "policy": "Policy", "episode": "Episode"}
    if "policy" not in run.labels:
        del scopes["policy"]
    style: dict[str, Any] = {"widget": st.segmented_control, "required": True, "label_visibility": "collapsed"}
    scope = pickers.one(desk, "of", "Break down", scopes, **style)
    if scope == "policy":
        options = pickers.distinct(run.episodes["policy"][filtered].unique().tolist())
        policy = pickers.one(desk, "policy", "Policy", options, label_visibility="collapsed", width=220)
        desk.view["policy"] = [policy]  # for a scene that is made of this page
        chosen = filtered & (run.episodes["policy"] == policy).to_numpy()
        return chosen, f"{options[policy]}, {counted(int(chosen.sum()), noun(run))}"
    if scope == "episode":
        position = pickers.episode(desk, scores, filtered)
        return np.arange(len(filtered)) == position, episode_name(run, position)
    return filtered, counted(int(filtered.sum()), noun(run))
