import pytest
from playwright.sync_api import expect

from rewards import load, score


@pytest.fixture(scope="module")
def grid():
    return load("grid")


def picture(app):
    return app.page.locator(".map canvas").first.evaluate("it => it.toDataURL()")


def test_play_scrub_and_move_a_weight_mid_replay(app, grid):
    agent = grid.episodes.loc["0"].query("policy == 'equip_farmer'").index[0]
    steps = score(grid).steps("0", agent)
    app.open("replay", run="grid", episode=0, agent=agent)
    opening = picture(app)
    app.page.keyboard.press(" ")
    expect(app.page.locator(".position")).not_to_have_text("Step 1")
    app.click("Pause")
    box = app.page.locator(".timeline").bounding_box()
    app.press(box["x"] + 200, box["y"] + 40, 450, 0)
    app.release()
    at = app.view("v.transport.step")
    assert 250 < at < 300 and picture(app) != opening
    expect(app.page.locator(".now")).to_contain_text("Equipped: ")

    strip = app.page.locator('.strip[data-bucket="action_total"]')
    before = strip.get_attribute("d")
    app.page.locator(".paid-terms").get_by_text("Equip", exact=True).click()
    app.press_slider("equip", to=0)
    assert app.view("[...v.track.rewards]") == pytest.approx((steps.sum(axis=1) - steps["equip"]).tolist())
    assert strip.get_attribute("d") != before
    app.release()
    assert (app.view("v.transport.step"), app.params["set"]) == (at, ["equip=0.0"])


def test_following_heat_and_side_by_side(app, grid):
    scores = score(grid)
    app.open("replay", run="grid", episode=1, agent="agent_0", step=40)
    row, column = app.view("v.panes[0].film.where('agent_2', 40)")
    left, top, size = app.view("[...v.panes[0].view.origin, v.panes[0].view.size]")
    spot = {"x": left + (column + 0.5) * size, "y": top + (row + 0.5) * size}
    app.page.locator(".map canvas").hover(position=spot)
    expect(app.page.locator(".tooltip")).to_contain_text("Agent 2")
    app.page.locator(".map canvas").click(position=spot)
    app.settle()
    assert (app.params["agent"], app.view("v.transport.step")) == (["agent_2"], 39)

    app.page.get_by_label("Heat map").select_option("term:first_visit")
    cells = dict(app.view("[...v.heats[0].cells]"))
    rows = grid.steps.to_pandas().query("episode == '1' and first_visit > 0")
    assert cells == pytest.approx((0.05 * rows.groupby(rows["row"] * 14 + rows["column"]).size()).to_dict())

    app.page.get_by_text("Side by side").click()
    expect(app.page.locator(".map canvas")).to_have_count(2)
    app.settle()
    second = app.params["beside_episode"][0]
    wanted = [*scores.logged["1"], *scores.logged[second]]
    assert app.view("v.tracks.map((it) => it.running.at(-1))") == pytest.approx(wanted)
    assert app.view("v.transport.step") == 39

    app.page.keyboard.press("ArrowRight")  # the switch still has the focus
    assert app.view("v.transport.step") == 40
    app.page.get_by_role("combobox", name="Episode", exact=True).click()
    app.page.keyboard.press("n")  # an open list is typed in
    assert app.view("v.transport.step") == 40
    app.page.get_by_role("option").nth(2).click()
    app.settle()
    app.page.keyboard.press("End")
    assert app.view("v.transport.step") == app.view("v.transport.count") - 1

    app.page.set_viewport_size({"width": 390, "height": 740})
    for part in [*app.page.locator(".map").all(), app.page.locator(".transport .track")]:
        assert part.bounding_box()["width"] > 300


def test_tune_per_team_and_a_slider_that_unseats_the_farmer(app, grid):
    app.open(run="grid")
    expect(app.page.locator(".paid .finding")).to_contain_text("Equip farmer is paid most")
    app.press_slider("equip", to=0)
    expect(app.page.locator(".paid .finding")).to_contain_text("Faction farmer is paid most")
    app.release()
    app.choose("Add up agents", "Team total")
    teams = score(grid, grid.spec.set({"equip": 0})).returns.groupby("episode", sort=False).sum()
    assert app.returns == pytest.approx(teams.tolist())
    app.go("Breakdown")
    expect(app.page.get_by_text("100 team results, best paid first")).to_be_visible()
    app.page.get_by_role("button", name="Replay").click()
    app.page.locator(".map canvas").wait_for()
    app.settle()
    assert app.params["episode"] == [teams.idxmax()]


@pytest.mark.parametrize(("folder", "step", "words"), [("replays", 1, "Moved."), ("newer", 4, "Unknown event: cast")])
def test_rlrlgyms_replays_play(app, real, folder, step, words):
    app.open("replay", run=real / "rlrlgym" / folder, episode=1, agent="agent_0", step=step)
    expect(app.page.locator(".now")).to_contain_text(words)
    app.page.locator(".transport select").select_option("8")
    app.click("Play")
    app.page.wait_for_function(
        "it => it.view.transport.step === it.view.steps.length - 1", arg=app.page.locator(".desk").element_handle()
    )
