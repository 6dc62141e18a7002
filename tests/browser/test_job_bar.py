from playwright.sync_api import expect

from rewards.workspace import jobs
from rewards.workspace.hosting import server


def test_a_job_s_button_works_when_pressed_before_the_page_s_scripts_have_loaded(app, server_home):
    """Streamlit then takes the click itself, and reruns only the bar."""
    workspace = server_home / "workspaces" / server.OWNERS_WORKSPACE
    jobs.start(workspace, jobs.JobKind("simulation", page="runs"), "text", lambda _: None, most_running=1).wait(30)
    app.open(run="trading")
    button = app.page.locator("[class*=st-key-results_]")
    button.evaluate("it => { it.className = ''; it.querySelector('button').click() }")  # our scripts go by that class
    expect(app.page).to_have_title("Runs · Reward Desk")
    app.settle()
    assert app.params["run"] == ["text"]
