"""The user's own minute bars, as days for the trading simulator."""

from pathlib import Path

import numpy as np

from rewards.core.errors import RewardError, listed, located, quoted
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.notes import Note
from rewards.core.run.columns import as_numbers
from rewards.domains.trading.market import BARS, DEFAULT_VIX, Day
from rewards.io.options import Options
from rewards.io.tables.formats import read_sheet
from rewards.io.tables.sheet import Sheet
from rewards.io.tables.times import times

_FEWEST_BARS = 30  # in a day
_OVERNIGHT = np.timedelta64(4, "h")  # a longer pause between two bars starts a new day


def read_bars(path: Path, options: Options) -> tuple[list[Day], list[Note]]:
    """The days in a table with a `close` column and optionally `time` and `vix`, and notes on what was assumed."""
    with located(str(path)):
        sheet = read_sheet(path, options)
        notes = list(sheet.notes)

        close_column = sheet.column(("close", "price", "last", "adj_close"))
        if close_column is None:
            raise RewardError(
                f"there is no 'close' or 'price' column. Found: {listed(sheet.table.column_names)}.",
                code="missing-data",
            )
        prices = _positive_numbers(sheet, close_column)

        vix_column = sheet.column(["vix"])
        if vix_column:
            vix = _positive_numbers(sheet, vix_column)
        else:
            vix = np.full(len(prices), DEFAULT_VIX)
            text = f"The bars have no 'vix' column, so premiums assume a VIX of {DEFAULT_VIX:g}."
            notes.append(Note("default-vix", text))

        time_column = sheet.column(("datetime", "timestamp", "date", "time"))
        if time_column is None:
            rows_by_day = np.split(np.arange(len(prices)), range(BARS, len(prices), BARS))
            notes.append(Note("no-times", f"The bars have no time column, so every {BARS} rows are taken as a day."))
        else:
            rows_by_day = _rows_by_day(sheet, time_column, options)

        days = [Day(prices[rows], vix[rows], "own bars") for rows in rows_by_day if len(rows) >= _FEWEST_BARS]
        if not days:
            raise RewardError(
                f"no day has {_FEWEST_BARS} bars or more. The simulator needs one-minute bars.", code="missing-data"
            )
        if short_days := len(rows_by_day) - len(days):
            notes.append(Note("short-days", f"Days with under {_FEWEST_BARS} bars were left out: {short_days}."))
        return days, notes


def _positive_numbers(sheet: Sheet, column: str) -> Floats:
    values = as_numbers(sheet.table[column], column)
    bad_rows = np.flatnonzero(~(np.isfinite(values) & (values > 0)))
    if len(bad_rows):
        raise RewardError(
            f"the column {quoted(column)} needs a number above 0 in data row {bad_rows[0] + 1}.", code="bad-value"
        )
    return values


def _rows_by_day(sheet: Sheet, time_column: str, options: Options) -> list[Ints]:
    """The rows of each day, all in order of time."""
    moments = times(sheet.table, [time_column], options)[0]
    blank_rows = np.flatnonzero(moments.isna())
    if len(blank_rows):
        raise RewardError(f"data row {blank_rows[0] + 1} has no {quoted(time_column)}.", code="missing-data")
    stamps = moments.dt.tz_localize(None).to_numpy()
    order = np.argsort(stamps, kind="stable")
    day_starts = np.flatnonzero(np.diff(stamps[order]) > _OVERNIGHT) + 1
    return np.split(order, day_starts)
