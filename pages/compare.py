"""How do these rewards differ, and where does it matter?"""

import streamlit as st

from rewards.reports.story import comparing, drafting
from rewards.ui import session
from rewards.ui.compare import choosing, results
from rewards.ui.present import capture
from rewards.views.text import markdown
from rewards.workspace.compare_choice import choice_on

desk = session.desk()
choice = choice_on(desk)
choosing.show(desk, choice)
if choice.problems:
    st.warning("  \n".join(map(markdown, choice.problems)))
if choice.request:
    request = choice.request
    results.show(desk, request, choice.pair)
    capture.offer(lambda: drafting.worded(desk.shown_run, comparing.scene_for(desk.run, request)))
elif len(choice.titles) > 2:
    st.info("Choose two rewards or more above, to see them side by side.")
else:
    st.info(
        "This run has one reward so far. Move a slider on Tune, and the edit shows here beside the original. "
        "Save each version under a name to compare up to eight."
    )
