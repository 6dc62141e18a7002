"""A trading day on the timeline: price with its entries, trims and exits, then equity and drawdown."""

from typing import Any

import numpy as np

from rewards.analysis.names import fixed, percent
from rewards.core.errors import counted
from rewards.core.formula.arrays import Floats
from rewards.core.run.run import Run
from rewards.views import lineup
from rewards.views.lanes import Lane, Line, Symbol, Timeline
from rewards.views.scenes import ReplayRequest, TimelineScene

Row = dict[str, Any]  # one step. A simulated day has an "action" column, and a trade list has none

_COLUMNS = {"price", "equity", "drawdown", "profit", "entered", "exited", "trimmed", "side", "pnl", "pnl_pct"}
_CALL, _PUT = "#2a9d8f", "#8b6fd6"
_LEGEND: dict[str, Symbol] = {
    "call": {"label": "Bought calls", "shape": "up", "color": _CALL},
    "put": {"label": "Bought puts", "shape": "down", "color": _PUT},
    "entry": {"label": "Entry", "shape": "square", "color": _CALL},
    "short": {"label": "Short entry", "shape": "down", "color": _PUT},
    "trim": {"label": "Trim", "shape": "diamond", "color": "#b8860b"},
    "gain": {"label": "Exit at a gain", "shape": "circle", "color": "#3d8bfd"},
    "loss": {"label": "Exit at a loss", "shape": "circle", "color": "#e5484d"},
}
_REFUSED = {
    "invalid_entry": "Tried to buy with a position open, or without the cash.",
    "invalid_exit": "Tried to exit with no position.",
    "invalid_trim": "Tried to trim with no position.",
}
_OPTION_OF_SIDE = {1: "call", -1: "put"}
_SELLING = (None, 3, 4, 5)  # the actions that sell; a trade list has none
_MOST_SYMBOLS = 6  # to draw a line for each
_TOP_HEIGHT = 2.2
_CLOSING_MINUTE, _STEPS_IN_A_DAY = 16 * 60, 391  # a step a minute, from 9:30 to 16:00


class TradingScene(TimelineScene):
    """The scene for a simulated day or a list of trades."""

    def can_show(self, run: Run, episode: int) -> bool:
        """Single steps in groups have no course to draw, and are better lined up."""
        return set(run.columns) >= _COLUMNS and not lineup.applies(run)

    def timeline(self, request: ReplayRequest) -> Timeline:
        """Three lanes, with each trade in words."""
        steps = request.run.episode(request.episode)[request.window].to_pylist()
        top = _top_lane(steps)
        lanes = [
            top,
            Lane("Equity", [Line("", _series(steps, "equity"))], "$"),
            Lane("Drawdown", [Line("", -_series(steps, "drawdown"))], "%", 0.8, filled=True),
        ]
        events = {}
        for index, step in enumerate(steps):
            if text := _event(step, is_last=index == len(steps) - 1):
                events[index] = text
        return Timeline(lanes, _legend(top), events, [_clock(step, len(steps)) for step in steps])


SCENE = TradingScene()


def _series(steps: list[Row], column: str) -> Floats:
    return np.array([step[column] for step in steps], dtype=np.float64)


def _top_lane(steps: list[Row]) -> Lane:
    """The trades, marked on the price of one symbol, on the changes in price of a few, or else on the profit."""
    prices = _series(steps, "price")
    symbols = [step.get("symbol") or "" for step in steps]
    priced = list(dict.fromkeys(symbol for symbol, price in zip(symbols, prices, strict=True) if price > 0))
    line_of = {symbol: line for line, symbol in enumerate(priced)} if len(priced) <= _MOST_SYMBOLS else {}
    marks = [(index, line_of.get(symbols[index], 0), mark) for index, step in enumerate(steps) for mark in _marks(step)]
    if len(priced) == 1:
        return Lane("Price", [Line("", prices)], "", _TOP_HEIGHT, marks=marks, spans=_holdings(steps))
    if not line_of:
        return Lane("Realized profit", [Line("", _series(steps, "profit"))], "$", _TOP_HEIGHT, marks=marks)
    lines = []
    for symbol in priced:
        own_prices = np.where(np.array(symbols) == symbol, prices, np.nan)
        first_price = own_prices[own_prices > 0][0]
        lines.append(Line(symbol, own_prices / first_price - 1))
    return Lane("Price change", lines, "%", _TOP_HEIGHT, marks=marks)


