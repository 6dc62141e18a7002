"""How a column of whole numbers moves from row to row: as a count of steps, as a clock, or as neither."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.run.columns import as_numbers, is_numeric

COUNTERS = ("t", "steps", "frame", "tick", "turn", "step_count", "step_num", "step_number", "episode_step")
_FIRST_ROWS = 20_000  # which mostly show that a column is no clock


def is_disordered(clock: pa.ChunkedArray) -> bool:
    """Whether it both skips and falls back, as in a tracker's export of several runs."""
    moves = np.diff(as_numbers(clock, "")) if is_whole(clock) else np.zeros(1)
    return bool(moves.all() and (moves < 0).any() and (moves > 1).mean() > 0.1)


def is_whole(column: pa.ChunkedArray) -> bool:
    """Whether it holds a whole number on every row."""
    if not is_numeric(column.type) or column.null_count:
        return False
    return not pa.types.is_floating(column.type) or bool((as_numbers(column, "") % 1 == 0).all())


def counts_steps(column: pa.ChunkedArray) -> bool:
    """Whether it goes up by one from row to row, but for falling back to the start."""
    if not is_whole(column) or len(column) < 2:
        return False
    values = as_numbers(column, "")
    is_next = np.diff(values) == 1
    return bool(is_next.mean() >= 0.5 and (values[1:][~is_next] <= 1).all())


def even_stride(clock: pa.ChunkedArray) -> float:
    """What it gains from each row to the next, if that is always the same. Else 0."""
    moves = np.diff(as_numbers(clock, "")) if is_whole(clock) and len(clock) > 3 else np.zeros(1)
    return 0.0 if np.ptp(moves) else float(moves[0])


def rises(column: pa.ChunkedArray) -> bool:
    """Whether it is a clock. A few lengths may rise by chance, but not by one amount."""
    if not is_whole(column) or len(column) < 3:
        return False
    if len(column) > _FIRST_ROWS and not rises(column[:_FIRST_ROWS]):
        return False
    moves = np.diff(as_numbers(column, ""))
    return bool((moves > 0).all() and (len(moves) > 5 or not np.ptp(moves)))


def ids_as_numbers(ids: "pd.Series[Any]") -> "pd.Series[float]":
    """Ids as numbers: their own, or else in order of first appearance."""
    codes, distinct = pd.factorize(ids)
    numbers = pd.to_numeric(pd.Series(distinct), errors="coerce").to_numpy(dtype=float)
    is_faithful = np.isfinite(numbers).all() and len(np.unique(numbers)) == len(numbers)
    return pd.Series(numbers[codes] if is_faithful else codes.astype(float))
