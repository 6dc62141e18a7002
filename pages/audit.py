"""What is wrong with this reward?"""

import streamlit as st

from rewards.ui import session
from rewards.ui.audit import cards, hunted, lists
from rewards.ui.hunt import exploits

desk = session.desk()
with st.container(gap="xsmall"):
    review = cards.review(desk)
    exploit = exploits.latest_in(desk, desk.spec)
    cards.summary(desk, review, hunt_found_exploit=exploit is not None)
    hunted.show(desk, exploit)
cards.show(desk, review)

left, right = st.columns(2, border=True)
with left:
    lists.expectations(desk, review)
with right:
    lists.silenced(desk, review)
lists.checked(review)
