"""Which weights give the ranking I want?"""

import streamlit as st

from rewards.analysis.fit.fitting import check_fittable
from rewards.core.errors import RewardError
from rewards.ui import session, shell
from rewards.ui.fit import pairs, preferences, result, scenes, sensitivity
from rewards.ui.present import capture
from rewards.views.text import sentence

desk = session.desk()
scores = desk.scores(per_agent=True)
try:
    check_fittable(scores)
except RewardError as reason:
    message = sentence(str(reason))
    if desk.run.row_kind == "iteration":
        message += (
            " Move its weights by hand on Tune. To fit them, record some episodes with `rewards.Recorder` and open "
            "those on Runs."
        )
    raise shell.NothingToShow(message) from None

with st.container(horizontal=True, vertical_alignment="center"):
    mode = preferences.choose_mode(desk, scores)
    st.space("stretch")
    request = preferences.choose_locks(desk, scores)

pair = None
if mode == preferences.PAIRS:
    question_column, ranking_column = st.columns([2.2, 1], border=True)
    change_column = ranking_column
    with question_column:
        request, pair = pairs.judge(desk, scores, request)
else:
    question_column, ranking_column, change_column = st.columns([1.1, 1.2, 1.3], border=True)
    ask = preferences.choose_outcome if mode == preferences.OUTCOME else preferences.choose_order
    with question_column:
        request = ask(desk, scores, request)
proposal = result.propose(scores, request)
capture.offer(lambda: scenes.of_page(scores, pair, proposal, mode))
with ranking_column:
    result.alignment(desk, proposal)
    result.outcome_chart(proposal)
if mode != preferences.PAIRS:
    with question_column if mode == preferences.OUTCOME else ranking_column:
        result.policy_chart(proposal)
with change_column:
    result.change(desk, proposal)

sensitivity.show(desk, scores)
