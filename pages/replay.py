"""What did the agent do, and what was it paid at each step?"""

import streamlit as st

from rewards.domains.grid import scene as arena
from rewards.ui import components, pickers, session, shell
from rewards.ui.toolbar import toolbar
from rewards.views import lineup, player, scenes

desk = session.desk()
toolbar.show(desk, per_agent=True)
if not desk.run.has_steps:
    raise shell.NothingToShow("This log has no steps to replay. To keep them, record with `rewards.Recorder`.")
scores, baseline = desk.scores(per_agent=True), desk.baseline_scores(per_agent=True)

with st.container(horizontal=True, vertical_alignment="center"):
    by_group = lineup.applies(desk.run) and desk.run.groups is not None
    episode = pickers.group(desk, scores) if by_group else pickers.episode(desk, scores, step_buttons=True)
    if arena.has_map(desk.run, episode):
        followed = [episode, *pickers.beside(desk, scores)]
        name, payload = "arena", arena.payload(scores, baseline, desk.original, followed, desk.view)
    elif lineup.applies(desk.run):
        name, payload = "lineup", lineup.payload(scores, baseline, desk.original, episode)
    else:
        window = pickers.window(desk, player.windows(scores, episode))
        signals = [] if scenes.has_scene(desk.run) else pickers.signals(desk, scenes.default_signals(scores))
        scene = scenes.scene(desk.run, episode, window, signals)
        name, payload = "player", player.payload(scores, baseline, desk.original, episode, window, scene, desk.view)
    if name != "lineup" and (push := lineup.push_sentence(scores, baseline, episode)):
        st.markdown(push, width="content", help="Its advantage within its group")

components.mount(name, *payload)
