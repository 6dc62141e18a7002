"""From a slider to repainted charts, in Chromium, against a plain Streamlit app.

Clocks run inside the page, from the input event's time stamp to the end of the first painted frame in which all
three charts have changed. Every slider is unfolded. The returns shown before the release are checked against
Python's. The plain app (`apps/sliders.py`) has 100 `st.slider`s, steps kept with `st.cache_resource`, and
Streamlit's default settings.

A threshold's first touch is timed once, from the pointer's arrival until its recipe is there. Its release is timed
until Python has confirmed the value.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from typing import NamedTuple

import numpy as np
from playwright.sync_api import Locator, Page

from benchmarks.frames import Frames, Shown, check, frame_rate, slider, sweep, touch, unfold
from benchmarks.harness import Result, agree, faster, race
from benchmarks.tabs import VIEW, rest, side_by_side
from benchmarks.terms import KNOBS, THRESHOLD, WEIGHT
from benchmarks.workload import Workload
from rewards import score

AGAINST = "a plain Streamlit app"
MOVES = 8  # of the pointer, in each round's drag

_OUR_REPAINT = f"""([type, knob]) => stopwatch.armRepaint(
    type,
    () => {VIEW}.shown.map((chart) => chart.element.innerHTML + {VIEW}.returns[0]),
    () => stopwatch.shown({VIEW}, knob),
)"""
_PLAIN_REPAINT = """(knob) => stopwatch.armRepaint(
    'pointerup',
    () => stopwatch.find('.js-plotly-plot').map((chart) =>
        [...chart.querySelectorAll('.ytick, .point')].slice(0, 60).map((it) => it.outerHTML).join('')),
    () => [
        +document.querySelector(`.st-key-${knob} input`).value,
        stopwatch.find('.js-plotly-plot')[1]._fullData.flatMap((trace) => [...trace.y]),
    ],
)"""
_PLAIN_DRAWN = "stopwatch.find('.js-plotly-plot .cartesianlayer').length === 3"
_CONFIRMED = f"""() => stopwatch.arm(
    'pointerup',
    () => {VIEW}.settled && !{VIEW}.store.local.size,
)"""


def drag(work: Workload) -> Iterator[Result]:
    """A plain slider repaints nothing until it is released, so its clock starts there."""
    with _apps(work) as (ours, plain, count):
        weight = _race(work, ours, plain, WEIGHT)
        _put_back(work, ours, plain, WEIGHT)
        threshold = _race(work, ours, plain, THRESHOLD)
    yield faster(
        f"input to repainted charts in a weight's drag, {count} sliders", weight.ours, AGAINST, weight.plain, 50
    )
    yield frame_rate("frames a second in that drag", {"": weight.frames}, 55)
    sample = "on a sample" if threshold.frames.is_sampled else "exact"
    yield faster(f"the same in a threshold's drag, {sample}", threshold.ours, AGAINST, threshold.plain, 20)
    yield frame_rate("frames a second in that drag", {"": threshold.frames}, 50)
    yield faster("its first touch, until it can follow", threshold.first_touch, AGAINST, threshold.plain, 2)
    yield faster("its release, until Python has confirmed it", threshold.release, AGAINST, threshold.plain, 2)


class Timings(NamedTuple):
    """Medians over the rounds of one knob's drags, in seconds."""

    ours: float
    plain: float
    release: float
    first_touch: float  # from the pointer's arrival until the recipe is there. It happens once
    frames: Frames


def _race(work: Workload, ours: Page, plain: Page, knob: str) -> Timings:
    rates: list[Frames] = []
    releases: list[float] = []
    track = slider(ours, knob)

    def pull(number: int) -> tuple[float, Shown]:
        x, y = _point(track, _share(work, number))
        ours.mouse.move(x, y)
        ours.mouse.down()
        seconds = []
        for move in range(MOVES):
            ours.evaluate("stopwatch.painted()")
            ours.evaluate(_OUR_REPAINT, ["pointermove", knob])
            ours.mouse.move(x + 3 * (move + 1), y)
            taken, shown = ours.evaluate("stopwatch.result")
            seconds.append(taken)
        rates.append(sweep(ours, knob))
        ours.mouse.move(x, y)  # where no round has ended before, so that no cache has the answer
        ours.evaluate(_CONFIRMED)
        ours.mouse.up()
        releases.append(ours.evaluate("stopwatch.result")[0])
        rest(ours)
        return median(seconds), Shown(*shown)

    first_touch = touch(ours, knob)
    trials = {"ours": pull, "plain": lambda number: _set_plain(plain, knob, _share(work, number))}
    times = race(trials, work.size.rounds, lambda answers: _check(work, knob, answers))
    frames = rates[-1]._replace(rate=median(it.rate for it in rates[1:]))
    return Timings(times["ours"], times["plain"], median(releases[1:]), first_touch, frames)


def _put_back(work: Workload, ours: Page, plain: Page, knob: str) -> None:
    """A race is checked against the spec with only its own knob moved."""
    ours.evaluate(f"([knob, value]) => {VIEW}.store.commit(knob, value)", [knob, work.spec.knobs[knob]])
    plain.reload()
    plain.wait_for_function(_PLAIN_DRAWN)
    rest(ours)
    rest(plain)


@contextmanager
def _apps(work: Workload) -> Iterator[tuple[Page, Page, int]]:
    """Both apps with every slider unfolded, and how many ours has."""
    with side_by_side(work, "sliders", str(work.parquet)) as (ours, plain):
        unfold(ours)
        plain.wait_for_function(_PLAIN_DRAWN)
        rest(ours)
        rest(plain)
        counts = ours.locator(".knob [type=range]:visible").count(), plain.get_by_test_id("stSlider").count()
        if min(counts) < len(KNOBS):
            raise AssertionError(f"the pages have {counts[0]} and {counts[1]} sliders, not {len(KNOBS)}")
        yield ours, plain, counts[0]


def _share(work: Workload, number: int) -> float:
    """A place on the track that no other round has, and far from the round before."""
    return (0.1, 0.55)[number % 2] + 0.2 * number / work.size.rounds


def _point(track: Locator, share: float) -> tuple[float, float]:
    track.scroll_into_view_if_needed()
    box = track.bounding_box()
    assert box is not None
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


def _set_plain(tab: Page, knob: str, share: float) -> tuple[float, Shown]:
    point = _point(tab.locator(f".st-key-{knob} [role=group] [data-orientation]").first, share)
    tab.evaluate(_PLAIN_REPAINT, knob)
    tab.mouse.click(*point)
    return _finish(tab)


def _finish(tab: Page) -> tuple[float, Shown]:
    seconds, shown = tab.evaluate("stopwatch.result")
    rest(tab)
    return seconds, Shown(*shown)


def _check(work: Workload, knob: str, answers: dict[str, Shown]) -> None:
    """What each page showed when its clock stopped is what Python gives. Plotly has the returns by policy."""
    check(work.run, work.spec, knob, answers["ours"])
    expected = score(work.run, work.spec.set({knob: answers["plain"].value})).returns
    agree({"the plain page": np.sort(answers["plain"].returns), "Python": np.sort(expected)})
