import numpy as np
import pytest
from playwright.sync_api import expect

from rewards import Recorder, Spec

LOG = """episode,speed (m/s),reward_forward,reward_ctrl,reward
0,1,1,-0.5,0.5
0,4,4,-1,3
0,2,2.5,-3,-0.5
1,6,6,-2,4
1,3,3,-0.25,2.75
"""


def fill(app, label, text):
    app.page.get_by_role("dialog").get_by_label(label, exact=True).fill(text)
    app.page.keyboard.press("Enter")
    app.settle()


def test_a_term_is_added_over_any_column_survives_a_reload_and_is_removed(app, write):
    app.open(run=write("log.csv", LOG))
    app.click("Edit")
    dialog = app.page.get_by_role("dialog")
    fill(app, "Name", "speeding")
    fill(app, "Formula", "max(0, speed_m - 3)")
    expect(dialog.get_by_test_id("stAlert")).to_contain_text("speed_m")
    fill(app, "Formula", "max(0, speed_m_s - 3)")
    fill(app, "Weight", "-2")
    expect(dialog).to_contain_text("It pays on 2 of 5 steps")
    app.click("Apply")
    assert app.returns == [3 - 2 * 1, 6.75 - 2 * 3]
    app.page.reload()
    assert app.value("speeding") == -2
    app.click("Edit")
    app.choose("Which", "speeding")
    app.click("Remove this term")
    expect(app.knob("speeding")).to_have_count(0)
    assert app.returns == [3, 6.75]


def test_export_asks_for_the_weight_that_the_log_lacks(app, write):
    app.open(run=write("log.csv", LOG), set="reward_ctrl=0.2")
    app.click("Export")
    app.click("To a trainer")
    dialog = app.page.get_by_role("dialog").filter(has_text="Export to a trainer")
    expect(dialog.get_by_test_id("stCode")).to_have_count(0)
    expect(app.page.get_by_text("Upload a spec")).to_be_hidden()
    dialog.get_by_role("spinbutton").fill("0.5")
    app.page.keyboard.press("Enter")
    expect(dialog).to_contain_text("ctrl_cost_weight=0.1,")


def test_a_mapping_is_saved_with_the_spec_and_reused_on_the_next_log(app, write):
    header = "trial,pay,a,b\n"
    app.open("runs", run=write("one.csv", header + "x,3,1,2\nx,5,4,1\ny,9,2,7\ny,4,3,1\n"))
    app.choose("Episode", "trial")
    app.choose("Reward", "pay")
    app.click("Read again with this mapping")
    app.go("Tune")
    assert app.returns == pytest.approx([8, 13])
    app.click("Export")
    with app.page.expect_download() as download:
        app.click("Download this spec")
    saved = write("saved.toml", download.value.path().read_text())
    assert Spec.load(saved).model.read == {"episode": "trial", "reward": "pay"}
    app.open("runs", run=write("two.csv", header + "p,2,1,1\nq,7,4,3\nq,6,1,5\nq,2,2,0\n"))
    app.page.get_by_test_id("stFileUploader").filter(has_text="reuse").locator("input").set_input_files(saved)
    expect(app.page.get_by_text("reproduces the logged reward on all 4 steps")).to_be_visible()
    app.go("Tune")
    assert app.returns == pytest.approx([2, 15])


def test_a_growing_recording_refreshes_and_plays_its_frames(app, tmp_path):
    with Recorder(tmp_path / "run", frames=[0], flush_seconds=0) as recorder:
        for step in range(3):
            recorder.frame(np.zeros((10, 20 + step, 3)))
            recorder.step(step, done=step == 2)
        app.open("replay", run=tmp_path / "run", step=2)
        expect(app.page.locator(".desk img")).to_have_js_property("naturalWidth", 22)
        recorder.step(7, done=True)
        app.go("Tune")
        expect(app.page.locator(".paid .finding")).to_contain_text("Episode 1")
        assert app.returns == [3, 7]


def test_isaac_lab_gets_training_curves_and_no_ranking(app, real):
    app.open("runs", run=real / "logs/isaac_tensorboard", read="seconds=4")
    app.go("Tune")
    expect(app.page.get_by_text("How would this training run have been paid?")).to_be_visible()
    expect(app.page.get_by_text("Biggest rank changes")).to_have_count(0)


def test_a_tier_table_is_previewed_through_a_term_that_uses_it(app):
    app.open()
    app.click("Edit")
    app.page.get_by_role("radio", name="Tier table").click()
    app.settle()
    app.choose("Which", "pnl_tier")
    expect(app.page.get_by_role("dialog")).to_contain_text("With it, the term 'exit' pays on")
