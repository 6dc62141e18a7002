"""How would an agent cheat this?"""

import streamlit as st

from rewards.ui import env_jobs, session
from rewards.ui.hunt import controls, jobs, results, waiting
from rewards.ui.toolbar import toolbar

desk = session.desk()
latest, with_results = jobs.current(desk)
if latest:
    results.turn_to_its_run(desk, latest)
desk.view["job"] = [latest.job.id] if latest and latest.job.is_of(desk.ref.ref) else []
toolbar.show(desk, per_agent=True)
if latest and latest.job.running:
    waiting.under_way(latest.job)
else:
    with st.container():
        if latest:
            env_jobs.show_why_no_results(latest.job)
            latest.job.mark_seen()
    if with_results and with_results.found:
        results.show(desk, with_results, with_results.found)
    else:
        controls.check_can_hunt(desk)
        waiting.introduction(desk, latest.details if latest and latest.job.is_of(desk.ref.ref) else None)
