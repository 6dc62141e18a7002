"""The user's own minute bars, as days for the trading simulator."""

from pathlib import Path

import numpy as np

from rewards.core.errors import RewardError, listed, located, quoted
from rewards.core.run.columns import as_numbers
from rewards.domains.trading.market import BARS, DEFAULT_VIX, Day
from rewards.io.options import Options
from rewards.io.tables.sheet import read_sheet
from rewards.io.tables.times import times


def read_bars(path: Path, options: Options, name: str | None = None) -> tuple[list[Day], list[str]]:
    """The days in a table with a `close` column and optionally `time` and `vix`, and notes on what was assumed."""
    with located(name or str(path)):
        sheet, notes = read_sheet(path, options), []
        close = sheet.column(("close", "price", "last", "adj_close"))
        if close is None:
            raise RewardError(f"there is no 'close' or 'price' column. Found: {listed(sheet.table.column_names)}.")
        series = []
        for column in filter(None, (close, sheet.column(["vix"]))):
            series.append(as_numbers(sheet.table[column], column))
            for row in np.flatnonzero(~(np.isfinite(series[-1]) & (series[-1] > 0)))[:1]:
                raise RewardError(f"the column {quoted(column)} needs a number above 0 in data row {row + 1}.")
        if len(series) == 1:
            series.append(np.full(len(sheet.table), DEFAULT_VIX))
            notes.append(f"The bars have no 'vix' column, so premiums assume a VIX of {DEFAULT_VIX:g}.")
        order = np.arange(len(sheet.table))
        clock = sheet.column(("datetime", "timestamp", "date", "time"))
        if clock is None:
            cuts = order[BARS::BARS]
            notes.append(f"The bars have no time column, so every {BARS} rows are taken as a day.")
        else:
            moments = times(sheet.table, [clock], options)[0]
            for row in np.flatnonzero(moments.isna())[:1]:
                raise RewardError(f"data row {row + 1} has no {quoted(clock)}.")
            stamps = moments.dt.tz_localize(None).to_numpy()
            order = np.argsort(stamps, kind="stable")
            cuts = np.flatnonzero(np.diff(stamps[order]) > np.timedelta64(4, "h")) + 1
        days = [Day(series[0][rows], series[1][rows], "own bars") for rows in np.split(order, cuts)]
        whole = [day for day in days if len(day.prices) >= 30]
        if not whole:
            raise RewardError("no day has 30 bars or more. The simulator needs one-minute bars.")
        if len(whole) < len(days):
            notes.append(f"Days with under 30 bars were left out: {len(days) - len(whole)}.")
        return whole, notes
