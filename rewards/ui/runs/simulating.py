"""The Runs page's form for recording a domain's scripted policies."""

from typing import Any

import streamlit as st

from rewards.core.domains import domains
from rewards.core.spec.spec import Spec
from rewards.training.catalog import simulated_domains, simulator_of
from rewards.training.simulator import Simulation
from rewards.ui import pickers
from rewards.ui.runs import env_settings
from rewards.workspace import library
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef

MOST_EPISODES = 2000


def show(desk: Desk) -> None:
    """Draw the form. When it is sent, simulate under the domain's own reward, and store and open the new run."""
    titles = {name: domains()[name].title for name in simulated_domains()}
    style: dict[str, Any] = {"widget": st.segmented_control, "required": True, "label_visibility": "collapsed"}
    domain = pickers.one(desk, "simulate", "Domain", titles, desk.run.domain, **style)
    simulator = simulator_of(domain)
    with st.form("simulate", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            episodes = st.number_input("Episodes", 1, MOST_EPISODES, simulator.form_episodes, width=140)
            seed = st.number_input("Seed", 0, 2**31, 1, width=140)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            env_settings.show(domain, "simulate")
        is_sent = st.form_submit_button("Simulate")
    if not is_sent:
        return
    bar = st.progress(0.0, "Starting")

    def show_progress(done: int, total: int) -> None:
        bar.progress(done / total, f"Episode {done} of {total}")

    settings = simulator.settings(**env_settings.chosen(domain, "simulate"))
    run = simulator.record(settings, Simulation(Spec.load(domain), episodes, seed, show_progress))
    desk.open(RunRef(library.store_run(f"{domain.capitalize()}, {episodes} episodes, seed {seed}", run)))
    st.rerun()
