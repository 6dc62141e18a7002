"""A log's first rows on the Runs page."""

import pyarrow as pa
import streamlit as st

from rewards.analysis.training_curves import axis_of, places_of
from rewards.core.run.columns import is_text
from rewards.core.run.run import Run

ROWS = 50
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


def show(table: pa.Table, most_rows: int = 5) -> None:
    """A table, less any column of bytes. Past `most_rows` it scrolls."""
    is_bytes = (pa.types.is_binary, pa.types.is_large_binary)
    shown = [field.name for field in table.schema if not any(test(field.type) for test in is_bytes)]
    frame = table.select(shown).to_pandas()
    # Left to itself, a column keeps the width that it had for the last log, and cuts off a longer id.
    widths = {
        field.name: st.column_config.TextColumn(width=_text_width([field.name, *table[field.name].to_pylist()]))
        for field in table.schema
        if is_text(field.type)
    }
    height = (min(len(table), most_rows) + 1) * _ROW_PIXELS + 2
    st.dataframe(frame, hide_index=True, placeholder="", column_config=widths, row_height=_ROW_PIXELS, height=height)


def _text_width(texts: list[str | None]) -> int:
    longest = max(len(text or "") for text in texts)
    return min(_LETTER_PIXELS * longest + 24, _WIDEST_PIXELS)
