"""When each trade was entered and left, and so the order of the steps."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError, quoted
from rewards.core.formula.arrays import Flags, Floats
from rewards.core.notes import Note
from rewards.core.run.columns import is_numeric
from rewards.domains.trading.trades.fields import TradeFields
from rewards.domains.trading_reader import columns_for
from rewards.io.tables.times import times

_CLOCK = re.compile(r"\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?", re.IGNORECASE)


class TradeTimes(NamedTuple):
    """One of each trade's times."""

    column: str
    values: Floats  # microseconds since 1970, or NaN
    texts: list[str | None]  # as the file writes them


class Fill(NamedTuple):
    """A trade's entry or exit."""

    trade: int
    kind: str  # "entry" or "exit"
    time: str | None = None


@np.errstate(invalid="ignore")  # a number too large to be a time is none
def moments_in(trades: TradeFields, fields: list[str], ignored: Flags | None = None) -> list[TradeTimes]:
    """The times of those of `fields` that have dates. The last field's cells are not read for the trades `ignored`."""
    columns: dict[str, pa.Array] = {}
    for field in fields:
        if found := _dated(trades, field):
            name, cells = found
            is_ignored = ignored is not None and field == fields[-1]
            columns[name] = cells.take(pa.array(np.arange(trades.count), mask=ignored)) if is_ignored else cells
    parsed = times(pa.table(columns), list(columns), trades.options)
    return [
        TradeTimes(
            name,
            np.where(series.isna(), np.nan, series.dt.as_unit("us").dt.tz_localize(None).to_numpy().astype(np.int64)),
            [None if cell is None else str(cell) for cell in cells.to_pylist()],
        )
        for (name, cells), series in zip(columns.items(), parsed, strict=True)
    ]


def _dated(trades: TradeFields, field: str) -> tuple[str, pa.Array] | None:
    """A column's name and cells. A time of day in a column of its own is put after the date."""
    texts = {name: trades.texts_in(name) for name in columns_for(trades.sheet, field)}
    clocks = [name for name, cells in texts.items() if any(cells) and all(map(_CLOCK.fullmatch, filter(None, cells)))]
    dates = [name for name in texts if name not in clocks]
    if clocks and not dates:
        dates = columns_for(trades.sheet, "date")
    if not dates:
        return None
    cells = trades.sheet.table[dates[0]]
    if not clocks or is_numeric(cells.type):
        return dates[0], cells.combine_chunks()
    days = [day.removesuffix(" 00:00:00") for day in trades.texts_in(dates[0])]
    joined = [
        (day if ":" in day else f"{day} {clock}") if day and clock else None
        for day, clock in zip(days, texts[clocks[0]], strict=True)
    ]
    return clocks[0], pa.array(joined, pa.string())


def fills_of(trades: TradeFields, is_open: Flags) -> list[Fill]:
    """Every entry and exit, in the order in which they happened."""
    fills = [
        Fill(trade, kind) for trade in range(trades.count) for kind in ("entry", "exit")[: 2 - int(is_open[trade])]
    ]
    moments = moments_in(trades, ["entry_time", "exit_time"], ignored=is_open)
    if len(moments) == 1 and not trades.column("entry_time"):
        moments = _with_entry_dates(trades, is_open) or moments
    if len(moments) == 2:
        return _in_time_order(fills, dict(zip(("entry", "exit"), moments, strict=True)))
    if not moments:
        with suppress(RewardError):  # nothing else needs it
            moments = moments_in(trades, ["time"]) or moments_in(trades, ["date"])
    order = f"in the order of {quoted(moments[0].column)}" if moments else "in the file's order"
    text = f"The file lacks entry or exit times, so trades are taken one at a time, {order}."
    trades.notes.append(Note("no-times", text))
    if moments:
        ranks = np.nan_to_num(moments[0].values, nan=np.inf)
        fills.sort(key=lambda fill: ranks[fill.trade])
    return fills


def _with_entry_dates(trades: TradeFields, is_open: Flags) -> list[TradeTimes]:
    """Beside an exit time, a plain `Date` is the entry's, if no trade then exits before it enters. Else empty."""
    with suppress(RewardError):
        moments = moments_in(trades, ["time", "exit_time"], ignored=is_open)
        if len(moments) == 2 and not np.isnan(moments[0].values).any():
            entered, left = moments
            if (entered.values <= left.values)[~is_open].all() and (entered.values < left.values).any():
                trades.notes.append(Note("column-assumed", f"{quoted(entered.column)} is taken as the entry time."))
                return moments
    return []


def _in_time_order(fills: list[Fill], moments: dict[str, TradeTimes]) -> list[Fill]:
    entered = moments["entry"].values
    for trade, kind, _ in fills:
        if np.isnan(moments[kind].values[trade]):
            raise RewardError(f"trade {trade + 1} has no {quoted(moments[kind].column)}.", code="missing-data")
        if moments[kind].values[trade] < entered[trade]:
            raise RewardError(f"trade {trade + 1} exits before it enters.", code="bad-value")
    # At one moment, older trades close before newer ones open.
    in_order = sorted(fills, key=lambda fill: (moments[fill.kind].values[fill.trade], entered[fill.trade], fill.trade))
    return [Fill(trade, kind, moments[kind].texts[trade]) for trade, kind, _ in in_order]
