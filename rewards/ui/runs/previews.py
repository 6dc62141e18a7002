"""A log's first rows on the Runs page."""

import pyarrow as pa
import streamlit as st

from rewards.analysis.training_curves import axis_of, places_of
from rewards.core.run.run import Run

ROWS = 50
_ROW_PIXELS = 33  # the header's height too


def first_rows(run: Run) -> pa.Table:
    """The run's columns, led by what tells its rows apart. A file's name is long and repeats, so it goes last."""
    table = run.store.slice(0, ROWS, run.columns)
    columns = {name: table[name] for name in sorted(table.column_names, key=lambda name: name == "file")}
    if not run.has_steps:
        columns.pop("step", None)
    if run.row_kind == "iteration":
        del columns["episode"]
        columns = {axis_of(run): places_of(run)[: len(table)], **columns}
    return pa.table(columns)


def show(table: pa.Table, most_rows: int = 5) -> None:
    """A table, less any column of bytes. Past `most_rows` it scrolls."""
    is_bytes = (pa.types.is_binary, pa.types.is_large_binary)
    shown = [field.name for field in table.schema if not any(test(field.type) for test in is_bytes)]
    # Under one key, a column would keep the width that it had for the last log.
    key = f"preview_{hash((*shown, str(table.slice(0, 1).select(shown).to_pylist())))}"
    height = (min(len(table), most_rows) + 1) * _ROW_PIXELS + 2
    with st.container(key=key):
        st.dataframe(
            table.select(shown).to_pandas(), hide_index=True, placeholder="", row_height=_ROW_PIXELS, height=height
        )
