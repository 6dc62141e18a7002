"""How do I explain it to someone else?"""

import streamlit as st

from rewards.ui import session
from rewards.ui.present import behind, download, editing, other_run, presenting

showing = presenting.Showing.on(session.desk())
if download.is_wanted() and other_run.applies(showing):
    showing = other_run.leave_for_report(showing)
is_of_other_run = other_run.applies(showing)
with st.container(horizontal=True, vertical_alignment="center", gap="medium", key="story_bar"):
    presenting.chooser(showing)
    st.space("stretch")
    is_editing = not is_of_other_run and presenting.edit_switch(showing)
    presenting.file_menu(showing)
    if not is_of_other_run:
        download.menu(showing.desk, showing.story)

with st.container():  # always there, so that the scene keeps its place
    if not is_of_other_run:
        behind.notice(showing.desk, showing.story, "page")

if is_of_other_run:
    other_run.show(showing)
elif is_editing:
    form_column, deck_column = st.columns([2, 5])
    with form_column, st.container(border=True, gap="xsmall", key="story_form"):
        editing.show(showing)
    with deck_column:
        presenting.deck(showing)
else:
    presenting.deck(showing)
