"""A trading day on the timeline: price with its entries, trims and exits, then equity and drawdown."""

from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core.errors import counted
from rewards.core.formula.arrays import Floats
from rewards.views.lanes import Lane, Line, ReplayScene, Symbol

COLUMNS = ("price", "equity", "drawdown", "profit", "entered", "exited", "trimmed", "side", "pnl", "pnl_pct")
_CALL, _PUT = "#2a9d8f", "#8b6fd6"
_LEGEND: dict[str, Symbol] = {
    "call": {"label": "Bought calls", "shape": "up", "color": _CALL},
    "put": {"label": "Bought puts", "shape": "down", "color": _PUT},
    "entry": {"label": "Entry", "shape": "square", "color": _CALL},
    "trim": {"label": "Trim", "shape": "diamond", "color": "#b8860b"},
    "gain": {"label": "Exit at a gain", "shape": "circle", "color": "#3d8bfd"},
    "loss": {"label": "Exit at a loss", "shape": "circle", "color": "#e5484d"},
}
_REFUSED = {
    "invalid_entry": "Tried to buy with a position open, or without the cash.",
    "invalid_exit": "Tried to exit with no position.",
    "invalid_trim": "Tried to trim with no position.",
}
_SELLING = (None, 3, 4, 5)  # the actions that sell; a trade list has none


def scene(table: pa.Table) -> ReplayScene:
    steps = table.to_pylist()

    def series(name: str) -> Floats:
        return np.array([step[name] for step in steps], dtype=np.float64)

    symbols = [step.get("symbol") or "" for step in steps]
    names = list(dict.fromkeys(name for name, price in zip(symbols, series("price"), strict=True) if price > 0))
    line_of = [names.index(name) if name in names and len(names) <= 6 else 0 for name in symbols]
    marks = [(at, line_of[at], kind) for at, step in enumerate(steps) for kind in _marks(step)]
    if len(names) == 1:
        top = Lane("Price", [Line("", series("price"))], "", 2.2, marks=marks, spans=_holdings(steps))
    elif 1 < len(names) <= 6:
        prices = {name: np.where(np.array(symbols) == name, series("price"), np.nan) for name in names}
        lines = [Line(name, it / it[it > 0][0] - 1) for name, it in prices.items()]
        top = Lane("Price change", lines, "%", 2.2, marks=marks)
    else:
        top = Lane("Realized profit", [Line("", series("profit"))], "$", 2.2, marks=marks)
    lanes = [
        top,
        Lane("Equity", [Line("", series("equity"))], "$"),
        Lane("Drawdown", [Line("", -series("drawdown"))], "%", 0.8, filled=True),
    ]
    events = {at: text for at, step in enumerate(steps) if (text := _event(step, at == len(steps) - 1))}
    legend = {kind: symbol for kind, symbol in _LEGEND.items() if any(mark[2] == kind for mark in marks)}
    for color, name in ((_CALL, "calls"), (_PUT, "puts")):
        if any(span[2] == color for span in top.spans):
            legend[name] = {"label": f"Holding {name}", "shape": "band", "color": f"{color}40"}
    return ReplayScene(lanes, legend, events, [_clock(step, len(steps)) for step in steps])


def _marks(step: dict[str, Any]) -> list[str]:
    kinds = [{1: "call", -1: "put"}.get(step["side"], "entry")] if step["entered"] else []
    if step["trimmed"]:
        kinds.append("trim")
    return [*kinds, "loss" if step["pnl"] < 0 else "gain"] if step["exited"] else kinds


def _holdings(steps: list[dict[str, Any]]) -> list[tuple[int, int, str]]:
    spans, opened = [], 0
    for at, step in enumerate(steps if "position" in steps[0] else []):
        opened = at if step["entered"] else opened
        if step["exited"]:
            spans.append((opened, at, _CALL if step["side"] > 0 else _PUT))
    return spans


def _clock(step: dict[str, Any], count: int) -> str:
    if "action" not in step:
        return str(step.get("time") or "")[:16].replace("T", " ")
    minute = 16 * 60 - (count - 1 - step["step"])
    return f"{minute // 60:02}:{minute % 60:02}" if count <= 391 else ""


def _event(step: dict[str, Any], last: bool) -> str:
    kind = " ".join(filter(None, [step.get("symbol"), {1: "call", -1: "put"}.get(step["side"], "unit")]))
    size = step.get("contracts")
    what = counted(round(size), kind) if size and np.isfinite(size) else f"{kind}s"
    parts = [text for name, text in _REFUSED.items() if step.get(name)]
    if step["entered"]:
        parts.append(f"{'Bought' if 'action' in step else 'Opened'} {what}.")  # a trade list may hold shorts
    if step["exited"] or step["trimmed"]:
        forced = step["exited"] and step.get("action") not in _SELLING
        verb = "Trimmed" if not step["exited"] else "Sold" if not forced else "Settled" if last else "Stopped out of"
        verb = verb if "action" in step else "Closed"
        money = f"{'−' if step['pnl'] < 0 else '+'}${abs(step['pnl']):,.2f}"
        change = format(step["pnl_pct"], "+.1%").replace("-", "−")
        parts.append(f"{verb} {what} at {change} ({money}).")
    return " ".join([*parts, *(["The episode ends."] if last else [])])
