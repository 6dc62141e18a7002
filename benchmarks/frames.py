"""Frames a second on Tune while a knob that is not live is dragged: on each sample, and on a larger run.

The knobs are a threshold, a width, the discount, and a weight under `total = "tanh(sum)"`, where the run has one.
The larger run is a fifth of the workload, with a width added. A rate counts the frames that show a new value in a
second of one input a frame, and is the median of three seconds. The returns shown before the release are checked
against Python's.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median
from typing import Any, NamedTuple
from urllib.parse import urlencode

from playwright.sync_api import Locator, Page

from benchmarks.harness import Result, agree
from benchmarks.tabs import VIEW, rest, timed_tab
from benchmarks.terms import THRESHOLD, WEIGHT
from benchmarks.workload import Workload
from rewards import Run, Spec, load, score
from scripts.browser import chromium, serving

TARGET = 50
SWEEPS = 3  # of a second each
NOT_LINEAR = "tanh(sum)"
# The knobs to drag in each run, where it has one of the kind. The weight is dragged under the total `NOT_LINEAR`.
SAMPLES = {
    "trading": {"threshold": "pnl_tier.gain_20.threshold", "discount": "discount", "weight": "trim"},
    "grid": {"threshold": "waste_threshold", "discount": "discount", "weight": "move"},
    "text": {"threshold": "similarity_floor", "width": "target_perplexity", "weight": "detector"},
    "robot": {"threshold": "shortest_stride", "width": "tracking_width", "discount": "discount", "weight": "tracking"},
    "car": {"discount": "discount", "weight": "speed"},
}
_LARGER = {"threshold": THRESHOLD, "width": "pace_width", "discount": "discount", "weight": WEIGHT}
_WITH_A_WIDTH: dict[tuple[str, str], dict[str, Any]] = {
    ("params", "pace_width"): {"value": 1.0, "min": 0.1, "max": 3.0},
    ("terms", "pace"): {"bucket": "task", "formula": "exp(-((speed - 1) / pace_width) ** 2)"},
}
_TOUCH = f"""(knob) => stopwatch.arm(
    'pointerover',
    () => {VIEW}.store.knobs.get(knob).live || {VIEW}.store.follower.replyFor([knob]),
)"""


class Frames(NamedTuple):
    rate: float  # a second
    is_sampled: bool


class Shown(NamedTuple):
    value: float  # of the knob
    returns: list[float]
    positions: Sequence[int] = ()  # of their episodes in the run


def on_each_run(work: Workload) -> Iterator[Result]:
    """Each run is opened twice: as it is, and under a total that is not linear."""
    runs = {f"the `{name}` sample": (load(name), knobs) for name, knobs in SAMPLES.items()}
    size = replace(work.size, steps=work.size.steps // 5, episodes=work.size.episodes // 5)
    larger = Workload(size, work.folder).run
    runs[f"{size.steps:,} steps"] = larger.replace(spec=larger.spec.with_entries(_WITH_A_WIDTH)), _LARGER
    saved: dict[str, tuple[str, Run, dict[str, str]]] = {}
    for title, (run, knobs) in runs.items():
        squashed = run.replace(spec=run.spec.with_choice("total", NOT_LINEAR))
        others = {kind: knob for kind, knob in knobs.items() if kind != "weight"}
        for variant, dragged in (run, others), (squashed, {"weight under a non-linear total": knobs["weight"]}):
            variant.save(path := work.folder / f"frames-{len(saved)}")
            saved[str(path)] = title, variant, dragged
    rates: dict[str, dict[str, Frames]] = {title: {} for title in runs}
    with serving(*saved) as address, chromium() as browser:
        tab = timed_tab(browser, "about:blank")
        for ref, (title, run, dragged) in saved.items():
            tab.goto(f"{address}/?{urlencode({'run': ref})}")
            unfold(tab)
            rates[title] |= {kind: _dragged(tab, run, knob) for kind, knob in dragged.items()}
    for title, found in rates.items():
        yield frame_rate(f"frames a second on {title}", found, TARGET)


def _dragged(tab: Page, run: Run, knob: str) -> Frames:
    """The knob is put back afterwards."""
    touch(tab, knob)
    sweeps = [sweep(tab, knob) for _ in range(SWEEPS)]
    check(run, run.spec, knob, Shown(*tab.evaluate(f"(knob) => stopwatch.shown({VIEW}, knob)", knob)))
    tab.evaluate(f"([knob, value]) => {VIEW}.store.commit(knob, value)", [knob, run.spec.knobs[knob]])
    rest(tab)
    return sweeps[-1]._replace(rate=median(it.rate for it in sweeps))


def frame_rate(what: str, rates: Mapping[str, Frames], target: int) -> Result:
    """A line with a rate for each kind of knob. The slowest decides."""
    said = (f"{kind} {it.rate:.0f}{' (on a sample)' * it.is_sampled}".strip() for kind, it in rates.items())
    return Result(what, ", ".join(said), "", "", "", str(target), min(it.rate for it in rates.values()) >= target)


def unfold(tab: Page) -> None:
    """Wait for Tune, and show every slider."""
    tab.locator(".paid .net").first.wait_for(state="attached")
    tab.locator(".more:visible, .table details:not([open]) summary").evaluate_all("all => all.map((it) => it.click())")
    rest(tab)


def slider(tab: Page, knob: str) -> Locator:
    return tab.locator(f'.knob[data-knob="{knob}"] [type=range]')


def touch(tab: Page, knob: str) -> float:
    """Bring the pointer to a slider. Gives the seconds until the browser can follow it."""
    tab.mouse.move(0, 0)
    slider(tab, knob).scroll_into_view_if_needed()
    tab.evaluate(_TOUCH, knob)
    slider(tab, knob).hover()
    return float(tab.evaluate("stopwatch.result")[0])


def sweep(tab: Page, knob: str) -> Frames:
    return Frames(*slider(tab, knob).evaluate(f"(slider) => stopwatch.sweep({VIEW}, slider)"))


def check(run: Run, spec: Spec, knob: str, shown: Shown) -> None:
    """Raise unless the page's returns, before the release, are Python's."""
    expected = score(run, spec.set({knob: shown.value})).returns.iloc[list(shown.positions)]
    agree({f"the page, with {knob} at {shown.value}": shown.returns, "Python": expected})
