"""Where does the reward come from?"""

from collections.abc import Callable

import streamlit as st

from rewards.ui import session
from rewards.ui.breakdown import episode_table, groups, iterations, over_training, sections
from rewards.ui.breakdown.focus import Focus, choose_focus
from rewards.views.groups import caveats
from rewards.views.text import markdown
from rewards.workspace.desk import Desk


def side_by_side(focus: Focus, *cards: Callable[[Focus], None]) -> None:
    """Show one row of the page, with each of `cards` in a bordered column."""
    for column, card in zip(st.columns(len(cards), border=True), cards, strict=True):
        with column:
            card(focus)


def show_episodes(desk: Desk) -> None:
    """The page for a run of steps or episodes."""
    focus = choose_focus(desk)
    if sentences := caveats(desk.run):
        st.caption(markdown(" ".join(sentences)))

    side_by_side(focus, sections.waterfall, sections.term_shares)
    has_order = over_training.show(focus)
    if focus.scores.grouped is not None:
        side_by_side(focus, groups.influence, groups.flat_groups)
    if desk.run.one_step:
        side_by_side(focus, sections.across_episodes)
    else:
        side_by_side(focus, sections.across_episodes, sections.over_steps)
    side_by_side(focus, sections.against_baseline, sections.why_outranks)
    if not has_order:
        over_training.offer(desk)

    episode_table.show(focus)


desk = session.desk()
if desk.run.row_kind == "iteration":
    iterations.show(desk)
else:
    show_episodes(desk)
