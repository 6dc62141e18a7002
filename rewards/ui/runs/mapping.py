"""A log's first rows, and a form for how its columns are read. The mapping is saved in the inferred spec."""

from typing import Any

import pandas as pd
import pyarrow as pa
import streamlit as st

from rewards.core.run.columns import KEYS, leaf
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.io.options import Options, each
from rewards.io.readers.step_table import ROLES, with_usual_names
from rewards.io.tables.sheet import Sheet
from rewards.ui import session
from rewards.workspace.desk import Desk
from rewards.workspace.library import RunRef

_AUTOMATIC = ""


def show(desk: Desk) -> None:
    run, options = desk.run, dict(desk.ref.read)
    st.subheader("Preview and mapping", anchor=False)
    st.dataframe(run.store.slice(0, 50, run.columns).to_pandas(), hide_index=True, height=180)
    if not run.file_columns:
        st.caption("This run has a fixed layout, so there is nothing to map.")
        return
    key = f"mapping {desk.ref}"
    with st.form(key, border=False):
        with st.container(horizontal=True):
            roles = {role: _role(run, options, role, key) for role in (*([] if run.fixed_keys else ROLES), "outcome")}
        start = _columns(desk, options)
        config: dict[str, Any] = {
            "Recorded weight": st.column_config.NumberColumn(
                help="The weight that the trainer had. Exports need it for a column that was logged already weighted."
            ),
            "Unit": st.column_config.NumberColumn(
                help="Multiplies the column as it is read: 0.01 turns percent into a fraction."
            ),
        }
        table = st.data_editor(
            start,
            hide_index=True,
            disabled=["Column"],
            column_config=config,
            placeholder="",
            height=min(len(start), 7) * 35 + 38,
            key=key + "columns",
        )
        if st.form_submit_button("Read again with this mapping"):
            session.attempt(desk.open, RunRef(desk.ref.ref, tuple(_settings(options, roles, start, table).items())))
            st.rerun()
    reused = st.file_uploader("Or reuse the mapping in a spec that you saved from an earlier log", key=key + "spec")
    if reused:
        session.attempt(_reuse, desk, reused.getvalue(), reused.name)
        if desk.ref != RunRef(desk.ref.ref, tuple(options.items())):
            st.rerun()


def _role(run: Run, options: Options, role: str, key: str) -> str:
    chosen, unset = options.get(role, _AUTOMATIC), automatic(run, options, role)
    choices = list(dict.fromkeys([_AUTOMATIC, *run.file_columns, chosen]))
    return st.selectbox(
        role.capitalize(), choices, choices.index(chosen), lambda it: it or unset, width=208, key=key + role
    )


def automatic(run: Run, options: Options, role: str) -> str:
    """Names the choice of leaving a role to the reader, by the column that the reader takes."""
    if role != "outcome":
        tags = Sheet(pa.table({name: [name] for name in run.file_columns}))  # its one row shows where each goes
        others = {key: value for key, value in options.items() if key != role and value in run.file_columns}
        column = with_usual_names(tags, others)[0].table.to_pylist()[0].get(role)
    elif role in options:
        return "Automatic"  # only reading the log again would tell
    else:
        column = run.own_spec.model.outcome if run.own_spec else next(iter(run.outcomes), None)
    return f"{column or 'No column'} (automatic)"


def _columns(desk: Desk, options: dict[str, str]) -> pd.DataFrame:
    run, spec = desk.run, desk.run.own_spec
    terms = spec.model.terms if spec else {}
    buckets, weights, units = (each(options, family) for family in ("bucket", "weight", "unit"))
    rows = [
        {
            "Column": column,
            "Term": leaf(column) in terms or column in terms,
            "Bucket": buckets.get(leaf(column), ""),
            "Recorded weight": float(weights.get(leaf(column), "nan")),
            "Unit": float(units.get(column, "nan")),
        }
        for column in run.signals
        if column not in KEYS and column in run.file_columns
    ]
    return pd.DataFrame(rows, columns=["Column", "Term", "Bucket", "Recorded weight", "Unit"]).sort_values(
        "Term", ascending=False, kind="stable"
    )


def _settings(old: dict[str, str], roles: dict[str, str], start: pd.DataFrame, table: pd.DataFrame) -> dict[str, str]:
    settings = {key: value for key, value in old.items() if key not in roles and "." not in key}
    settings |= {role: column for role, column in roles.items() if column}
    if not table["Term"].equals(start["Term"]):
        settings["terms"] = ",".join(table["Column"][table["Term"]])
    for column, is_term, bucket, weight, unit in table.itertuples(index=False):
        wanted = {
            f"bucket.{leaf(column)}": is_term and bucket,
            f"weight.{leaf(column)}": is_term and weight,
            f"unit.{column}": unit,
        }
        settings |= {
            key: str(value) for key, value in wanted.items() if value is not False and value != "" and pd.notna(value)
        }
    return {key: value for key, value in settings.items() if value}


def _reuse(desk: Desk, data: bytes, name: str) -> None:
    mapping = Spec.parse(data, name).model.read
    if not mapping:
        session.report(f"{name} has no [read] table, so it holds no mapping.")
    else:
        desk.open(RunRef(desk.ref.ref, tuple(mapping.items())))
