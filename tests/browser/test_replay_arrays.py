"""Arrays and paths in the player, on the page and in a report."""

import base64
import io

import numpy as np
import pyarrow as pa
import pytest
from PIL import Image
from playwright.sync_api import expect

import rewards
from rewards.cli.main import main

SPEC = """
terms.early = { formula = "observation[1]", weight = 1, min = 0, max = 4 }
terms.late = { formula = "observation[0]", weight = 0, min = 0, max = 4 }
"""
LEAST_PAID, BEST_PAID = "rgb(150,45,160)", "rgb(220,195,20)"


@pytest.fixture
def walk(tmp_path):
    """Episodes of ten steps and of five. The observation is [t, 9 - t], and force k is (t - 5) × (k + 20)."""
    time = np.r_[0:10, 0:5].astype(float)
    steps = {
        "episode": ["long"] * 10 + ["short"] * 5,
        "observation": np.c_[time, 9 - time].tolist(),
        "forces": np.outer(time - 5, np.arange(20, 32)).reshape(-1, 4, 3).tolist(),
    }
    rewards.Run(pa.table(steps), rewards.Spec.parse(SPEC)).save(tmp_path / "walk")
    return tmp_path / "walk"


def test_arrays_are_lines_or_heat_with_their_values_and_the_url_keeps_the_choice(app, walk):
    app.open("replay", run=walk, episode="long", step=2)
    expect(app.page.locator(".array.lines .line")).to_have_count(2)
    expect(app.page.locator(".lane-head").first).to_have_text("Observation2.007.00")
    strip = app.page.locator(".heat-strip")
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(strip.get_attribute("href").split(",")[1]))))
    assert pixels[..., 3] == pytest.approx(255 * np.outer(range(20, 32), abs(np.arange(10) - 5)) / 155, abs=1)
    assert pixels[0, 0, 0] > pixels[0, 0, 2] and pixels[0, 9, 0] < pixels[0, 9, 2]  # orange below 0, blue above
    box = strip.bounding_box()
    app.page.mouse.move(box["x"] + 0.95 * box["width"], box["y"] + 5)
    expect(app.page.locator(".tooltip")).to_contain_text("Forces [3, 2]124.0")
    app.click("Signals and path")
    expect(app.page.get_by_text("Forces · 4 × 3")).to_be_visible()
    app.page.get_by_role("radio", name="Lines").click()
    expect(app.page.locator(".array.lines .line")).to_have_count(14)
    app.settle()
    assert app.params["arrays"] == ["lines"]
    app.open("replay", run=walk, episode="long", step=2, signal=["forces_4", "nothing"], path="off")
    expect(app.page.locator(".lane-head").first).to_have_text("Forces [1, 1]−72")
    expect(app.page.get_by_test_id("stAlert")).to_contain_text("nothing to draw as 'nothing'")
    expect(app.page.locator(".path")).to_be_hidden()


def test_the_path_follows_the_playhead_and_is_recoloured_during_a_drag(app, walk):
    app.open("replay", run=walk, episode="long")
    marker, path = app.page.locator(".playhead"), app.page.locator(".path")
    expect(path).to_contain_text("Reward 0+9.00")
    expect(marker).to_have_attribute("fill", BEST_PAID)
    start = marker.bounding_box()
    app.page.keyboard.press("End")
    expect(path).to_contain_text("Path9.00, 0")
    expect(marker).to_have_attribute("fill", LEAST_PAID)
    assert marker.bounding_box()["x"] > start["x"] and marker.bounding_box()["y"] > start["y"]
    app.settle()
    app.press_slider("early", to=0)
    expect(path.locator(".whole path")).to_have_attribute("stroke", LEAST_PAID)  # one colour, on the old scale
    app.release()
    expect(path).to_contain_text("Every step is paid 0")
    app.page.mouse.click(start["x"] + 5, start["y"] + 5)
    expect(app.page.locator(".position")).to_have_text("Step 0")
    app.click("Signals and path")
    app.choose("Up", "Forces [0, 1]")
    assert app.params["path_y"] == ["forces[0, 1]"]
    app.page.reload()
    expect(path).to_contain_text("Path0, −105.0")