def _legend(lane: Lane) -> dict[str, Symbol]:
    """Only what `lane` shows."""
    marks = {mark for _, _, mark in lane.marks}
    span_colors = {color for _, _, color in lane.spans}
    legend = {mark: symbol for mark, symbol in _LEGEND.items() if mark in marks}
    for color, options in ((_CALL, "calls"), (_PUT, "puts")):
        if color in span_colors:
            legend[options] = {"label": f"Holding {options}", "shape": "band", "color": f"{color}40"}
    return legend


def _marks(step: Row) -> list[str]:
    """The keys of the legend for what was traded on a step."""
    marks = []
    if step["entered"]:
        marks.append(_OPTION_OF_SIDE.get(step["side"], "short" if step.get("is_short") else "entry"))
    if step["trimmed"]:
        marks.append("trim")
    if step["exited"]:
        marks.append("loss" if step["pnl"] < 0 else "gain")
    return marks


def _holdings(steps: list[Row]) -> list[tuple[int, int, str]]:
    """The first step, last step and colour of each position, for a run that holds one at a time."""
    if "position" not in steps[0]:
        return []
    spans = []
    opened = 0
    for index, step in enumerate(steps):
        if step["entered"]:
            opened = index
        if step["exited"]:
            spans.append((opened, index, _CALL if step["side"] > 0 else _PUT))
    return spans


def _clock(step: Row, count: int) -> str:
    """A trade's own time, or that of a simulated step, counted back from the close."""
    if "action" not in step:
        return str(step.get("time") or "")[:16].replace("T", " ")
    if count > _STEPS_IN_A_DAY:
        return ""
    hour, minute = divmod(_CLOSING_MINUTE - (count - 1 - step["step"]), 60)
    return f"{hour:02}:{minute:02}"


def _event(step: Row, *, is_last: bool) -> str:
    """What happened on a step, in words; empty if nothing did."""
    sentences = [text for column, text in _REFUSED.items() if step.get(column)]
    if step["entered"]:
        verb = "Bought" if "action" in step else "Shorted" if step.get("is_short") else "Opened"
        sentences.append(f"{verb} {_traded(step)}.")
    if step["exited"] or step["trimmed"]:
        money = f"{'−' if step['pnl'] < 0 else '+'}${fixed(abs(step['pnl']), 2)}"
        change = ("−" if step["pnl_pct"] < 0 else "+") + percent(abs(step["pnl_pct"]), 1)
        sentences.append(f"{_selling_verb(step, is_last=is_last)} {_traded(step)} at {change} ({money}).")
    if is_last:
        sentences.append("The episode ends.")
    return " ".join(sentences)


def _traded(step: Row) -> str:
    """Such as "3 SPY calls"."""
    kind = " ".join(filter(None, [step.get("symbol"), _OPTION_OF_SIDE.get(step["side"], "unit")]))
    size = step.get("contracts")
    if not size or not np.isfinite(size):
        return f"{kind}s"
    if size == round(size):
        return counted(round(size), kind)
    amount = f"{size:,.8f}".rstrip("0").rstrip(".")
    return f"{amount} {kind}s"


def _selling_verb(step: Row, *, is_last: bool) -> str:
    if "action" not in step:
        return "Covered" if step.get("is_short") else "Closed"
    if not step["exited"]:
        return "Trimmed"
    if step["action"] in _SELLING:
        return "Sold"
    return "Settled" if is_last else "Stopped out of"
