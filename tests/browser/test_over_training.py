"""The chart along training, and a recording that grows under it."""

import pytest
from playwright.sync_api import expect

from rewards import Recorder, Spec

SPEC = Spec.parse('outcome = "won"\nterms.speed = { formula = "speed", weight = 2 }\nterms.goal.formula = "won"')
POINTS = "[...v.charts.at(-2).returns]"
LONGER_THAN_A_LOOK_MS = 3600


def record(recorder, checkpoint, speed):
    """An episode that wins, and one that doesn't. They earn 2 × speed + 1 and 2 × speed."""
    recorder.labels["policy"] = checkpoint
    for won in (1, 0):
        recorder.step(2 * speed + won, {"speed": speed, "won": won}, done=True)


def test_the_lines_follow_a_drag_and_a_growing_recording_waits_for_the_user(app, tmp_path):
    page = app.page
    summary = page.locator(".trend .finding")
    with Recorder(tmp_path / "run", spec=SPEC, flush_seconds=0) as recorder:
        record(recorder, "ckpt_8k", 3)
        record(recorder, "ckpt_500", 1)
        app.open(run=tmp_path / "run")
        expect(summary).to_have_text("Return from 2.50 to 6.50; Won from 0.5 to 0.5.")

        app.press_slider("speed", 0.8)
        record(recorder, "ckpt_16k", 5)
        page.wait_for_timeout(LONGER_THAN_A_LOOK_MS)
        weight = app.view("v.store.value('speed')")
        assert weight != 2
        assert app.view(POINTS) == pytest.approx([weight + 0.5, 3 * weight + 0.5])
        app.release()
        expect(page.locator(".paid .plot .net")).to_have_count(3)
        assert app.view(POINTS) == pytest.approx([weight + 0.5, 3 * weight + 0.5, 5 * weight + 0.5])

        box = app.knob("goal").locator("input.number")
        box.fill("7")
        record(recorder, "ckpt_32k", 6)
        page.wait_for_timeout(LONGER_THAN_A_LOOK_MS)
        expect(box).to_have_value("7")
        assert len(app.view(POINTS)) == 3
        box.press("Enter")
        expect(page.locator(".paid .plot .net")).to_have_count(4)

        app.click("Edit")
        expect(page.get_by_role("dialog")).to_be_visible()
        record(recorder, "ckpt_64k", 6)
    page.wait_for_timeout(LONGER_THAN_A_LOOK_MS)
    assert len(app.view(POINTS)) == 4
    page.get_by_role("dialog").get_by_role("button", name="Close").click()
    expect(page.locator(".paid .plot .net")).to_have_count(5)
    expect(page.locator(".st-key-growth_timer")).to_have_count(0)  # the recorder has closed

    for _ in range(2):
        page.keyboard.press("Control+z")
        app.settle()
    expect(summary).to_have_text("Return from 2.50 to 12.50; Won from 0.5 to 0.5.")

    page.locator(".trend").get_by_label("Along").select_option("none")
    page.get_by_role("button", name="Over training").click()
    expect(page.locator(".trend .axis-title")).to_have_text("Episode")
    app.go("Breakdown")
    page.get_by_role("tab", name="Over training").click()
    expect(page.get_by_text("What changed over training?")).to_be_visible()