def test_a_discrete_action_is_drawn_in_steps_and_two_bonuses_leave_the_paths_colours_alone(app, tmp_path):
    time = np.arange(20.0)
    paid = np.r_[time[:18], 500, 600]
    steps = pa.table({"episode": [0] * 20, "action": np.arange(20) % 4, "observation": np.c_[time, paid].tolist()})
    rewards.Run(steps, rewards.Spec.parse(SPEC)).save(tmp_path / "land")
    app.open("replay", run=tmp_path / "land", signal="action")
    expect(app.page.locator(".path-scale")).to_have_text("Reward 0≥ +17.00")
    expect(app.page.locator(".veil").first).to_have_attribute("width", "0")
    assert set(app.page.locator(".timeline .line").first.get_attribute("d")) - set("0123456789. ") == set("MHV")
    app.page.keyboard.press("End")
    expect(app.page.locator(".lane-head").first).to_have_text("Action3")


def test_two_episodes_play_side_by_side_and_go_into_a_story(app, walk):
    app.open("replay", run=walk, episode="long", step=7, arrays="heat", path_x="forces[0, 0]")
    app.page.get_by_text("Side by side").click()
    expect(app.page.locator(".episode h4")).to_have_text(["Episode long", "Episode short"])
    expect(app.page.locator(".path .readout")).to_have_text(["40.00, 2.00", "−20.00, 5.00"])
    app.settle()
    app.click("Add to story")
    app.page.get_by_role("link", name="Present", exact=True).click()
    expect(app.page.locator(".slide .path .readout")).to_have_text(["40.00, 2.00", "−20.00, 5.00"])
    expect(app.page.locator(".slide .heat-strip")).to_have_count(4)


def test_a_long_episode_of_a_wide_array_opens_at_the_links_step_beside_one_that_is_over(app, tmp_path):
    observations = np.arange(2203.0)[:, None] + np.zeros(376)
    observations[2150] = np.nan
    steps = pa.table({"episode": ["long"] * 2200 + ["short"] * 3, "observation": observations.tolist()})
    rewards.Run(steps, rewards.Spec.parse(SPEC)).save(tmp_path / "wide")
    app.open("replay", run=tmp_path / "wide", episode="long", beside_episode="short", step=2149)
    assert app.view("v.bulk.lanes[0].values.length") == (2200 - 2127) * 376  # a part is 20,000 × 40 / 376 steps
    expect(app.page.locator(".path .readout")).to_have_text(["2,149, 2,149", "–, –"])
    app.page.keyboard.press("ArrowRight")
    expect(app.page.locator(".playhead").first).to_be_hidden()
    app.click("Signals and path")
    app.page.get_by_role("combobox", name="Signals to draw").fill("observation[375]")
    app.page.keyboard.press("Enter")
    expect(app.page.locator(".timeline").first).to_contain_text("Observation [375]")


def test_the_robots_report_draws_arrays_paths_and_pictures_offline(browser, tmp_path):
    main(["report", "robot", "-o", str(tmp_path / "robot.html")])
    page = browser.new_page()
    faults = []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.goto((tmp_path / "robot.html").as_uri())
    page.locator("body[data-ready]").wait_for()
    expect(page.locator("#story .picture:visible")).to_have_count(2)
    expect(page.locator("#replays .heat-strip").first).to_be_visible()
    trail = page.locator("#replays .whole")
    before = trail.inner_html()
    page.locator('#mixer .knob[data-knob="bounce"] [type=range]').press("Home")
    page.wait_for_function("([trail, before]) => trail.innerHTML !== before", arg=[trail.element_handle(), before])
    page.close()
    assert faults == []
