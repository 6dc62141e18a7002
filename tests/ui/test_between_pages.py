"""What one page leaves for the next, with no browser."""

import pytest
from streamlit.testing.v1 import AppTest

from rewards.analysis.audit.finding import Evidence
from rewards.reports.story import catalog
from rewards.ui import job_watch
from rewards.ui.audit import cards
from rewards.ui.present import download, other_run
from rewards.ui.present.presenting import Showing
from rewards.ui.replay import controls
from rewards.ui.runs import mapping
from rewards.ui.runs.simulating import SIMULATION
from rewards.ui.toolbar import audit_badge
from rewards.views import panel, player, signals
from rewards.views.scenes import ReplayRequest
from rewards.workspace import jobs
from rewards.workspace.compare_choice import choice_on
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import data_folder, server
from rewards.workspace.library import RunRef
from rewards.workspace.saving.store import Workspace, folder_of

LOG = "t,reward_a,reward_b,reward\n0,1,2,3\n1,3,1,4\n0,1,1,2\n1,0,1,1\n"
NOTICES = """
import streamlit as st
from rewards.ui import saved_work, session
saved_work.show(session.desk(), st.container())
"""


@pytest.fixture
def desk(write, monkeypatch):
    monkeypatch.setattr(server, "_server_address", "127.0.0.1")
    return Desk(RunRef(str(write("log.csv", LOG))), workspace=Workspace(folder_of(None)))


@pytest.fixture
def state(monkeypatch, desk):
    monkeypatch.setattr("streamlit.session_state", found := {"desk": desk})
    return found


@pytest.mark.parametrize(("has_waited", "is_opened"), [(False, False), (True, True)])
def test_runs_opens_what_a_job_made_only_for_one_who_waited_there(desk, state, has_waited, is_opened):
    made = data_folder.store_file("made.csv", b"reward\n1\n")
    job = jobs.start(desk.folder, SIMULATION, desk.ref.ref, lambda _: made, most_running=1)
    job.wait(60)
    state["jobs_started_here"] = {job.id: "runs"} if has_waited else {}
    job_watch.open_what_was_made(desk, SIMULATION)
    assert (desk.ref.ref == made, job.is_seen) == (is_opened, is_opened)
    assert any("“made.csv” is now the open run" in notice.text for notice in desk.notices) == is_opened


def test_only_a_finished_count_of_this_rewards_findings_waits_for_tune(desk, state, monkeypatch):
    def outlasts_another_page(count):
        state["audit_count"], desk.page = count, "replay"
        audit_badge.show(desk)
        return "audit_count" in state

    monkeypatch.setattr(audit_badge, "REST_SECONDS", 0)
    with audit_badge._ONE_AT_A_TIME:
        assert not outlasts_another_page(audit_badge.Count(desk.shown_run, desk.spec))
    finished = audit_badge.Count(desk.shown_run, desk.spec)
    assert finished.done.wait(60)
    assert outlasts_another_page(finished)
    desk.edit(desk.spec.set({"reward_a": 2}))
    assert not outlasts_another_page(finished)


def test_asking_for_a_report_leaves_compare_following_the_baseline(desk, state):
    desk.edit(desk.spec.set({"reward_a": 2}))
    download.ask_with_comparison(desk)
    desk.pin()
    desk.edit(desk.spec.set({"reward_a": 3}))
    assert choice_on(desk).chosen == ["own", "baseline", "unedited:own"]


def test_a_report_takes_a_story_of_the_open_run_and_the_other_stays(desk, state):
    log = desk.ref
    desk.open(RunRef("trading"))
    theirs = catalog.keep(desk, catalog.story_at(desk, "trading"))
    desk.open(log)
    catalog.choose(desk, theirs)
    assert other_run.applies(Showing.on(desk))
    assert other_run.leave_for_report(Showing.on(desk)).ref == catalog.DRAFT
    assert (len(catalog.made_on(desk, "trading")), catalog.made_on(desk, log.ref)) == (1, [])


def test_episodes_that_a_counter_tells_apart_are_not_said_to_have_no_column(desk):
    assert mapping.automatic(desk.run, {}, "episode") == "Worked out (automatic)"


def test_the_notice_of_a_links_changes_can_be_hidden_and_then_waits_on_runs(desk):
    def buttons_on(page):
        app = AppTest.from_string(NOTICES)
        app.session_state["desk"] = again = Desk(desk.ref, workspace=desk.workspace)
        again.open_version()
        again.page = page
        return again, {button.label: button for button in app.run().button}

    desk.edit(desk.spec.set({"reward_a": 2}))
    linked = Desk.at({"run": [desk.ref.ref], "set": ["reward_b=5"]}, desk.workspace)
    linked.edit(linked.spec.set({"reward_b": 6}))
    linked.open_version()
    assert not buttons_on("present")[1]
    shown, buttons = buttons_on("tune")
    buttons["Hide"].click().run()
    shown.sync()
    assert not buttons_on("tune")[1]
    assert "Show them" in buttons_on("runs")[1]


def test_under_a_filter_the_panel_does_not_speak_for_the_whole_run(desk):
    def is_partial():
        return panel.payload(desk.scores(), desk.baseline_scores(), desk.original)["partial"]

    assert not is_partial()
    desk.where = "reward_a > 2"
    assert is_partial()


def test_evidence_opens_the_part_of_a_long_replay_that_holds_its_step(write, state, monkeypatch):
    monkeypatch.setattr(player, "WINDOW_STEPS", 10)
    monkeypatch.setattr(signals, "USUAL_WIDTH", 1)  # so with two signals drawn, a part has 5 steps
    log = "episode,step,x,y,reward\n" + "".join(f"a,{step},{step},1,1\n" for step in range(30))
    desk = state["desk"] = Desk(RunRef(str(write("long.csv", log))), page="replay")
    cards._replay(desk, Evidence("a", None, 12))
    request = ReplayRequest(desk.scores(), desk.baseline_scores(), desk.original, 0, signals=["x", "y"])
    assert controls._window(desk, request) == slice(10, 15)
