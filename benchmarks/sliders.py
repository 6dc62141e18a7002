"""From a slider to repainted charts, in Chromium, against a plain Streamlit app."""

from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from typing import NamedTuple

import numpy as np
from playwright.sync_api import Locator, Page

from benchmarks.harness import Result, agree, faster, race
from benchmarks.tabs import VIEW, rest, side_by_side
from benchmarks.terms import KNOBS, THRESHOLD, WEIGHT
from benchmarks.workload import Workload
from rewards import score

AGAINST = "a plain Streamlit app"
FRAMES_TARGET = 50
MOVES = 12  # of the pointer, in each round's drag

_OUR_REPAINT = f"""([type, knob]) => stopwatch.armRepaint(
    type,
    () => {VIEW}.shown.map((chart) => chart.element.innerHTML + {VIEW}.returns[0]),
    () => [{VIEW}.store.value(knob), [...{VIEW}.returns]],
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
# The driver's pointer waits for each event's answer, so it can't deliver one on every frame, as a real pointer does.
_FRAME_RATE = f"""async (slider) => {{
    const [view, start, from] = [{VIEW}, performance.now(), +slider.value];
    let [frames, drawn] = [0, view.returns[0]];
    for (let frame = 1; performance.now() - start < 1000; frame++) {{
        slider.value = from + (frame % 40) * slider.step;
        slider.dispatchEvent(new Event('input'));
        await new Promise(requestAnimationFrame);
        frames += view.returns[0] !== drawn;
        drawn = view.returns[0];
    }}
    return frames / ((performance.now() - start) / 1000);
}}"""


class Shown(NamedTuple):
    value: float  # of the knob
    returns: list[float]


def drag(work: Workload) -> Iterator[Result]:
    """A plain slider repaints nothing until it is released, so its clock starts there."""
    rates: list[float] = []

    def pull(number: int) -> tuple[float, Shown]:
        slider, seconds = _our_slider(ours, WEIGHT), []
        x, y = _point(slider, _share(work, number))
        ours.mouse.move(x, y)
        ours.mouse.down()
        for move in range(MOVES):
            ours.evaluate("stopwatch.painted()")
            ours.evaluate(_OUR_REPAINT, ["pointermove", WEIGHT])
            ours.mouse.move(x + 3 * (move + 1), y)
            taken, shown = ours.evaluate("stopwatch.result")
            seconds.append(taken)
        rates.append(slider.evaluate(_FRAME_RATE))
        ours.mouse.up()
        rest(ours)
        return median(seconds), Shown(*shown)

    with _apps(work) as (ours, plain, count):
        trials = {"ours": pull, "plain": lambda number: _set_plain(plain, WEIGHT, _share(work, number))}
        times = race(trials, work.size.rounds, lambda answers: _check(work, WEIGHT, answers))
    yield faster(f"input to repainted charts in a drag, {count} sliders", times["ours"], AGAINST, times["plain"], 25)
    rate = median(rates[1:])
    yield Result("frames a second in that drag", f"{rate:.0f}", "", "", "", f"{FRAMES_TARGET}", rate >= FRAMES_TARGET)


def release(work: Workload) -> Iterator[Result]:
    """A click on the track. Our slider sets to work at the press, so our clock starts there, before the release."""

    def click(number: int) -> tuple[float, Shown]:
        point = _point(_our_slider(ours, THRESHOLD), _share(work, number))
        ours.evaluate(_OUR_REPAINT, ["pointerdown", THRESHOLD])
        ours.mouse.click(*point)
        return _finish(ours)

    with _apps(work) as (ours, plain, _):
        trials = {"ours": click, "plain": lambda number: _set_plain(plain, THRESHOLD, _share(work, number))}
        times = race(trials, work.size.rounds, lambda answers: _check(work, THRESHOLD, answers))
    yield faster("release of a threshold to repainted charts", times["ours"], AGAINST, times["plain"], 2)


@contextmanager
def _apps(work: Workload) -> Iterator[tuple[Page, Page, int]]:
    """Both apps with every slider unfolded, and how many ours has."""
    with side_by_side(work, "sliders", str(work.parquet)) as (ours, plain):
        ours.locator(".paid .net").first.wait_for(state="attached")
        ours.locator(".more:visible, .table summary").evaluate_all("all => all.forEach((it) => it.click())")
        plain.wait_for_function("stopwatch.find('.js-plotly-plot .cartesianlayer').length === 3")
        rest(ours)
        rest(plain)
        counts = ours.locator(".knob [type=range]:visible").count(), plain.get_by_test_id("stSlider").count()
        if min(counts) < len(KNOBS):
            raise AssertionError(f"the pages have {counts[0]} and {counts[1]} sliders, not {len(KNOBS)}")
        yield ours, plain, counts[0]


def _share(work: Workload, number: int) -> float:
    """A place on the track that no other round has, and far from the round before."""
    return (0.1, 0.55)[number % 2] + 0.2 * number / work.size.rounds


def _our_slider(tab: Page, knob: str) -> Locator:
    return tab.locator(f'.knob[data-knob="{knob}"] [type=range]')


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
    for name, shown in answers.items():
        expected = score(work.run, work.spec.set({knob: shown.value})).returns
        arrange = np.asarray if name == "ours" else np.sort
        agree({f"the page ({name})": arrange(shown.returns), "Python": arrange(expected)})
