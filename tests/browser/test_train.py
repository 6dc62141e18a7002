from contextlib import closing

import gymnasium
from playwright.sync_api import expect

import rewards

PATIENCE = 240_000


def begin(app, typed=(), **params):
    page = app.page
    page.goto(f"{app.address}/train?" + "&".join(f"{key}={value}" for key, value in params.items()))
    for name, value in (("Seconds", "3000"), ("Seeds", "1"), *typed):
        page.get_by_role("spinbutton", name=name).fill(value)
        page.keyboard.press("Enter")
        app.settle()
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()


def test_training_survives_a_page_change_and_a_reload_and_its_episodes_join_the_run(app, sample):
    page = app.page
    begin(app, run="trading", set="trim%3D0.5")
    app.go("Runs")
    page.reload()
    expect(page.get_by_text("A training is under way")).to_be_visible()
    page.get_by_role("link", name="Train", exact=True).click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page.reload()
    expect(page.locator(".st-key-train_buckets").first).to_contain_text("Tiers", timeout=PATIENCE)
    expect(page.locator(".st-key-train_outcome").first).to_contain_text("Realized profit")
    page.get_by_role("button", name="Stop and keep").click()
    app.go("Runs")
    page.reload()
    expect(page.get_by_text("The training has ended")).to_be_visible(timeout=PATIENCE)
    app.click("See results")
    page.wait_for_url("**/train?*job=*")
    page.reload()
    expect(page.get_by_text("of 1 seed beat random actions")).to_be_visible(timeout=PATIENCE)
    expect(page.get_by_text("A short run is a preview")).to_be_visible()
    app.click("Compare on Tune")
    page.locator(".paid .net").first.wait_for(state="attached")
    assert app.params["run"][0].startswith("stored:")
    assert app.value("trim") == 0.5
    assert len(app.returns) == sample.layout.count + 28
    expect(page.locator(".paid")).to_contain_text("Trained")
    best = max(range(28), key=app.returns[-28:].__getitem__)
    app.go("Train")
    app.click("Replay the best paid")
    page.locator(".timeline .cursor").wait_for(state="attached")
    assert app.params["episode"] == [f"trained-0-{best}"]


def test_cancelling_leaves_the_run_as_it_was(app):
    begin(app, [("Monsters", "0")], run="grid")
    expect(app.page.get_by_text("Training 1 learner in grid with monster_share=0.0")).to_be_visible(timeout=PATIENCE)
    app.page.get_by_role("button", name="Cancel").click()
    expect(app.page.get_by_text("was cancelled")).to_be_visible()
    assert app.params["run"] == ["grid"]


def test_a_recording_names_its_environment_and_arguments_reach_it(app, tmp_path):
    with closing(rewards.Recorder(tmp_path / "hop").wrap(gymnasium.make("Hopper-v5"))) as env:
        env.reset(seed=0)
        env.action_space.seed(0)
        for _ in range(60):
            if any(env.step(env.action_space.sample())[2:4]):
                env.reset()
    app.page.goto(f"{app.address}/train?run={tmp_path / 'hop'}")
    expect(app.page.get_by_role("textbox", name="Environment")).to_have_value("Hopper-v5")
    app.page.get_by_role("textbox", name="Arguments").fill("legs=2")
    app.page.keyboard.press("Enter")
    app.click("Train")
    expect(app.page.get_by_text("unexpected keyword argument 'legs'")).to_be_visible(timeout=PATIENCE)


def test_text_has_no_environment(app):
    app.page.goto(f"{app.address}/train?run=text")
    expect(app.page.get_by_text("no environment to train in")).to_be_visible()
