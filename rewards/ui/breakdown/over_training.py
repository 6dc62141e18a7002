"""The Breakdown page's card on training: the buckets, the return, the outcome and the length along it."""

import streamlit as st

from rewards.analysis.names import noun
from rewards.analysis.over_training.order import AS_RECORDED
from rewards.ui import acting, pickers
from rewards.ui.breakdown.focus import Focus
from rewards.ui.cards import chart, heading
from rewards.views.over_training import trend
from rewards.views.over_training.figure import MOST_BUCKETS, along_training
from rewards.workspace.desk import Desk


def show(focus: Focus) -> bool:
    """Chart the episodes that pass the filters along training. False, and nothing shown, if they have no order."""
    desk, scores = focus.desk, focus.scores
    along = trend.chosen_in(scores.run, desk.view if desk.view.get("along") else desk.view_of("tune"))
    is_filtered = (focus.filtered != scores.run.ranked).any()
    found = trend.Trend.of(scores, along, focus.filtered if is_filtered else None)
    if found is None:
        return False
    sentences = [f"Each point is the exact mean of its {noun(scores.run)}s.", *found.caveats]
    if len({track.run for track in found.points.tracks}) > 1:
        sentences.append("Filter to one training run to see its buckets.")
    elif len(scores.bucket_names) > MOST_BUCKETS:
        sentences.append(f"The {MOST_BUCKETS} largest of {len(scores.bucket_names)} buckets.")
    with st.container(border=True):
        with st.container(horizontal=True):
            with st.container():
                heading("What changed over training?", " ".join(sentences))
            options = {key: f"Along {title.lower()}" for key, title in trend.choices(scores.run).items()}
            pickers.one(desk, "along", "Along", options, along, label_visibility="collapsed", width=240)
        chart(along_training(found, scores, focus.colors), "along_training")
    return True


def offer(desk: Desk) -> None:
    """A button that lines up a run which tells no order of its own."""
    if trend.choices(desk.scores().run):
        acting.button("Show over training", _line_up, desk, icon=":material/show_chart:", type="tertiary")


def _line_up(desk: Desk) -> None:
    desk.view["along"] = [AS_RECORDED]
