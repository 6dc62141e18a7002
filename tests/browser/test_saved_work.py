"""Work outlasts other rewards and runs, reloads, links, a second tab, and the server itself."""

import pytest
from playwright.sync_api import expect

from scripts.browser import AS_IF_SHARED, VIEWPORT, serving
from tests.browser.driver import App

LOG = "episode,reward_a,reward_b,reward\n0,1,2,3\n1,3,1,4\n"


@pytest.fixture
def log(write):
    return str(write("log.csv", LOG))


@pytest.fixture
def second_tab(browser, address):
    page = browser.new_page(viewport=VIEWPORT)
    yield App(page, address)
    page.close()


def reload(app):
    app.page.reload()
    app.page.locator(".paid .net").first.wait_for(state="attached")
    app.settle()


def test_edits_wait_with_their_reward_and_run_and_the_original_is_never_far(app):
    edits = {
        "define": ['["params","spare",{"value":2.0}]'],
        "rows": ["pnl_tier:mine:>"],
        "mute": ["risk"],
        "audit": ['{"expect":["a > b"],"ignore":[{"rule":"dead-term","why":"known"}]}'],
    }
    app.open(run="trading", set=["pnl_tier.mine.threshold=0.3", "pnl_tier.mine.value=4"], **edits)
    app.type("exit", 2)
    returns = app.returns
    app.choose("Reward", "as written")
    assert "mute" not in app.params
    app.choose("Run", "Text")
    reload(app)
    app.choose("Run", "trading")
    assert app.params["spec"] == ["trading-as-written"]
    app.choose("Reward", "Options trading")
    assert (app.returns, {key: app.params[key] for key in edits}) == (returns, edits)

    app.click("Pin")
    reload(app)
    assert app.view("[...v.bulk.baseReturns]") == pytest.approx(returns)
    app.click("Undo")
    assert ("base_set" in app.params, app.value("exit")) == (False, 2)


def test_a_link_keeps_its_valid_edits_and_leaves_the_saved_work_one_click_away(app, log):
    app.open(run=log)
    app.type("reward_a", 2)
    app.open(run=log, set=["nope=1", "reward_b=10"])
    assert app.returns == [1 + 20, 3 + 10]
    expect(app.page.get_by_text("no slider or term for these edits: nope=1")).to_be_visible()
    app.type("reward_a", 0)
    app.click("Back to saved work")
    assert app.returns == [2 + 2, 6 + 1]
    app.click("Show them")
    assert app.returns == [20, 10]


def test_two_tabs_keep_each_others_edits(app, second_tab, log):
    app.open(run=log)
    second_tab.open()
    app.type("reward_a", 2)
    second_tab.type("reward_b", 10)
    assert second_tab.returns == [2 + 20, 6 + 10]
    app.type("reward_b", 5)
    expect(app.page.get_by_text("Another tab also changed 'reward_b'")).to_be_visible()
    assert app.returns == [2 + 10, 6 + 5]
    app.click("Undo")
    assert app.returns == [2 + 20, 6 + 10]


def test_each_browser_returns_to_its_own_work_after_a_shared_server_is_killed(page, browser, log, tmp_path):
    def shared_server():
        return serving(log, *AS_IF_SHARED, home=tmp_path / "home")

    stranger = browser.new_page(viewport=VIEWPORT)
    with shared_server() as address:
        app, other = App(page, address), App(stranger, address)
        app.open()
        app.type("reward_a", 2)
        app.type("reward_a", 3)
        other.open()
        assert other.returns == [3, 4]
        other.type("reward_b", 0)
        app.go("Replay")
        page.goto("about:blank")
    expect(stranger.get_by_role("alert").filter(has_text="Reward Desk is not answering")).to_be_visible()
    expect(stranger.locator("[inert] .knob").first).to_be_attached()
    with shared_server() as app.address:
        page.goto(app.address)
        page.wait_for_url("**/replay?*")
        app.go("Tune")
        assert app.returns == [3 + 2, 9 + 1]
        app.click("Undo")
        assert app.returns == [2 + 2, 6 + 1]
        other.address = app.address
        other.open()
        assert other.returns == [1, 3]
    stranger.close()
