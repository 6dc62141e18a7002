"""Opening a page that has been open before, against a page with one metric."""

from collections.abc import Iterator
from functools import partial

from playwright.sync_api import Page

from benchmarks.harness import Result, agree, race, within
from benchmarks.tabs import VIEW, rest, side_by_side
from benchmarks.workload import Workload
from rewards import score

# What is there once a page is drawn.
PAGES = {
    "Breakdown": "[data-testid=stDataFrame] canvas",
    "Replay": ".timeline .cursor",
    "Tune": ".paid .net",
}
METRICS = {"First": ".st-key-first [data-testid=stMetric]", "Second": ".st-key-second [data-testid=stMetric]"}
AGAINST, TARGET = "a page with one metric", 3


def second_opening(work: Workload) -> Iterator[Result]:
    """By the navigation bar, and for Tune also by a reload, which starts a new session."""
    expected = score(work.run).returns
    # Like the dashboard, the baseline skips Streamlit's garbage collection after each run.
    with side_by_side(work, "metric", "--runner.postScriptGC=false") as (ours, plain):
        ours.locator(PAGES["Tune"]).first.wait_for(state="attached")
        trials = {title: partial(_open, ours, PAGES, title) for title in PAGES}
        times = race({"metric": partial(_open, plain, METRICS, "Second"), **trials}, min(5, work.size.rounds))
        _open(ours, PAGES, "Tune", 0)
        reloads = race(
            {"Tune": partial(_reload, ours, PAGES["Tune"]), "metric": partial(_reload, plain, METRICS["Second"])},
            min(3, work.size.rounds),
        )
        agree({"Tune": ours.evaluate(f"[...{VIEW}.returns]"), "Python": expected})
    for title in reversed(PAGES):
        yield within(f"opening {title} a second time", times[title], AGAINST, times["metric"], TARGET)
    yield within("reloading Tune", reloads["Tune"], AGAINST, reloads["metric"], TARGET)


def _open(tab: Page, pages: dict[str, str], title: str, _: int) -> tuple[float, None]:
    """From a click on a page's link to the painted page. If it is open already, it is left first."""
    if tab.title().startswith(title):
        _open(tab, pages, next(it for it in reversed(pages) if it != title), 0)
    tab.evaluate("(it) => stopwatch.arm('click', () => stopwatch.shows(...it))", [title, pages[title]])
    tab.get_by_role("link", name=title, exact=True).click()
    seconds = tab.evaluate("stopwatch.result")[0]
    rest(tab)
    return seconds, None


def _reload(tab: Page, drawn: str, _: int) -> tuple[float, None]:
    tab.reload(wait_until="commit")
    seconds = tab.evaluate("(it) => stopwatch.until(() => stopwatch.shows('', it))", drawn) / 1000
    rest(tab)
    return seconds, None
