"""Runs too large for memory, or for a drag to follow whole."""

import sys

import pandas as pd
import pytest
from playwright.sync_api import expect

from scripts.browser import serving
from tests.browser.driver import App

# Every Parquet file stays on disk, and a discounted pass takes longer than the browser waits for an answer.
SLOW = """
import sys, time
from rewards.cli.main import main
from rewards.core.run.parts import pieces, tasks, workers
pieces.MEMORY_CELLS, reduce = 0, tasks.reduce
tasks.reduce = lambda piece, queries, knobs: time.sleep(knobs.get("discount", 1) < 1) or reduce(piece, queries, knobs)
workers.THREADS = 1
sys.exit(main())
"""
# A recipe holds 20 numbers.
CRAMPED = """
import sys
from rewards.cli.main import main
from rewards.views.drag import recipes
recipes.steps_within.__kwdefaults__["cells"] = 20
sys.exit(main())
"""


def test_a_slow_edit_shows_progress_and_is_not_lost(page, tmp_path):
    for at in range(5):
        rows = {"episode": at, "step": [0, 1], "reward_go": [1.0, 2.0 * at], "reward_stay": [0.0, 2.0]}
        pd.DataFrame(rows).to_parquet(tmp_path / f"part-{at}.parquet")
    with serving(str(tmp_path), command=(sys.executable, "-c", SLOW)) as address:
        app = App(page, address)
        app.open()
        app.view("v.store.commit('discount', 0.5)")
        expect(page.get_by_test_id("stProgress")).to_contain_text("of 5")
        page.wait_for_url("**discount**", timeout=90_000)
        app.settle()
        assert app.returns == [2, 3, 4, 5, 6]
        expect(page.get_by_test_id("stBottom")).to_be_hidden()
        page.goto("about:blank")


def test_a_drag_follows_a_sample_and_says_so_and_without_a_recipe_the_charts_fade(page, write):
    log = write("log.csv", "episode,reward_go\n" + "".join(f"{at},1\n{at},{at}\n" for at in range(40)))
    with serving(str(log), command=(sys.executable, "-c", CRAMPED)) as address:
        app = App(page, address)
        app.open()
        notice, faded = page.locator(".sample-notice"), page.locator(".chart.outdated")
        with page.expect_request_finished(lambda request: "_recipe" in request.url):
            app.knob("discount").locator("[type=range]").hover()
        app.press_slider("discount", to=0.5)
        expect(notice).to_have_text("On a sample of 10 of 40 episodes. Exact on release.")
        exact = [1 + app.value("discount") * at for at in range(40)]
        assert app.returns == pytest.approx([exact[at] for at in app.view("v.shown[0].state.bulk.kept")])
        expect(faded).to_have_count(0)
        app.release()
        assert app.returns == pytest.approx(exact)
        expect(notice).to_be_empty()

        app.view("v.store.follower.replies = [], v.store.follower.ask = v.store.send = () => {}, 0")  # no answer comes
        app.press_slider("discount", to=0.2)
        expect(notice).to_contain_text("Waiting for the server")
        expect(faded).to_have_count(3)
        page.goto("about:blank")
