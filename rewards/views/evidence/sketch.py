"""Small SVG charts. They are shown as images, so their colours suit both a light page and a dark one."""

from collections.abc import Callable, Sequence
from html import escape
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rewards.analysis.names import number
from rewards.core.formula.arrays import Floats

WIDTH, HEIGHT = 280, 132
MOST_ROWS = 6
_GREY, _ACCENT = "#7d828c", "#dd6b20"
_TOP, _BOTTOM, _RIGHT = 24, HEIGHT - 18, WIDTH - 8


class Marks(NamedTuple):
    """Points, or a line through them. What the finding is about is `stressed`."""

    x: ArrayLike
    y: ArrayLike
    is_line: bool = False
    stressed: bool = False


class Row(NamedTuple):
    """A name, and a stretch of the axis with a dot in it. A bar has no dot."""

    name: str
    low: float
    high: float
    dot: float | None = None
    stressed: bool = False


def plot(title: str, axis: str, series: Sequence[Marks]) -> str | None:
    """A chart of `series`, with the name of its horizontal `axis`. None if they have no point."""
    points = [np.column_stack([one.x, one.y]).astype(np.float64) for one in series]
    points = [pairs[np.isfinite(pairs).all(axis=1)] for pairs in points]
    xs, ys = np.concatenate(points).T
    if not len(xs):
        return None
    left = 50
    x_at, y_at = _scale(xs, left + 4, _RIGHT), _scale(ys, _BOTTOM - 4, _TOP + 2)
    shapes = [_text(left - 5, y_at(end) + 3.5, number(end, 3), "end") for end in {ys.min(), ys.max()}]
    for one, pairs in zip(series, points, strict=True):
        places = [f"{x_at(x):.1f} {y_at(y):.1f}" for x, y in pairs.tolist()]
        if one.is_line:
            shapes.append(_path("M" + "L".join(places), one.stressed, 2, opacity=1))
        else:
            shapes.append(_path("".join(f"M{place}h0" for place in places), one.stressed, 7 if one.stressed else 4))
    return _chart(title, axis, left, xs, shapes)


def rows(title: str, shown: Sequence[Row], unit: str = "") -> str | None:
    """A chart with a line for each of the first few rows. None if there are none."""
    shown = [row for row in shown if np.isfinite([row.low, row.high]).all()][:MOST_ROWS]
    if not shown:
        return None
    left, pitch = 104, min(22, (_BOTTOM - _TOP + 4) / len(shown))
    xs = np.array([[row.low, row.high] for row in shown])
    x_at = _scale(xs, left + 4, _RIGHT)
    shapes = []
    for index, row in enumerate(shown):
        y = _TOP - 4 + (index + 0.5) * pitch
        shapes.append(_text(left - 4, y + 3.5, _cut(row.name, 18), "end"))
        stretch = f"M{x_at(row.low):.1f} {y:.1f}H{x_at(row.high):.1f}"
        shapes.append(_path(stretch, row.stressed, 7 if row.dot is None else 2))
        if row.dot is not None:
            shapes.append(_path(f"M{x_at(row.dot):.1f} {y:.1f}h0", row.stressed, 7))
    return _chart(title, "", left, xs, shapes, unit)


def _chart(title: str, axis: str, left: int, xs: Floats, shapes: list[str], unit: str = "") -> str:
    ends = [f"{end:,.0f}" if abs(end) >= 1000 else number(end, 3) for end in (xs.min(), xs.max())]
    frame = [
        _text(0, 11, _cut(title, 50), "start"),
        f'<path d="M{left} {_BOTTOM + 2}H{WIDTH}" stroke="{_GREY}" stroke-opacity=".4"/>',
        _text(left, HEIGHT - 3, ends[0] + unit, "start"),
        _text((left + WIDTH) / 2, HEIGHT - 3, _cut(axis, 22), "middle"),
        _text(WIDTH, HEIGHT - 3, ends[1] + unit, "end"),
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}" '
        f'font-family="sans-serif" font-size="11" fill="{_GREY}">{"".join([*frame, *shapes])}</svg>'
    )


def _scale(values: Floats, start: float, stop: float) -> Callable[[float], float]:
    low, span = float(values.min()), float(np.ptp(values))
    return lambda value: start + (stop - start) * ((value - low) / span if span else 0.5)


def _path(moves: str, stressed: bool, width: float, opacity: float = 0.55) -> str:
    paint = f'stroke="{_ACCENT}"' if stressed else f'stroke="{_GREY}" stroke-opacity="{opacity}"'
    return f'<path d="{moves}" fill="none" {paint} stroke-width="{width}" stroke-linecap="round"/>'


def _text(x: float, y: float, words: str, anchor: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in words)  # or the XML would be invalid
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(printable)}</text>'


def _cut(words: str, most: int) -> str:
    return words if len(words) <= most else words[: most - 1] + "…"
