"""The first opening of Tune, Breakdown and Audit on the log of `scale`, once `rewards score` has been run on it.

The log has six policies and an outcome. The audit finds a policy that is overpaid, takes some of the noise for
loops, and tries fixes for each.

Before the clock, `rewards score` runs and the server starts; the memory row gives both times. On the clock is all
else, from asking for the page's address until the page is drawn, with the audit's fixes. The baseline, on a small
log, is mostly the loading of Streamlit and our modules. One more server opens Tune, and then the other two by their
links, which gain from Tune's work.
"""

import os
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from playwright.sync_api import Browser, Page

from benchmarks.harness import Result, agree, duration, empty_home
from benchmarks.scale import LENGTH, MOST_BYTES, PARTS, Log, command_cost, whole_log
from benchmarks.tabs import PATIENCE_MS, VIEW
from benchmarks.workload import Workload
from rewards.core.files import HOME_VARIABLE
from scripts.browser import VIEWPORT, chromium, serving

# Each page's path, and what is there once it is drawn.
PAGES = {
    "Tune": ("", ".paid .net"),
    "Breakdown": ("breakdown", ".waterfall .step"),
    "Audit": ("audit", ".st-key-quiet_rules"),
}
MOST_SECONDS = 3.0
SMALL_STEPS = 60_000  # of the log that shows what an opening costs whatever the size


def first_opening(work: Workload) -> Iterator[Result]:
    """Each opening has a new server and a new browser cache. It finds on disk only what `rewards score` left there."""
    steps = PARTS * work.size.steps
    large, small = whole_log(work), Log(SMALL_STEPS).as_parquet(SMALL_STEPS, work.folder / "small")
    with empty_home(), chromium() as browser:
        scoring = command_cost(["score", str(large), "--format", "csv"], work.folder / "scores.csv")
        served = partial(_served, browser, Path(os.environ[HOME_VARIABLE]))
        starts, peaks, against = [], [], f"the same on {SMALL_STEPS:,} steps"
        for title in PAGES:
            times: dict[Path, list[float]] = {large: [], small: []}
            for log in [small, large] * min(3, work.size.rounds):
                with served(log) as server:
                    times[log].append(server.open(title))
                peaks.append(server.peak)
                starts += [server.start_seconds] * (log == large)
            ours, plain = median(times[large]), median(times[small])
            what, ratio = f"opening {title} first, on {steps:,} scored steps", f"{ours / plain:.2f}×"
            yield Result(what, duration(ours), against, duration(plain), ratio, "under 3 s", ours < MOST_SECONDS)
        with served(large) as server:
            server.open("Tune")
            _check_tune(server.tab, Log(steps).returns(steps))
            for title in ("Breakdown", "Audit"):
                ours = server.follow_link(title)
                what = f"opening {title} there by its link, after Tune"
                yield Result(what, duration(ours), "", "", "", "under 3 s", ours < MOST_SECONDS)
            server.tab.get_by_text("The policy “Reckless” outranks").wait_for()
    peak = max(server.peak, *peaks)
    before = f"after {duration(scoring.seconds)} to score and {duration(median(starts))} to start"
    what = f"peak memory of a server that opens all three, {before}"
    yield Result(what, f"{peak / 1e9:.2f} GB", "", "", "", "under 2 GB", peak < MOST_BYTES)


class _Server:
    """A running dashboard, and a tab for it."""

    def __init__(self, address: str, tab: Page, start_seconds: float) -> None:
        self.address, self.tab, self.start_seconds = address, tab, start_seconds
        self.peak = 0  # resident bytes
        port = address.rpartition(":")[2]
        self.process = next(child for child in psutil.Process().children() if port in child.cmdline())
        threading.Thread(target=self._watch_memory, daemon=True).start()

    def open(self, title: str) -> float:
        """The seconds from asking for a page's address until the page is drawn."""
        self.tab.goto(f"{self.address}/{PAGES[title][0]}", wait_until="commit")
        waiting = "(it) => stopwatch.until(() => stopwatch.shows(...it))"
        return float(self.tab.evaluate(waiting, [title, PAGES[title][1]])) / 1000

    def follow_link(self, title: str) -> float:
        """The seconds from a click in the navigation bar until the page is drawn."""
        self.tab.evaluate("(it) => stopwatch.arm('click', () => stopwatch.shows(...it))", [title, PAGES[title][1]])
        self.tab.get_by_role("link", name=title, exact=True).click()
        return float(self.tab.evaluate("stopwatch.result")[0])

    def _watch_memory(self) -> None:
        with suppress(psutil.Error):  # which ends it when the server has gone
            while True:
                self.peak = max(self.peak, self.process.memory_info().rss)
                time.sleep(0.01)


@contextmanager
def _served(browser: Browser, scored_home: Path, log: Path) -> Iterator[_Server]:
    """A server with a copy of the data folder `scored_home`, so that no opening gains from an earlier one."""
    with tempfile.TemporaryDirectory() as folder, browser.new_context(viewport=VIEWPORT) as context:
        home = shutil.copytree(scored_home, Path(folder) / "home", copy_function=os.link)
        tab = context.new_page()
        tab.set_default_timeout(PATIENCE_MS)
        tab.add_init_script(path=Path(__file__).with_name("stopwatch.js"))
        start = time.perf_counter()
        with serving(str(log), home=home) as address:
            context.request.get(f"{address}/_stcore/health")  # the port is open before the server answers
            yield _Server(address, tab, time.perf_counter() - start)


def _check_tune(tab: Page, returns: np.ndarray) -> None:
    """The returns of the episodes in the charts, and the count of steps, which is of the whole run."""
    shown = tab.evaluate(f"{VIEW}.bulk.ids.map(([episode]) => Number(episode))")
    agree({"Tune": tab.evaluate(f"[...{VIEW}.returns]"), "NumPy": returns[shown]})
    agree({"Tune": [tab.evaluate(f"{VIEW}.data.panel.steps")], "the log": [LENGTH * len(returns)]})
