"""The Runs page's form for recording a domain's scripted policies."""

from functools import partial
from typing import Any

import streamlit as st

from rewards.core.domains import domains
from rewards.core.spec.spec import Spec
from rewards.training.catalog import simulated_domains, simulator_of
from rewards.training.simulator import Simulation
from rewards.ui import acting, job_watch, pickers
from rewards.ui.runs import env_settings
from rewards.workspace import jobs
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import data_folder
from rewards.workspace.jobs import Job, JobKind, JobReporter

SIMULATION = JobKind("simulation", page="runs")
MOST_EPISODES = 2000
MOST_AT_ONCE = 4  # on the server


def show(desk: Desk) -> None:
    """Draw the form. Sending it starts a job, which simulates under the domain's own reward and stores the run."""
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
        is_busy = jobs.under_way(desk.folder, SIMULATION) is not None
        is_sent = acting.button("Simulate", about=domain, disabled=is_busy, widget=st.form_submit_button)
    job_watch.under_form(desk, SIMULATION, partial(_start, desk, domain, episodes, seed) if is_sent else None)


def _start(desk: Desk, domain: str, episodes: int, seed: int) -> Job:
    simulator = simulator_of(domain)
    settings = simulator.settings(**env_settings.chosen(domain, "simulate"))

    def simulate(reporter: JobReporter) -> str:
        def on_episode(done: int, total: int) -> None:
            reporter.progress(f"Episode {done:,} of {total:,}", done / total)

        run = simulator.record(settings, Simulation(Spec.load(domain), episodes, seed, on_episode))
        return data_folder.store_run(f"{domain.capitalize()}, {episodes} episodes, seed {seed}", run)

    return jobs.start(desk.folder, SIMULATION, desk.ref.ref, simulate, most_running=MOST_AT_ONCE)
