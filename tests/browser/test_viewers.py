"""Several people on one server."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from rewards import score
from rewards.workspace.desk import Desk
from rewards.workspace.hosting import server
from scripts.browser import AS_IF_SHARED, VIEWPORT, serving
from tests.browser.driver import App


@pytest.fixture(scope="module")
def address():
    with serving(*AS_IF_SHARED) as address:
        yield address


@pytest.fixture
def other(browser, address):
    """A second person, with a browser profile of their own."""
    page = browser.new_page(viewport=VIEWPORT)
    yield App(page, address)
    page.close()


def test_viewers_never_see_each_others_edits(app, other, sample):
    def returns(knobs, mute=()):
        return pytest.approx(score(sample, sample.spec.set(knobs), mute=mute).returns.tolist(), abs=1e-9)

    mine, theirs = {"exit": 2.5, "pnl_tier.gain_20.threshold": 0.17}, {"exit": 0.5}
    assert returns(mine) != returns({"exit": 2.5}).expected  # the threshold matters, and its features are shared
    app.open()
    other.open()
    app.page.locator(".table summary").first.click()
    for name, value in mine.items():
        app.type(name, value)
    app.click("Pin")
    other.go("Breakdown")  # so that their page is made anew, after those edits
    other.go("Tune")
    assert other.returns == returns({})
    expect(other.page.get_by_role("button", name="Undo").first).to_be_disabled()

    other.type("exit", 0.5)
    other.click("Mute Risk")
    assert other.returns == returns(theirs, mute=["risk"])
    assert other.view("[...v.bulk.baseReturns]") == returns({})
    assert "base_set" not in other.params
    app.type("entry", 0.04)
    assert app.returns == returns(mine | {"entry": 0.04})

    other.click("Reset")
    app.click("Undo")
    assert (app.returns, other.returns) == (returns(mine), returns({}))
    other.open()
    assert other.returns == returns({})


def test_ten_viewers_who_arrive_at_once_share_one_run(write, monkeypatch):
    monkeypatch.setattr(server, "is_private", lambda: True)
    log = write("log.csv", "episode,reward_a,reward_b,reward\n0,1,2,3\n1,3,1,4\n")

    def visit(weight):
        desk = Desk.at({"run": [str(log)]})
        desk.edit(desk.spec.set({"reward_a": weight}))
        return desk

    with ThreadPoolExecutor(10) as pool:
        desks = list(pool.map(visit, range(10)))
    assert all(desk.run is desks[0].run for desk in desks)
    assert [desk.scores().returns.tolist() for desk in desks] == [[it + 2, 3 * it + 1] for it in range(10)]
    assert score(desks[0].run).returns.tolist() == [3, 4]
