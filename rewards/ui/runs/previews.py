"""A log's first rows on the Runs page."""

import math

import pyarrow as pa
import streamlit as st

from rewards.analysis.training_curves import axis_of, places_of
from rewards.core.run.columns import is_numeric, is_text
from rewards.core.run.run import Run
from rewards.ui import cards

ROWS = 50
_FEW_ROWS, _FEW_COLUMNS, _FEW_LETTERS = 5, 24, 40  # of the glimpse, and of a cell in it
_ROW_PIXELS = 33  # the header's height too
_LETTER_PIXELS = 7
_WIDEST_PIXELS = 280


def first_rows(run: Run) -> pa.Table:
    """The run's columns, led by what tells its rows apart. A file's name is long, so it comes once, last."""
    table = run.store.slice(0, ROWS, run.columns)
    columns = {name: table[name] for name in sorted(table.column_names, key=lambda name: name == "file")}
    if not run.has_steps:
        columns.pop("step", None)
    if run.row_kind == "iteration":
        del columns["episode"]
        columns = {axis_of(run): places_of(run)[: len(table)], **columns}
    elif "file" in run.labels:
        ids = zip(table["episode"].to_pylist(), table["file"].to_pylist(), strict=True)
        columns["episode"] = [episode.removeprefix(f"{file}/") for episode, file in ids]
    return pa.table(columns)


def glimpse(table: pa.Table) -> None:
    """A corner of the table as plain text, which is quick to draw, and a switch for all of it."""
    place = st.container()
    is_whole = st.toggle(f"Every column, and up to {ROWS} rows", key="whole_preview")
    with place:
        if is_whole:
            show(table, most_rows=10)
            return
        corner = table.select(_readable_columns(table)[:_FEW_COLUMNS]).slice(0, _FEW_ROWS)
        rows = [[_cell(value) for value in row.values()] for row in corner.to_pylist()]
        numbers = [field.name for field in corner.schema if is_numeric(field.type)]
        cards.table(corner.column_names, rows, most_height=240, numbers=numbers, wraps=False)


def show(table: pa.Table, most_rows: int = 5) -> None:
    """A table, less any column of bytes. Past `most_rows` it scrolls."""
    frame = table.select(_readable_columns(table)).to_pandas()
    # Left to itself, a column keeps the width that it had for the last log, and cuts off a longer id.
    widths = {
        field.name: st.column_config.TextColumn(width=_text_width([field.name, *table[field.name].to_pylist()]))
        for field in table.schema
        if is_text(field.type)
    }
    height = (min(len(table), most_rows) + 1) * _ROW_PIXELS + 2
    st.dataframe(frame, hide_index=True, placeholder="", column_config=widths, row_height=_ROW_PIXELS, height=height)


def _readable_columns(table: pa.Table) -> list[str]:
    is_bytes = (pa.types.is_binary, pa.types.is_large_binary)
    return [field.name for field in table.schema if not any(test(field.type) for test in is_bytes)]


def _cell(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float):
        is_whole = value.is_integer() and abs(value) < 1e15  # such as a time stamp, which keeps all its digits
        return f"{value:.0f}" if is_whole else f"{value:g}"
    text = f"[{', '.join(map(_cell, value[:_FEW_LETTERS]))}]" if isinstance(value, list) else str(value)
    return text if len(text) <= _FEW_LETTERS else text[: _FEW_LETTERS - 1] + "…"


def _text_width(texts: list[str | None]) -> int:
    longest = max(len(text or "") for text in texts)
    return min(_LETTER_PIXELS * longest + 24, _WIDEST_PIXELS)
