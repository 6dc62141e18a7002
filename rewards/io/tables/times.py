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
    return [_parsed(texts[it], it, day_first) if it in texts else _converted(table[it], it) for it in columns]


def _day_first(texts: dict[str, pd.Series[str]]) -> bool:
    dates = [
        (match, name, row)
        for name, series in texts.items()
        for row, text in enumerate(series.fillna(""))
        if (match := _NUMERIC_DATE.match(text))
    ]
    days, months = (any(int(match[part]) > 12 for match, _, _ in dates) for part in (1, 2))
    for match, name, row in dates:
        if days == months and int(match[1]) != int(match[2]):
            raise RewardError(
                f"{quoted(match.string)} in the column {quoted(name)}, data row {row + 1}, could be day-first or "
                "month-first. Say which: --read dates=day-first or --read dates=month-first."
            )
    return days


def _parsed(series: pd.Series[str], name: str, day_first: bool) -> pd.Series[pd.Timestamp]:
    with warnings.catch_warnings(action="ignore"):
        parsed = pd.to_datetime(series, utc=True, format="ISO8601", errors="coerce").dt.as_unit("us")
        rest = parsed.isna() & series.notna()
        if rest.any():
            others = pd.to_datetime(series[rest], utc=True, format="mixed", dayfirst=day_first, errors="coerce")
            parsed = parsed.where(~rest, others.dt.as_unit("us"))
    for row in parsed.index[(parsed.isna() & series.notna()) | ~parsed.dt.year.fillna(2000).between(1700, 2200)][:1]:
        raise RewardError(f"{quoted(series[row])} in the column {quoted(name)}, data row {row + 1}, is not a time.")
    return parsed


def _converted(values: pa.ChunkedArray, name: str) -> pd.Series[pd.Timestamp]:
    """Timestamps, or numbers: seconds, milliseconds or nanoseconds since 1970, or a count of bars."""
    series = values.to_pandas()
    try:
        if pd.api.types.is_numeric_dtype(series):
            largest = series.abs().max()
            series = series * (1e9 if largest < 4e9 else 1e6 if largest < 4e12 else 1)
        return pd.Series(pd.to_datetime(series, utc=True))
    except (ValueError, TypeError, OverflowError):
        raise RewardError(f"the column {quoted(name)} does not hold times.") from None
