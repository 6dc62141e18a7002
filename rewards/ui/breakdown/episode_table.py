"""The Breakdown page's table of episodes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from rewards.analysis.names import readable, signal_label
from rewards.analysis.ranking import standing
from rewards.core.formula.arrays import Ints
from rewards.io import results
from rewards.ui import session
from rewards.ui.breakdown.focus import Focus

MOST_ROWS = 10_000


def show(focus: Focus) -> None:
    scores, order = focus.scores, standing(focus.scores)[0]
    order = order[focus.filtered[order]]
    cut = len(order) > MOST_ROWS
    shown = np.r_[order[: MOST_ROWS // 2], order[-MOST_ROWS // 2 :]] if cut else order
    with st.container(horizontal=True, vertical_alignment="center"):
        title = f"The best and worst {MOST_ROWS // 2:,} of {len(order):,}" if cut else "Every episode"
        st.subheader(title, anchor=False, width="content")
        st.caption("Click a heading to sort. Tick a row to replay it." + " The download has them all." * cut)
        st.download_button(
            "Download CSV",
            lambda: "".join(results.csv_lines(results.as_table(scores)[focus.filtered])),
            "episodes.csv",
            "text/csv",
            icon=":material/download:",
            on_click="ignore",
        )
    columns = list(_columns(focus, shown))
    table = pd.DataFrame({str(at): np.asarray(values) for at, (_, values) in enumerate(columns)})
    config = {
        key: st.column_config.NumberColumn(title, format="%.4f")
        if table[key].dtype == float
        else st.column_config.Column(title)
        for key, (title, _) in zip(table.columns, columns, strict=True)
    }

    def replay() -> None:
        for row in st.session_state["episodes"].selection.rows:
            session.open_replay(*scores.run.ids[shown[row]])

    st.dataframe(
        table, hide_index=True, column_config=config, key="episodes", on_select=replay, selection_mode="single-row"
    )


def _columns(focus: Focus, shown: Ints) -> Iterator[tuple[str, Any]]:
    scores, run = focus.scores, focus.scores.run
    yield "Rank", standing(scores)[1][shown]
    for key in run.keys:
        yield readable(key), _sortable(run.index[shown].get_level_values(key))
    for label in run.labels:
        yield readable(label), _sortable(run.episodes[label].iloc[shown].map(readable))
    yield "Steps", run.lengths[shown]
    yield "Return", scores.returns.iloc[shown]
    yield "Baseline", focus.baseline.returns.iloc[shown]
    if scores.advantages is not None and run.groups is not None:
        yield "Group", _sortable(pd.Index([*run.groups[1], ""])[run.groups[0][shown]])
        yield "Advantage", scores.advantages.iloc[shown]
    if scores.outcome is not None:
        yield signal_label(scores.spec, str(scores.outcome.name)), scores.outcome.iloc[shown]
    for name, paid in zip(scores.bucket_names, scores.buckets_of(scores.matrix[shown]).T, strict=True):
        yield readable(name), paid


def _sortable(ids: pd.Index[str] | pd.Series[str]) -> Any:
    """Ids that are all plain whole numbers sort as numbers."""
    return ids.astype(int) if ids.str.fullmatch(r"0|[1-9][0-9]{0,14}").all() else ids
