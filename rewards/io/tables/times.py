"""Dates and times however they are spelt. 01/02/2025 is refused unless the file or the user settles it."""

from __future__ import annotations

import re
import warnings

import pandas as pd
import pyarrow as pa

from rewards.core.errors import RewardError, quoted
from rewards.core.run.columns import is_text
from rewards.io.options import Options

_NUMERIC_DATE = re.compile(r"^(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}\b")


def times(table: pa.Table, columns: list[str], options: Options) -> list[pd.Series[pd.Timestamp]]:
    """Columns of times in UTC, with NaT for blanks. A date in one may show how the others' are written."""
    texts = {name: table[name].to_pandas() for name in columns if is_text(table[name].type)}
    day_first = options["dates"] == "day-first" if "dates" in options else _day_first(texts)
    return [
        _parsed(texts[name], name, day_first) if name in texts else _converted(table[name], name) for name in columns
    ]


def _day_first(texts: dict[str, pd.Series[str]]) -> bool:
    """Whether dates such as 01/02/2025 start with the day. A number over 12 tells; without one, this may raise."""
    dates = [
        (match, name, row)
        for name, series in texts.items()
        for row, text in enumerate(series.fillna(""))
        if (match := _NUMERIC_DATE.match(text))
    ]
    first_is_day = any(int(match[1]) > 12 for match, _, _ in dates)
    second_is_day = any(int(match[2]) > 12 for match, _, _ in dates)
    if first_is_day == second_is_day:
        for match, name, row in dates:
            if int(match[1]) != int(match[2]):
                raise RewardError(
                    f"{quoted(match.string)} in the column {quoted(name)}, data row {row + 1}, could be day-first or "
                    "month-first. Say which: --read dates=day-first or --read dates=month-first.",
                    code="ambiguous",
                )
    return first_is_day


def _parsed(series: pd.Series[str], name: str, day_first: bool) -> pd.Series[pd.Timestamp]:
    """Texts as times: ISO 8601 all at once, and the rest one by one."""
    with warnings.catch_warnings(action="ignore"):
        parsed = pd.to_datetime(series, utc=True, format="ISO8601", errors="coerce").dt.as_unit("us")
        rest = parsed.isna() & series.notna()
        if rest.any():
            others = pd.to_datetime(series[rest], utc=True, format="mixed", dayfirst=day_first, errors="coerce")
            parsed = parsed.where(~rest, others.dt.as_unit("us"))
    unparsed = parsed.isna() & series.notna()
    implausible = ~parsed.dt.year.fillna(2000).between(1700, 2200)
    bad_rows = parsed.index[unparsed | implausible]
    if len(bad_rows):
        row = bad_rows[0]
        message = f"{quoted(series[row])} in the column {quoted(name)}, data row {row + 1}, is not a time."
        raise RewardError(message, code="bad-value")
    return parsed


def _converted(values: pa.ChunkedArray, name: str) -> pd.Series[pd.Timestamp]:
    """Timestamps, or numbers: seconds, milliseconds or nanoseconds since 1970, or a count of bars."""
    series = values.to_pandas()
    try:
        if pd.api.types.is_numeric_dtype(series):
            series = series * _nanoseconds_per_unit(series.astype(float).abs().max())
        return pd.Series(pd.to_datetime(series, utc=True))
    except (ValueError, TypeError, OverflowError):
        raise RewardError(f"the column {quoted(name)} does not hold times.", code="bad-value") from None


def _nanoseconds_per_unit(largest: float) -> float:
    """The unit is the longest that keeps the times before about 2100."""
    if largest < 4e9:
        return 1e9
    if largest < 4e12:
        return 1e6
    return 1  # an int, since a float can't hold every nanosecond
