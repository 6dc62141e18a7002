"""The Breakdown page's sections for a run with groups. They cover the whole run, since a filter would split groups."""

import pandas as pd
import streamlit as st

from rewards.analysis import group_health
from rewards.core.errors import counted
from rewards.core.scoring.advantages import UNSCALED
from rewards.ui.breakdown.focus import Focus
from rewards.ui.cards import chart, heading
from rewards.views.figures import breakdown
from rewards.views.groups import RULES
from rewards.views.text import markdown


def influence(focus: Focus) -> None:
    """Chart each term's share of the variance in advantages, and name the terms that cancel out within groups."""
    scores = focus.scores
    grouped = scores.grouped
    assert grouped is not None
    caption = f"The trainer learns from advantages ({RULES[grouped.rule]})."
    all_weighted = grouped.rule == "gdpo" or set(scores.terms.columns) <= set(scores.spec.model.terms)
    if grouped.rule not in UNSCALED and all_weighted:
        caption += " Scaling every weight together changes nothing."
    heading("Which terms decide within a group?", caption)
    shares = group_health.influence(scores, grouped).dropna().sort_values(ascending=False)
    if shares.empty:
        st.info("None does: every group is flat.")
        return
    terms = breakdown.largest(dict(zip(shares.index, shares, strict=True)))
    rows = [breakdown.Bar(focus.label(term), shares[term], focus.color(term)) for term in terms]
    chart(breakdown.bars(rows, "Share of variance in advantages", as_shares=True), "influence")
    for term, sentence in group_health.cancellations(scores, grouped).items():
        st.caption(markdown(f"{focus.label(term)}. {sentence}"))


def flat_groups(focus: Focus) -> None:
    """List the groups by the spread of their returns, narrowest first."""
    grouped = focus.scores.grouped
    assert grouped is not None
    spreads = group_health.spreads(focus.scores, grouped).query("picked")
    flat = int((spreads["state"] == "flat").sum())
    nearly_flat = int((spreads["state"] == "nearly flat").sum())
    heading(
        "Which groups teach little?",
        f"Of {counted(len(spreads), 'group')}, {flat:,} flat and {nearly_flat:,} nearly flat. Narrowest first.",
    )
    table = pd.DataFrame(
        {
            "Group": spreads.index,
            "Episodes": spreads["size"].astype(int),
            "Lowest": spreads["low"],
            "Highest": spreads["high"],
            "Spread": spreads["high"] - spreads["low"],
            "State": spreads["state"].str.capitalize(),
        }
    )
    numbers = {name: st.column_config.NumberColumn(format="%.3f") for name in ("Lowest", "Highest", "Spread")}
    st.dataframe(table.sort_values("Spread", na_position="first"), hide_index=True, height=300, column_config=numbers)
