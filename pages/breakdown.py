"""Where does the reward come from?"""

import streamlit as st

from rewards.ui import breakdown, session, toolbar

desk = session.desk()
toolbar.show(desk)
focus = breakdown.choose_focus(desk)

for sections in (
    (breakdown.waterfall, breakdown.term_shares),
    (breakdown.across_episodes, breakdown.over_steps),
    (breakdown.against_baseline, breakdown.why_outranks),
):
    for column, section in zip(st.columns(2, border=True), sections, strict=True):
        with column:
            section(focus)

breakdown.episode_table(focus)
