import re

import pytest
from playwright.sync_api import expect

from rewards import score


def test_the_player_plays_steps_scrubs_and_jumps(app, write):
    rewards = [0.0] * 200
    rewards[60], rewards[150] = 5.0, -4.0
    app.open(
        "replay", run=write("log.csv", "speed,reward\n" + "".join(f"{at},{it}\n" for at, it in enumerate(rewards)))
    )
    position = app.page.locator(".position")
    for key, step in [("ArrowRight", 1), ("Shift+ArrowRight", 11), ("ArrowLeft", 10), ("n", 60), ("n", 150), ("p", 60)]:
        app.page.keyboard.press(key)
        expect(position).to_have_text(f"Step {step}")
    expect(app.page.locator(".paid-terms")).to_have_text("Reward+5")
    expect(app.page.locator(".timeline")).to_contain_text("Speed60Reward")
    box = app.page.get_by_role("slider", name="Step", exact=True).bounding_box()
    app.page.mouse.click(box["x"] + 2, box["y"] + 10)
    expect(position).to_have_text("Step 0")
    app.page.keyboard.press(" ")
    expect(position).not_to_have_text("Step 0")
    app.click("Pause")
    paused = position.text_content()
    app.page.wait_for_timeout(400)
    assert position.text_content() == paused
    app.page.locator(".transport select").select_option("8")
    app.click("Play")
    expect(position).to_have_text("Step 199")


def test_a_weight_moves_mid_replay_and_the_playhead_stays(app, sample):
    steps = score(sample).steps("12")
    step = int(steps["trim"].idxmax())
    app.open("replay", episode=12)
    app.view(f"v.transport.seek({step})")
    expect(app.page.locator(".now")).to_contain_text("Trimmed")
    strip = app.page.locator('.strip[data-bucket="tiers"]')
    before = strip.get_attribute("d")
    app.press_slider("trim", to=1)
    paid = (steps.sum(axis=1) + 2 * steps["trim"]).tolist()
    assert app.view("[...v.track.rewards]") == pytest.approx(paid)
    assert strip.get_attribute("d") != before
    app.release()
    app.type("discount", 0.99)
    assert app.view("v.track.running.at(-1)") == pytest.approx(sum(0.99**at * it for at, it in enumerate(paid)))
    assert app.view("v.transport.step") == step
    app.page.wait_for_url(f"**step={step}*")
    app.page.reload()
    expect(app.page.locator(".position")).to_contain_text(f"Step {step} ")


def test_ant_by_upload_shows_its_match_and_reweights_as_the_real_environment_did(app, real, expected):
    app.open("runs")
    app.page.locator("input[type=file]").first.set_input_files(real / "logs/mujoco/ant_steps.csv")
    expect(app.page.get_by_test_id("stAlert").first).to_contain_text("reproduces the logged reward on all 1,570 steps")
    app.click("Tune this run")
    for rerun in expected["mujoco/ant_steps.csv"]["reweighted"]:
        for name, value in rerun["multipliers_on_logged_columns"].items():
            app.type(name, value)
        assert app.returns == pytest.approx(rerun["episode_returns"], abs=1e-6)


def test_the_real_backtest_by_path(app, real):
    app.open("runs")
    app.page.get_by_label("Path to a file").fill(str(real / "logs/options_backtest"))
    app.page.keyboard.press("Enter")
    expect(app.page.get_by_text("Trade list: 13 trades")).to_be_visible()
    app.go("Tune")
    terms = dict(app.view("v.charts[0].rows.map((it) => [it.name, it.total])"))
    assert (terms["Profit and loss"], terms["Win rate"]) == pytest.approx((-0.0112507, 0.2 * 8 / 13), abs=1e-7)
    app.go("Replay")
    expect(app.page.locator(".now")).to_contain_text("Opened 2 QQQ puts.")
    app.go("Breakdown")
    app.page.get_by_role("tab", name="Compare").click()
    expect(app.page.get_by_text("there is only one")).to_be_visible()


def test_simulating_shows_progress_and_a_bad_upload_keeps_the_edits(app, write):
    app.open("runs", set="pnl=25")
    app.page.locator("input[type=file]").first.set_input_files(
        write("cut.jsonl", '{"reward": 1}\n{"rew\n{"reward": 2}\n')
    )
    expect(app.page.get_by_test_id("stAlert").first).to_contain_text(re.compile(r"cut\.jsonl: line 2.* not valid JSON"))
    app.page.get_by_role("tab", name="Simulate").click()
    app.page.get_by_role("button", name="Simulate").click()
    expect(app.page.get_by_role("progressbar")).to_be_visible()
    expect(app.page.get_by_role("heading", name="Trading, 70 episodes, seed 1")).to_be_visible()
    app.go("Tune")
    assert (len(app.returns), app.value("pnl")) == (70, 25)


def test_a_broken_link_says_why_and_is_not_overwritten(app):
    app.open(set=["entri=1", "exit=2"])
    expect(app.page.locator(".st-key-set_aside_bar")).to_contain_text("entri=1. Did you mean 'entry'?")
    assert {edit.partition("=")[0] for edit in app.params["set"]} == {"entri", "exit"}
    assert app.value("exit") == 2


def test_users_text_stays_text(app, write):
    name = "reward <b>*x*</b> :red[$y$] www.a.bc :smile:"
    lines = [f"{at // 2},<img src=x onerror=alert(1)>{at // 4},{at},{at * at},{at + at * at}" for at in range(8)]
    app.open(run=write("**log**.csv", "\n".join([f"episode,policy,{name},reward_b,reward", *lines])))
    main = app.page.get_by_test_id("stMain")
    last_drawn = {
        "Tune": ".paid .net",
        "Breakdown": ".waterfall .step",
        "Replay": ".timeline .cursor",
        "Fit": ".fit-chart .now",
        "Runs": ".plain-table",
    }
    for title, selector in last_drawn.items():
        app.go(title)
        expect(main.locator(selector).first).to_be_attached()
        expect(main).to_contain_text(re.compile("\u2060?".join(map(re.escape, name[1:]))))
        expect(main.locator("img[src=x], em:text-is('x'), .katex, a[href*='a.bc']")).to_have_count(0)
