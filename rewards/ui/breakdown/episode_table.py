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
from rewards.ui import acting, session
from rewards.ui.breakdown.focus import Focus

MOST_ROWS = 10_000


def show(focus: Focus) -> None:
    """Show the episodes that pass the filters, best paid first. Of too many, it shows the best and the worst."""
    scores = focus.scores
    best_first = standing(scores)[0]
    shown = best_first[focus.filtered[best_first]]
    title = "Every episode"
    caption = "Click a heading to sort. Tick a row to replay it."
    if len(shown) > MOST_ROWS:
        title = f"The best and worst {MOST_ROWS // 2:,} of {len(shown):,}"
        caption += " The download has them all."
        shown = np.concatenate([shown[: MOST_ROWS // 2], shown[-MOST_ROWS // 2 :]])
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(title, anchor=False, width="content")
        st.caption(caption)
        st.download_button(
            "Download CSV",
            lambda: "".join(results.csv_lines(results.as_table(scores)[focus.filtered])),
            "episodes.csv",
            "text/csv",
            icon=":material/download:",
            on_click="ignore",
        )

    # Columns go by their numbers, since two may have one title.
    columns = {str(number): column for number, column in enumerate(_columns(focus, shown))}
    table = pd.DataFrame({key: np.asarray(values) for key, (_, values) in columns.items()})
    config = {key: _column_config(column_title, table[key]) for key, (column_title, _) in columns.items()}

    def replay(event: Any) -> None:
        for row in event.selection.rows:
            session.open_replay(*scores.run.ids[shown[row]])

    style: dict[str, Any] = {"hide_index": True, "column_config": config, "selection_mode": "single-row"}
    acting.take(st.dataframe, table, replay, key="episodes", about=hash(shown.tobytes()), **style)


def _columns(focus: Focus, shown: Ints) -> Iterator[tuple[str, Any]]:
    """Each column's title, and its values for the episodes at the positions `shown`."""
    scores = focus.scores
    run = scores.run
    yield "Rank", standing(scores)[1][shown]
    for key in run.keys:
        yield readable(key), _sortable(run.index[shown].get_level_values(key))
    for label in run.labels:
        yield readable(label), _sortable(run.episodes[label].iloc[shown].map(readable))
    yield "Steps", run.lengths[shown]
    yield "Return", scores.returns.iloc[shown]
    yield "Baseline", focus.baseline.returns.iloc[shown]
    if scores.advantages is not None and run.groups is not None:
        group_numbers, group_names = run.groups
        yield "Group", _sortable(pd.Index([*group_names, ""])[group_numbers[shown]])  # −1, for no group, takes ""
        yield "Advantage", scores.advantages.iloc[shown]
    if scores.outcome is not None:
        yield signal_label(scores.spec, str(scores.outcome.name)), scores.outcome.iloc[shown]
    for name, paid in zip(scores.bucket_names, scores.buckets_of(scores.matrix[shown]).T, strict=True):
        yield readable(name), paid


def _column_config(title: str, values: pd.Series[Any]) -> Any:
    if values.dtype == float:
        return st.column_config.NumberColumn(title, format="%.4f")
    return st.column_config.Column(title)


def _sortable(ids: pd.Index[str] | pd.Series[str]) -> Any:
    """Ids that are all plain whole numbers sort as numbers."""
    return ids.astype(int) if ids.str.fullmatch(r"0|[1-9][0-9]{0,14}").all() else ids
