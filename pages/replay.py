"""What did the agent do, and what was it paid at each step?"""

import streamlit as st

from rewards.ui import components, pickers, player, scenes, session, toolbar

desk = session.desk()
toolbar.show(desk)
scores = desk.scores()

with st.container(horizontal=True, vertical_alignment="center"):
    episode = pickers.episode(desk, scores, step_buttons=True)
    window = pickers.window(desk, player.windows(scores, episode))
    signals = [] if scenes.has_scene(desk.run) else pickers.signals(desk, scenes.default_signals(scores))

scene = scenes.scene(desk.run, desk.run.layout.rows(episode)[window], signals)
components.mount(
    "player",
    *player.payload(scores, desk.baseline_scores(), desk.original, episode, window, scene, desk.view),
)
