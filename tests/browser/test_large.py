"""Slow work on a run that stays on disk."""

import sys

import pandas as pd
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
