"""A log's first rows, and a form for how its columns are read. The mapping is saved in the inferred spec."""

from typing import Any

import pandas as pd
import pyarrow as pa
import streamlit as st
from streamlit.typing import UploadedFile

from rewards.core.errors import RewardError
from rewards.core.run.columns import KEYS, is_numeric, leaf
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.io.options import Options, each
from rewards.io.readers.column_roles import ROLES, with_usual_names
from rewards.io.tables.sheet import Sheet
from rewards.ui import acting, session
from rewards.ui.runs import asking, previews
from rewards.workspace.desk import Desk

_AUTOMATIC = ""  # the choice that leaves a role to the reader
_HEADINGS = ["Column", "Term", "Bucket", "Recorded weight", "Unit"]


def show(desk: Desk) -> None:
    """Draw the preview and the form. Submitting it opens the log again with the settings that it describes."""
    run = desk.run
    options = dict(desk.ref.read)
    st.subheader("Preview and mapping", anchor=False)
    previews.glimpse(previews.first_rows(run))
    if not run.file_columns:
        st.caption("This run has a fixed layout, so there is nothing to map.")
        return
    key = f"mapping {desk.ref.ref}"
    with st.form(key, border=False):
        with st.container(horizontal=True):
            chosen = {role: _choose_column(run, options, role, key) for role in _roles(run)}
        before = _column_table(run, options)
        after = _edit_columns(before, key)
        if acting.button("Read again with this mapping", widget=st.form_submit_button):
            session.attempt(lambda: asking.read_again(desk, _settings(run, options, chosen, before, after)))
            st.rerun()
    label = "Or reuse the mapping in a spec that you saved from an earlier log"
    acting.take(st.file_uploader, label, _reuse, desk, key="reuse_mapping", max_upload_size=1)


def settings_in_form(run: Run, options: Options) -> Options:
    """Those of the settings that the form shows."""
    if not run.file_columns:
        return {}
    keys = {"terms", *_roles(run), *_cell_keys(run)}
    return {key: value for key, value in options.items() if key in keys}


def _roles(run: Run) -> list[str]:
    return ["outcome"] if run.fixed_keys else [*ROLES, "outcome"]


def _columns(run: Run) -> list[str]:
    return [column for column in run.signals if column not in KEYS and column in run.file_columns]


def _cell_keys(run: Run) -> set[str]:
    """The settings that the table of columns has a cell for."""
    return {
        key
        for column in _columns(run)
        for key in (f"bucket.{leaf(column)}", f"weight.{leaf(column)}", f"unit.{column}")
    }


def automatic(run: Run, options: Options, role: str) -> str:
    """Names the choice of leaving a role to the reader, by the column that the reader takes."""
    if role != "outcome":
        tags = Sheet(pa.table({name: [at] for at, name in enumerate(run.file_columns)}))  # to show where each goes
        others = {key: value for key, value in options.items() if key != role and value in run.file_columns}
        renamed, _ = with_usual_names(tags, others)
        at = renamed.table.to_pylist()[0].get(role)
        column = None if at is None else run.file_columns[at]
        if role == "step" and column and _holds_no_numbers(run, "step_column" if column == "step" else column):
            column = None
        if role == "episode" and column is None and role not in options and 1 < run.layout.count < len(run.store):
            return "Worked out (automatic)"  # from a counter or a flag, as a note says
    elif role in options:
        return "Automatic"  # only reading the log again would tell
    else:
        column = run.own_spec.model.outcome if run.own_spec else next(iter(run.outcomes), None)
    return f"{column or 'No column'} (automatic)"


def _holds_no_numbers(run: Run, column: str) -> bool:
    return column in run.columns and not is_numeric(run.store.schema.field(column).type)


def _choose_column(run: Run, options: Options, role: str, key: str) -> str:
    chosen = options.get(role, _AUTOMATIC)
    unset = automatic(run, options, role)
    choices = list(dict.fromkeys([_AUTOMATIC, *run.file_columns, chosen]))
    # A choice that is not sent yet outlasts a change of any other setting.
    key = f"{key} {role}={chosen} {unset}"
    return st.selectbox(
        role.capitalize(), choices, choices.index(chosen), lambda column: column or unset, width=208, key=key
    )


def _column_table(run: Run, options: Options) -> pd.DataFrame:
    """A row for each of the file's signals, the terms first."""
    terms = run.own_spec.model.terms if run.own_spec else {}
    buckets, weights, units = (each(options, family) for family in ("bucket", "weight", "unit"))
    rows = [
        {
            "Column": column,
            "Term": leaf(column) in terms or column in terms,
            "Bucket": buckets.get(leaf(column), ""),
            "Recorded weight": float(weights.get(leaf(column), "nan")),
            "Unit": float(units.get(column, "nan")),
        }
        for column in _columns(run)
    ]
    return pd.DataFrame(rows, columns=_HEADINGS).sort_values("Term", ascending=False, kind="stable")


def _edit_columns(table: pd.DataFrame, key: str) -> pd.DataFrame:
    config: dict[str, Any] = {
        "Recorded weight": st.column_config.NumberColumn(
            help="The weight that the trainer had. Exports need it for a column that was logged already weighted."
        ),
        "Unit": st.column_config.NumberColumn(
            help="Multiplies the column as it is read: 0.01 turns percent into a fraction."
        ),
    }
    return st.data_editor(
        table,
        hide_index=True,
        disabled=["Column"],
        column_config=config,
        placeholder="",
        height=min(len(table), 7) * 35 + 38,
        key=f"{key} {hash(table.to_csv())}",  # edits are kept by row, so they are for this very table
    )


def _settings(
    run: Run, options: Options, roles: dict[str, str], before: pd.DataFrame, after: pd.DataFrame
) -> dict[str, str]:
    """The form as reader settings, with those of `options` that it has no field for."""
    replaced = {*roles, *_cell_keys(run)}
    settings = {key: value for key, value in options.items() if key not in replaced}
    settings |= {role: column for role, column in roles.items() if column}
    if not after["Term"].equals(before["Term"]):
        if not after["Term"].any():
            raise RewardError("tick at least one column as a term.", code="bad-value")
        settings["terms"] = ",".join(after["Column"][after["Term"]])
    for column, is_term, bucket, weight, unit in after.itertuples(index=False):
        cells = {f"bucket.{leaf(column)}": bucket, f"weight.{leaf(column)}": weight} if is_term else {}
        cells[f"unit.{column}"] = unit
        settings |= {key: str(value) for key, value in cells.items() if pd.notna(value) and value != ""}
    return {key: value for key, value in settings.items() if value}


def _reuse(desk: Desk, upload: UploadedFile | None) -> None:
    if upload is None:
        return
    mapping = Spec.parse(upload.getvalue(), upload.name).model.read
    if not mapping:
        raise RewardError("it has no [read] table, so it holds no mapping.", code="missing-data", place=upload.name)
    desk.remap(mapping)
