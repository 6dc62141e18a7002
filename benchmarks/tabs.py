"""The dashboard and a plain app, each served and open in a tab of one Chromium."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page

from benchmarks.workload import Workload
from scripts.browser import VIEWPORT, chromium, serving

PATIENCE_MS = 120_000
VIEW = "stopwatch.find('.desk')[0].view"  # the mixer or the player


@contextmanager
def side_by_side(work: Workload, app: str, *arguments: str) -> Iterator[tuple[Page, Page]]:
    """`app` is a module of benchmarks/apps, and `arguments` follow it on `streamlit run`."""
    command = (sys.executable, "-m", "benchmarks.apps", app)
    with serving(str(work.saved)) as ours, serving(*arguments, command=command) as plain, chromium() as browser:
        yield timed_tab(browser, ours), timed_tab(browser, plain)


def timed_tab(browser: Browser, address: str) -> Page:
    """A new tab at `address`, with `stopwatch.js` in it."""
    tab = browser.new_page(viewport=VIEWPORT)
    tab.set_default_timeout(PATIENCE_MS)
    tab.add_init_script(path=Path(__file__).with_name("stopwatch.js"))
    tab.goto(address)
    return tab


def rest(tab: Page) -> None:
    """Wait until the tab's server has nothing left to do, so that the other tab's turn does not pay for it."""
    # A slide's mixer is a desk inside the deck's, and has no view of its own.
    idle = """() => stopwatch.shows('', 'body')
        && stopwatch.find('.desk').every(({ view }) => !view || (view.settled && !view.store?.local.size))"""
    for _ in range(2):
        tab.wait_for_timeout(150)
        tab.wait_for_function(idle)
