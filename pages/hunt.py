"""How would an agent cheat this?"""

import streamlit as st

from rewards.ui import env_jobs, session, shell
from rewards.ui.hunt import controls, jobs, results, waiting

desk = session.desk()
latest, with_results = jobs.current(desk)
if latest:
    with shell.redrawn_if_run_changes(desk):
        results.turn_to_its_run(desk, latest)
desk.view["job"] = [latest.job.id] if latest and latest.job.is_of(desk.ref.ref) else []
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
