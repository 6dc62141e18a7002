"""The Breakdown page's sections for a run with groups. They cover the whole run, since a filter would split groups."""

import pandas as pd
import streamlit as st

from rewards.analysis import group_health
from rewards.core.errors import counted
from rewards.ui.breakdown.focus import Focus
from rewards.ui.cards import chart, heading
from rewards.views.figures import breakdown as figures
from rewards.views.groups import RULES
from rewards.views.text import markdown


def influence(focus: Focus) -> None:
    scores, found = focus.scores, focus.scores.grouped
    assert found is not None
    all_weighted = found.rule == "gdpo" or set(scores.terms.columns) <= set(scores.spec.model.terms)
    scale = " Scaling every weight together changes nothing." * (found.rule != "none" and all_weighted)
    heading("Which terms decide within a group?", f"The trainer learns from advantages ({RULES[found.rule]}).{scale}")
    shares = group_health.influence(scores, found).dropna().sort_values(ascending=False)
    if shares.empty:
        st.info("None does: every group is flat.")
        return
    names = figures.largest(dict(zip(shares.index, shares, strict=True)))
    rows = [figures.Bar(focus.label(it), shares[it], focus.color(it)) for it in names]
    chart(figures.bars(rows, "Share of variance in advantages", as_shares=True), "influence")
    for name, sentence in group_health.cancellations(scores, found).items():
        st.caption(markdown(f"{focus.label(name)}. {sentence}"))


def flat_groups(focus: Focus) -> None:
    found = focus.scores.grouped
    assert found is not None
    table = group_health.spreads(focus.scores, found)
    flat, nearly = (int((table["state"] == state).sum()) for state in ("flat", "nearly flat"))
    heading(
        "Which groups teach little?",
        f"Of {counted(len(table), 'group')}, {flat:,} flat and {nearly:,} nearly flat. Narrowest first.",
    )
    columns = {
        "Group": table.index,
        "Episodes": table["size"].astype(int),
        "Lowest": table["low"],
        "Highest": table["high"],
    }
    shown = pd.DataFrame({**columns, "Spread": table["high"] - table["low"], "State": table["state"].str.capitalize()})
    numbers = {name: st.column_config.NumberColumn(format="%.3f") for name in ("Lowest", "Highest", "Spread")}
    st.dataframe(shown.sort_values("Spread", na_position="first"), hide_index=True, height=300, column_config=numbers)
