"""The Breakdown page for a run of iterations: one training run's terms, over training and at its end."""

import numpy as np
import streamlit as st

from rewards.analysis.names import term_label
from rewards.analysis.training_curves import axis_of, places_of
from rewards.ui import pickers
from rewards.ui.cards import chart, heading
from rewards.views.colors import bucket_colors
from rewards.views.figures import breakdown
from rewards.views.figures.iterations import over_training
from rewards.views.over_training.figure import along_training
from rewards.views.over_training.trend import Trend
from rewards.views.training import thinned
from rewards.workspace.desk import Desk

MOST_LINES = 12
MOST_POINTS = 1000


def show(desk: Desk) -> None:
    """Chart what each term paid along the chosen run, and what its last iteration's reward is made of."""
    scores = desk.scores()
    lines = scores.run.picked_lines
    name = next(iter(lines))
    if len(lines) > 1:
        name = pickers.one(desk, "line", "Training run", {line: line for line in lines}, width=360)
    rows = lines[name][thinned(len(lines[name]), MOST_POINTS)]
    terms = scores.terms.iloc[rows].set_axis(places_of(scores.run)[rows])
    buckets, colors = scores.term_buckets, bucket_colors(scores)
    labels = {term: term_label(scores.spec, term) for term in buckets}

    along, at_end = st.columns([3, 2], border=True)
    with along:
        largest = set(terms.abs().max().nlargest(MOST_LINES).index)
        caption = "Each point is one iteration's mean."
        if len(largest) < len(buckets):
            caption += f" The {len(largest)} largest of {len(buckets)} terms."
        if len(rows) < len(lines[name]):
            caption += f" {len(rows):,} of {len(lines[name]):,} iterations, evenly spaced."
        heading("What did each term pay over training?", caption)
        shown = terms[[term for term in buckets if term in largest]]
        term_colors = {term: colors[bucket] for term, bucket in buckets.items()}
        chart(over_training(shown, labels, term_colors, axis_of(scores.run)), "over_training")
    with at_end:
        heading("Where does the reward come from?", "The last iteration. The parts add up to its mean reward.")
        last = {str(term): float(paid) for term, paid in terms.iloc[-1].items()}
        opened = list(scores.buckets.columns) if len(buckets) <= breakdown.MOST_ROWS else []
        parts = breakdown.waterfall_rows(last, buckets, labels, colors, opened, "Total")
        chart(breakdown.bars(parts, "Mean reward"), "waterfall")

    trend = Trend.of(scores, None, np.isin(np.arange(scores.run.layout.count), lines[name]) & scores.run.picked)
    if trend and (trend.outcome is not None or trend.length is not None):
        with st.container(border=True):
            caption = "Choose an outcome on Tune." if trend.outcome is None else "As logged. No weight changes these."
            heading("Did it get better at the goal?", caption)
            chart(along_training(trend, scores, colors, with_return=False), "along_training")
