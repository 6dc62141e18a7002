from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from rewards.reports.offline import step_data
from rewards.reports.story.model import Story
from tests.present.helpers import MARKUP, embedded, marked_up


@pytest.fixture
def present(app):
    def open_page(**params):
        app.page.goto(f"{app.address}/present?{urlencode(params, doseq=True)}")
        app.page.locator(".deck .dots button").first.wait_for()
        return app.page

    return open_page


def fill(page, label, text):
    page.get_by_role("textbox", name=label).fill(text)
    page.get_by_role("textbox", name=label).blur()


def download(page, menu, button):
    page.get_by_role("button", name=menu).first.click()
    with page.expect_download(timeout=60_000) as saved:
        page.get_by_role("button", name=button).click()
    page.keyboard.press("Escape")
    return saved.value.path()


def test_arrow_keys_turn_scenes_and_a_drag_rewrites_the_caption(app, present):
    page = present(run="trading")
    expect(page.locator(".words")).to_contain_text("First comes Sharpe gamer")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".headline")).to_contain_text("Two tiny wins")
    page.keyboard.press("ArrowRight")  # the player leaves it to the story
    expect(page.locator(".words")).to_contain_text("First comes Trim farmer")
    app.press_slider("trim", 0.05)
    expect(page.locator(".words")).to_contain_text("First comes Loss holder")  # before the release
    page.mouse.up()
    page.wait_for_url("**slider=trim*")
    assert "set" not in app.params
    page.reload()
    expect(page.locator(".words")).to_contain_text("First comes Loss holder")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".headline")).to_contain_text("Two tiny wins")
    page.set_viewport_size({"width": 1366, "height": 650})
    expect(page.locator(".dots")).to_be_in_viewport(ratio=1)  # under a replay, which is taller than the room


def test_capture_caption_reorder_save_open_and_download(app, present):
    page = app.page
    app.open(run="trading", set="trim=0.2")
    app.click("Add to story")  # to the six scenes of the draft
    page.wait_for_url("**story=story*")
    app.open("replay", **app.params, episode="41")  # a new session: the story is in the address
    app.click("Add to story")
    expect(page.get_by_text("Added as scene 8")).to_be_visible()
    page.get_by_role("link", name="Present", exact=True).click()
    expect(page.locator(".words")).to_contain_text("Episode 41 earns")
    page.get_by_text("Edit story").click()

    fill(page, "Caption", "It has {retrun}")
    expect(page.get_by_test_id("stAlert")).to_contain_text("Did you mean 'return'?")
    expect(page.get_by_role("textbox", name="Caption")).to_have_value("It has {retrun}")
    fill(page, "Caption", MARKUP + " {knob trim} {knob sharpe_cap} {term sharpe}")
    expect(page.locator(".words")).to_have_text(MARKUP + " 0.2 5 0.5")
    page.get_by_role("combobox", name="Sliders").press("Backspace")
    expect(page.locator(".slider")).to_have_count(2)
    page.get_by_role("combobox", name="Sliders").fill("Sharpe cap")
    page.get_by_role("option", name="Sharpe cap").click()
    page.keyboard.press("Escape")
    app.knob("sharpe_cap").locator(".number").fill("2")  # it needs the steps, and so Python
    page.keyboard.press("Enter")
    expect(page.locator(".words")).to_have_text(MARKUP + " 0.2 2 0.2")
    page.get_by_role("button", name="Start the scene with").click()
    expect(page.get_by_role("button", name="Start the scene with")).to_have_count(0)
    page.locator("[class*=st-key-scene_remove_6--] button").first.click()
    expect(page.locator(".dots button")).to_have_count(7)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".dots button")).to_have_count(8)
    page.locator("[class*=st-key-scene_up_7--] button").first.click()
    expect(page.locator(".st-key-scene_row_6")).to_contain_text("One episode")

    saved = download(page, "Story file", "Save this story")
    story = Story.load(saved)
    assert [(it.view, it.reward.set) for it in story.scenes[6:]] == [
        ("replay", {"trim": 0.2, "sharpe_cap": 2}),
        ("ranking", {"trim": 0.2}),
    ]
    report = download(page, "Report", "Download the report").read_text(encoding="utf-8")
    assert "Loss holder" in report
    assert "onerror=alert(1)" in embedded(report)
    page.get_by_role("button", name="Report").first.click()
    expect(page.get_by_text("kB of per-step data: the values of capital")).to_be_visible()
    page.get_by_text("Include per-step data").click()
    expect(page.get_by_text("such as thresholds, will be fixed")).to_be_visible()
    with page.expect_download() as without:
        page.get_by_role("button", name="Download the report").click()
    page.keyboard.press("Escape")
    expect(page.get_by_text("Include per-step data")).to_have_count(0)
    app.click("Report")
    expect(page.get_by_role("checkbox", name="Include per-step data")).not_to_be_checked()
    page.keyboard.press("Escape")
    assert step_data.LEFT_OUT in without.value.path().read_text(encoding="utf-8")
    assert step_data.LEFT_OUT not in report

    upload = {"name": "mine.toml", "mimeType": "application/toml", "buffer": saved.read_bytes()}
    for run in "text", "trading":
        present(run=run).get_by_role("button", name="Story file").first.click()
        page.locator("input[type=file]").set_input_files(upload)
        if run == "text":
            expect(page.locator(".st-key-other_run")).to_contain_text("This story was made on Sample")
    expect(page.locator(".dots button")).to_have_count(8)
    page.locator(".dots button").nth(6).click()
    expect(page.locator(".words")).to_have_text(MARKUP + " 0.2 2 0.2")


