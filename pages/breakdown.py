"""Where does the reward come from?"""

import streamlit as st

from rewards.ui import session, shell
from rewards.ui.breakdown import episode_table
from rewards.ui.breakdown import groups as group_sections
from rewards.ui.breakdown import sections as breakdown
from rewards.ui.breakdown.focus import choose_focus
from rewards.ui.toolbar import toolbar
from rewards.views import groups as groups_view
from rewards.views.text import markdown

desk = session.desk()
toolbar.show(desk)
if desk.run.row_kind == "iteration":
    raise shell.NothingToShow("This log has training iterations, not episodes. Its curves are on Tune.")
focus = choose_focus(desk)
if caveats := groups_view.caveats(desk.run):
    st.caption(markdown(" ".join(caveats)))

for sections in (
    (breakdown.waterfall, breakdown.term_shares),
    *[(group_sections.influence, group_sections.flat_groups)] * (focus.scores.grouped is not None),
    (breakdown.across_episodes, *[breakdown.over_steps] * (not desk.run.one_step)),
    (breakdown.against_baseline, breakdown.why_outranks),
):
    for column, section in zip(st.columns(len(sections), border=True), sections, strict=True):
        with column:
            section(focus)

episode_table.show(focus)
