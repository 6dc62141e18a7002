"""Opening a page that has been open before, against a page with one metric.

The clock runs from a click in the navigation bar until the script has ended and all the page is drawn. Nothing has
changed since the page was last open, and Hunt and Train show their forms. The baseline has `runner.postScriptGC`
off, as we do.
"""

from collections.abc import Iterator
from functools import partial

from playwright.sync_api import Page

from benchmarks.harness import Result, agree, race, within
from benchmarks.tabs import VIEW, rest, side_by_side
from benchmarks.terms import WEIGHT
from benchmarks.workload import Workload
from rewards import score

# All that is there once a page is drawn: the last of its own elements, and each part that draws itself later.
PAGES = {
    "Tune": [".paid .net"],
    "Breakdown": [".waterfall .step"],
    "Replay": [".timeline .cursor"],
    "Audit": [".st-key-quiet_rules"],
    "Compare": [".part.disputes"],
    "Fit": [".fit-chart .after.crowd", ".fit-chart .plot .after:not(.crowd)", ".fit-chart .plot .now"],
    "Hunt": ["[class*=st-key-Hunt-for]"],
    "Train": [".st-key-train_seeds input"],
    "Present": [".slide .words"],
    "Runs": [".plain-table", ".st-key-whole_preview", "[class*=st-key-show_car]"],
}
METRICS = {"First": [".st-key-first [data-testid=stMetric]"], "Second": [".st-key-second [data-testid=stMetric]"]}
AGAINST, TARGET, RELOAD_TARGET = "a page with one metric", 5, 3
EDITED_WEIGHT = 1.5

_IS_DRAWN = "() => selectors.every((selector) => stopwatch.shows(title, selector))"


def second_opening(work: Workload) -> Iterator[Result]:
    """By the navigation bar, and for Tune also by a reload, which starts a new session.

    One weight is edited first, so that Compare has two rewards, and the other pages a baseline that differs.
    """
    expected = score(work.run, work.spec.set({WEIGHT: EDITED_WEIGHT})).returns
    # Like the dashboard, the baseline skips Streamlit's garbage collection after each run.
    with side_by_side(work, "metric", "--runner.postScriptGC=false") as (ours, plain):
        ours.locator(f'.knob[data-knob="{WEIGHT}"] .number').fill(str(EDITED_WEIGHT))
        ours.keyboard.press("Enter")
        rest(ours)
        trials = {title: partial(_open, ours, PAGES, title) for title in PAGES}
        times = race({"metric": partial(_open, plain, METRICS, "Second"), **trials}, min(5, work.size.rounds))
        _open(ours, PAGES, "Tune", 0)
        reloads = race(
            {"Tune": partial(_reload, ours, PAGES["Tune"]), "metric": partial(_reload, plain, METRICS["Second"])},
            min(3, work.size.rounds),
        )
        agree({"Tune": ours.evaluate(f"[...{VIEW}.returns]"), "Python": expected})
    for title in PAGES:
        yield within(f"opening {title} a second time", times[title], AGAINST, times["metric"], TARGET)
    yield within("reloading Tune", reloads["Tune"], AGAINST, reloads["metric"], RELOAD_TARGET)


def _open(tab: Page, pages: dict[str, list[str]], title: str, _: int) -> tuple[float, None]:
    """From a click on a page's link to the painted page. If it is open already, it is left first."""
    if tab.title().startswith(title):
        _open(tab, pages, next(it for it in pages if it != title), 0)
    tab.evaluate(f"([title, selectors]) => stopwatch.arm('click', {_IS_DRAWN})", [title, pages[title]])
    tab.get_by_role("link", name=title, exact=True).click()
    seconds = tab.evaluate("stopwatch.result")[0]
    rest(tab)
    return seconds, None


def _reload(tab: Page, drawn: list[str], _: int) -> tuple[float, None]:
    tab.reload(wait_until="commit")
    seconds = tab.evaluate(f"([title, selectors]) => stopwatch.until({_IS_DRAWN})", ["", drawn]) / 1000
    rest(tab)
    return seconds, None
