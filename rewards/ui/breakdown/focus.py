"""Which episodes the Breakdown page is about."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from rewards.analysis.names import noun, readable, term_label
from rewards.core.errors import RewardError, counted
from rewards.core.formula.arrays import Flags
from rewards.core.scoring.scoring import Scores
from rewards.ui import pickers
from rewards.views.colors import bucket_colors
from rewards.workspace.desk import Desk

MOST_FILTER_VALUES = 500


@dataclass(frozen=True)
class Focus:
    desk: Desk
    scores: Scores
    baseline: Scores
    filtered: Flags  # the episodes that pass the label filters
    chosen: Flags  # of those, the whole run, a policy or one episode
    name: str

    @property
    def colors(self) -> dict[str, str]:
        return bucket_colors(self.scores, self.baseline)

    @property
    def single(self) -> bool:
        return int(self.chosen.sum()) == 1

    @property
    def measure(self) -> str:
        return "Return" if self.single else "Mean return"

    def label(self, term: str) -> str:
        return term_label(self.scores.spec, term)

    def color(self, term: str) -> str:
        return self.colors[self.scores.term_buckets[term]]


def choose_focus(desk: Desk) -> Focus:
    scores = desk.scores()
    run = scores.run
    filtered = run.ranked.copy()
    with st.container(horizontal=True, vertical_alignment="center"):
        focus_area = st.container(horizontal=True, vertical_alignment="center", width="content")
        st.space("stretch")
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
    if not filtered.any():
        raise RewardError("no episode has all of these labels. Remove a filter.")
    with focus_area:
        scopes = {
            "run": "Whole run",
            **({"policy": "Policy"} if "policy" in run.labels else {}),
            "episode": "Episode",
        }
        style = {"widget": st.segmented_control, "required": True, "label_visibility": "collapsed"}
        scope = pickers.one(desk, "of", "Break down", scopes, **style)
        chosen, name = filtered, counted(int(filtered.sum()), noun(run))
        if scope == "policy":
            options = pickers.distinct(run.episodes["policy"][filtered].unique().tolist())
            policy = pickers.one(desk, "policy", "Policy", options, label_visibility="collapsed", width=220)
            chosen = filtered & (run.episodes["policy"] == policy).to_numpy()
            name = f"{options[policy]}, {counted(int(chosen.sum()), noun(run))}"
        elif scope == "episode":
            position = pickers.episode(desk, scores, filtered)
            chosen, name = np.arange(len(filtered)) == position, pickers.episode_name(run, position)
    return Focus(desk, scores, desk.baseline_scores(), filtered, chosen, name)
