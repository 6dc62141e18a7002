"""What is wrong with this reward?"""

import streamlit as st

from rewards.ui import session
from rewards.ui.audit import cards as audit_cards
from rewards.ui.audit import lists as audit_lists
from rewards.ui.toolbar import toolbar

desk = session.desk()
toolbar.show(desk, per_agent=True)
with st.container(gap="xsmall"):
    review = audit_cards.review(desk)
    audit_cards.summary(desk, review)
audit_cards.cards(desk, review)

for column, section in zip(st.columns(2, border=True), (audit_lists.expectations, audit_lists.silenced), strict=True):
    with column:
        section(desk, review)
audit_lists.checked(review)
