"""How do I explain it to someone else?"""

import streamlit as st

from rewards.ui import session
from rewards.ui.present import download, editing, presenting

showing = presenting.Showing.on(session.desk())
with st.container(horizontal=True, vertical_alignment="center", gap="medium", key="story_bar"):
    presenting.chooser(showing)
    st.space("stretch")
    is_editing = presenting.edit_switch(showing)
    presenting.file_menu(showing)
    download.menu(showing.desk, showing.story)

if is_editing:
    form_column, deck_column = st.columns([2, 5])
    with form_column, st.container(border=True, gap="xsmall", key="story_form"):
        editing.show(showing)
    with deck_column:
        presenting.deck(showing)
else:
    presenting.deck(showing)
