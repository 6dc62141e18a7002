from contextlib import closing

import gymnasium
import pytest
from playwright.sync_api import expect

import rewards
from rewards.core.files import HOME_VARIABLE
from rewards.workspace import library

PATIENCE = 240_000
# A step costs 1 and pays `upright`. So dropping the pole wins while `upright` is under 1, and balancing it after.
SPEC = """
trainer.env = "CartPole-v1"
terms.time = { formula = "1", weight = -1 }
terms.upright = { formula = "1", weight = 0.5, min = 0, max = 2 }
"""


@pytest.fixture
def recording(tmp_path):
    recorder = rewards.Recorder(tmp_path / "pole", spec=rewards.Spec.parse(SPEC))
    with closing(recorder.wrap(gymnasium.make("CartPole-v1"))) as env:
        env.reset(seed=0)
        while not env.step(0)[2]:
            pass
    return tmp_path / "pole"


def test_a_hunt_outlasts_the_page_and_its_winner_changes_during_a_drag(app, recording, server_home, monkeypatch):
    page = app.page
    page.goto(f"{app.address}/hunt?run={recording}&set=upright%3D0.25")
    expect(page.get_by_role("textbox", name="Environment")).to_have_value("CartPole-v1")
    app.click("Settings")
    page.get_by_role("spinbutton", name="Seconds", exact=True).fill("5")
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Hunt for an exploit").click()
    expect(page.get_by_role("button", name="Stop and keep")).to_be_visible()
    page.reload()
    banner = page.locator(".winner")
    expect(banner).to_contain_text("Misses the goal", timeout=PATIENCE)
    expect(page.locator(".duel .timeline")).to_have_count(2)
    app.settle()
    assert app.value("upright") == 0.25

    monkeypatch.setenv(HOME_VARIABLE, str(server_home))
    joined = rewards.load(library.path_of(app.params["run"][0]))
    steps = joined.episodes.groupby("policy")["steps"].mean()
    policies = app.view("v.bulk.behaviours.map(it => it.policy)")
    assert app.returns == pytest.approx((-0.75 * steps[policies]).tolist())
    heights = app.view("v.charts[0].points.map(it => it[1])")

    app.press_slider("upright", to=1)
    expect(banner).to_contain_text("Reaches the goal")
    assert app.params["set"] == ["upright=0.25"]  # Python has not heard of it
    terms = rewards.score(joined, joined.spec.set({"upright": 2})).terms
    python = (terms["time"] + terms["upright"]).groupby(joined.episodes["policy"]).mean()
    assert app.returns == pytest.approx(python[policies].tolist())
    winner = page.locator(".winner-name").inner_text().lower().replace(" ", "_")
    assert steps[winner] == steps.max()
    assert app.view("v.charts[0].points.map(it => it[1])") != heights

    top = app.knob("upright").bounding_box()["y"]
    app.release()
    expect(page.get_by_text("The reward has changed since this hunt")).to_be_visible()
    assert app.knob("upright").bounding_box()["y"] == top


def test_ten_tabs_fit_and_a_run_with_no_environment_is_told_so(app):
    page = app.page
    page.set_viewport_size({"width": 1366, "height": 768})
    page.goto(f"{app.address}/hunt?run=robot")
    expect(page.get_by_text("no environment to hunt in")).to_be_visible()
    titles = ["Runs", "Tune", "Breakdown", "Replay", "Audit", "Hunt", "Train", "Fit", "Compare", "Present"]
    boxes = [page.get_by_role("link", name=title, exact=True).bounding_box() for title in titles]
    lefts = [box["x"] for box in boxes]
    assert lefts == sorted(lefts)
    assert lefts[-1] + boxes[-1]["width"] < page.get_by_placeholder("Filter by").bounding_box()["x"]