def test_scenes_of_an_earlier_reward_are_marked_until_they_are_updated(app):
    page = app.page
    app.open(run="trading", set="trim=0.2")
    app.click("Add to story")
    expect(page.get_by_text("has stopped following the reward")).to_be_visible()
    app.knob("trim").locator(".number").fill("0.1")
    page.keyboard.press("Enter")
    page.wait_for_url("**trim%3D0.1*")
    app.go("Present")
    expect(page.get_by_text("7 scenes show an earlier version of the reward")).to_be_visible()
    expect(page.locator(".deck")).to_contain_text("adjusted (earlier version)")
    app.click("Update them")
    expect(page.locator(".deck")).not_to_contain_text("earlier version")
    app.click("Undo the update")
    expect(page.locator(".deck")).to_contain_text("adjusted (earlier version)")

    page.get_by_text("Edit story").click()
    fill(page, "Scene filter", "retrun > 0")
    expect(page.locator(".st-key-story_form").get_by_test_id("stAlert")).to_contain_text("retrun")
    expect(page.get_by_role("textbox", name="Scene filter")).to_have_value("retrun > 0")
    app.click("Keep this scene")
    expect(page.get_by_text("6 scenes show an earlier version of the reward")).to_be_visible()


def test_a_drafted_story_shows_markup_as_text(present, tmp_path):
    page = present(run=marked_up(tmp_path / "run"), edit=1)
    expect(page.locator(".words")).to_contain_text(MARKUP)
    expect(page.locator(".slider > span").first).to_have_text(MARKUP)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".headline")).to_have_text(f"{MARKUP} is paid most")
    fill(page, "Scene title", "<b>mine</b> **too**")
    expect(page.locator(".st-key-scene_row_1")).to_contain_text("2. <b>mine</b> **too**")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".text").first).to_contain_text(MARKUP)
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_a_low_window_hides_neither_the_captions_box_nor_a_scenes_words(app, present):
    app.page.set_viewport_size({"width": 1366, "height": 650})
    page = present(run="trading", set="trim=0.25", edit=1)
    fill(page, "Caption", "A line\n" * 30 + "{baseline of nobody}")
    expect(page.get_by_test_id("stAlert")).to_contain_text("nobody")
    box = page.get_by_role("textbox", name="Caption")
    box.evaluate("(box) => box.closest('.stElementContainer').scrollIntoView({ block: 'center' })")
    expect(box).to_be_in_viewport(ratio=0.99)
    assert box.bounding_box()["height"] > 100
    expect(page.locator(".words")).to_contain_text("A line")
    words, sliders = page.locator(".words").bounding_box(), page.locator(".sliders").bounding_box()
    assert words["y"] + words["height"] <= sliders["y"]


def test_a_later_visit_offers_a_storys_last_version(app, present):
    page = present(run="trading", edit=1)
    for title in ("First try", "Second try"):
        fill(page, "Story title", title)
        expect(page.get_by_role("combobox", name="Story")).to_have_value(f"Yours: {title}")
    present(run="trading").get_by_role("combobox", name="Story").click()
    expect(page.get_by_role("option", name="Yours: Second try")).to_be_visible()
    expect(page.get_by_role("option", name="First try")).to_have_count(0)


def test_a_copy_on_another_run_leaves_the_other_scenes_within_reach(app):
    page = app.page
    page.goto(f"{app.address}/present?run=trading&story=text")
    expect(page.get_by_text("5 of its 6 scenes can't be shown there")).to_be_visible()
    app.click("Copy the story to this run")
    expect(page.locator(".fault")).to_contain_text("scene 1")
    page.keyboard.press("End")
    expect(page.locator(".fault")).to_contain_text("scene 6")


def test_a_scene_keeps_its_filter_and_a_phone_turns_to_its_top(app):
    page = app.page
    page.goto(f"{app.address}/?{urlencode({'run': 'trading', 'set': 'trim=0.25', 'where': 'pnl_pct < -0.5'})}")
    app.click("Add to story")
    expect(page.get_by_text("with the filter")).to_be_visible()
    app.click("Clear")
    app.go("Present")
    expect(page.locator(".scope")).to_contain_text("that match “pnl_pct < -0.5”")
    page.set_viewport_size({"width": 390, "height": 700})
    page.get_by_role("button", name="Scene 1", exact=True).click()
    expect(page.locator(".scope")).to_be_hidden()
    page.get_by_role("button", name="Next scene").click()
    expect(page.locator(".doubt")).to_contain_text("may be chance")
    expect(page.locator(".headline")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Next scene")).to_be_in_viewport()
