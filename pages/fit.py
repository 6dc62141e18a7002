"""Which weights give the ranking I want?"""

import streamlit as st

from rewards.analysis.fit.fitting import check_fittable
from rewards.core.errors import RewardError
from rewards.ui import session, shell
from rewards.ui.fit import pairs as fit_pairs
from rewards.ui.fit import preferences as fit_wishes
from rewards.ui.fit import result as fit_result
from rewards.ui.fit import sensitivity as fit_sensitivity
from rewards.ui.toolbar import toolbar
from rewards.views.text import sentence

desk = session.desk()
toolbar.show(desk, per_agent=True)
scores = desk.scores(per_agent=True)
try:
    check_fittable(scores)
except RewardError as reason:
    raise shell.NothingToShow(sentence(str(reason))) from None

with st.container(horizontal=True, vertical_alignment="center"):
    mode = fit_wishes.choose_mode(desk, scores)
    st.space("stretch")
    request = fit_wishes.choose_locks(desk, scores)

if mode == fit_wishes.PAIRS:
    asking, answer = st.columns([2.2, 1], border=True)
    ranking = changing = answer
    ask = fit_pairs.judge
else:
    asking, ranking, changing = st.columns([1.1, 1.2, 1.3], border=True)
    ask = fit_wishes.choose_outcome if mode == fit_wishes.OUTCOME else fit_wishes.choose_order
with asking:
    request = ask(desk, scores, request)
proposal = fit_result.propose(scores, request)
with ranking:
    fit_result.alignment(proposal)
    fit_result.outcome_chart(proposal)
if mode != fit_wishes.PAIRS:
    with asking if mode == fit_wishes.OUTCOME else ranking:
        fit_result.policy_chart(proposal)
with changing:
    fit_result.change(desk, proposal)

fit_sensitivity.show(desk, scores)
