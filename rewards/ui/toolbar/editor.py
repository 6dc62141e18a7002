"""A dialog for editing the reward itself: its terms, params and tier tables."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from rewards.analysis.names import amount
from rewards.core.errors import RewardError, counted
from rewards.core.formula.arrays import evaluate
from rewards.core.run.columns import leaf
from rewards.core.scoring.scoring import score
from rewards.core.spec.schema import COMPARISONS, usable_name
from rewards.core.spec.spec import Spec
from rewards.io.infer.spec_writer import SpecWriter
from rewards.views.figures import breakdown as figures
from rewards.views.text import markdown, sentence
from rewards.workspace.desk import Desk

_SECTIONS = {"terms": "Term", "params": "Parameter", "tiers": "Tier table"}
_NEW = ""


@st.dialog("Edit the reward", width="large")
def show(desk: Desk) -> None:
    spec = desk.spec
    with st.container(horizontal=True, vertical_alignment="bottom"):
        section = st.segmented_control(
            "Kind", list(_SECTIONS), default="terms", format_func=_SECTIONS.__getitem__, required=True
        )
        entries, kind = spec.entries(section), _SECTIONS[section].lower()
        chosen = st.selectbox("Which", [_NEW, *entries], format_func=lambda it: it or f"A new {kind}")
        name = st.text_input("Name", chosen, disabled=bool(chosen), key=f"edit {section} {chosen}").strip()
    fields = _FORMS[section](entries.get(chosen, {}), f"edit {section} {chosen} ")
    edited = None
    try:
        if not chosen and name in entries:
            raise RewardError(f"there is already a {kind} '{name}'. Choose it above to change it.")
        if name and fields.get("formula", "1"):
            edited = _with_aliases(desk, spec, {(section, name): fields})
            score(desk.run, edited)
    except RewardError as error:
        edited = None
        st.error(sentence(str(error).split(": ", 1)[-1] if str(error).startswith(spec.source) else str(error)))
    if edited:
        users = [name] if section == "terms" else _terms_using(edited, name)
        if users:
            _preview(desk, edited, users[0], "It" if section == "terms" else f"With it, the term '{users[0]}'")
        else:
            st.caption(f"No term uses this {kind} yet.")
    with st.container(horizontal=True):
        if st.button("Apply", type="primary", disabled=edited is None or edited == spec) and edited:
            desk.edit(edited)
            st.rerun()
        remove = chosen and st.button(f"Remove this {kind}")
    if remove:
        try:
            desk.edit(spec.with_entries({(section, chosen): None}))
        except RewardError as error:
            st.error(sentence(f"it can't be removed, because then: {error}"))
        else:
            st.rerun()
    with st.expander("Names that formulas can use"):
        st.text(
            ", ".join(
                dict.fromkeys(
                    [*_aliases(desk), *spec.model.signals, *spec.model.params, *(f"{it}(x)" for it in spec.model.tiers)]
                )
            )
        )
        st.caption(
            "Also: `abs min max clip where exp log sqrt tanh prev has zscore first last and or not`, and comparisons."
        )


def _aliases(desk: Desk) -> dict[str, str]:
    """A usable name for each recorded column."""
    writer = SpecWriter("", {})
    return {
        writer.signal(column): column
        for column in [*desk.run.signals, *(it for it in ("reward", "step") if it in desk.run.columns)]
    }


def _with_aliases(desk: Desk, spec: Spec, entries: dict[tuple[str, str], Any]) -> Spec:
    """Declares the columns that the edit reads under a name which is not their own."""
    edited = spec.with_entries(entries)
    used = {column.name for column in edited.program.uses} - spec.model.signals.keys()
    odd = {name: column for name, column in _aliases(desk).items() if name in used and not usable_name(leaf(column))}
    return (
        edited.with_entries({("signals", name): {"column": column} for name, column in odd.items()}) if odd else edited
    )


def _term(old: dict[str, Any], key: str) -> dict[str, Any]:
    with st.container(horizontal=True):
        formula = st.text_input(
            "Formula", old.get("formula", "1" if old else ""), key=key + "formula", placeholder="max(0, speed - 25)"
        )
        when = st.text_input("When", old.get("when", ""), key=key + "when", placeholder="always")
    with st.container(horizontal=True):
        weight = st.number_input("Weight", value=old.get("weight", 1.0), format="%g", key=key + "weight")
        bucket = st.text_input("Bucket", old.get("bucket", ""), key=key + "bucket", placeholder="its own")
        label = st.text_input("Label", old.get("label", ""), key=key + "label", placeholder="its name")
    fields = {
        **old,
        "weight": weight,
        "formula": formula.strip(),
        "when": when.strip(),
        "bucket": bucket.strip(),
        "label": label,
    }
    return {name: value for name, value in fields.items() if value != "" or name == "formula"}


def _param(old: dict[str, Any], key: str) -> dict[str, Any]:
    labels = {"value": "Value", "min": "Slider from", "max": "Slider to"}
    with st.container(horizontal=True):
        numbers = {
            it: st.number_input(label, value=old.get(it, 1.0 if it == "value" else None), format="%g", key=key + it)
            for it, label in labels.items()
        }
    return {name: value for name, value in {**old, **numbers}.items() if value is not None}


def _tiers(old: dict[str, Any], key: str) -> dict[str, Any]:
    st.caption("The first matching row wins. Use the table in a term's formula, as name(signal).")
    start = pd.DataFrame(old.get("rows") or [{"id": "high", "op": ">=", "threshold": 1.0, "value": 1.0}])
    config: dict[str, Any] = {
        "id": "Id",
        "op": st.column_config.SelectboxColumn("Test", options=COMPARISONS),
        "threshold": "Threshold",
        "value": "Value",
    }
    rows = st.data_editor(start, num_rows="dynamic", column_config=config, hide_index=True, key=key + "rows")
    filled = [{name: cell for name, cell in row.items() if pd.notna(cell)} for row in rows.to_dict("records")]
    otherwise = st.number_input("Otherwise", value=old.get("otherwise", 0.0), format="%g", key=key + "otherwise")
    return {**old, "otherwise": otherwise, "rows": [row for row in filled if row]}


_FORMS = {"terms": _term, "params": _param, "tiers": _tiers}


def _terms_using(spec: Spec, name: str) -> list[str]:
    """A tier table's knobs start with its name."""
    return [it.name for it in spec.program.terms if name in {knob.split(".")[0] for knob in it.unweighted.knobs}]


def _preview(desk: Desk, spec: Spec, name: str, subject: str) -> None:
    term = next(it for it in spec.program.terms if it.name == name)
    sample = desk.run.sample()
    values = spec.knobs[name] * next(evaluate([term.unweighted], spec.knobs, sample.rows()))
    paid, scores = values[values != 0], score(desk.run, spec)
    notes = " ".join(note.text for note in scores.coded_notes if note.term == name)
    if not len(paid):
        st.info(
            markdown(
                f"{subject} pays nothing on any step of {'this run' if sample is desk.run else 'a sample'}. {notes}"
            )
        )
        return
    span = f"from {amount(paid.min())} to {amount(paid.max())}"
    mean = amount(scores.terms[name].mean())
    steps = f"{len(paid):,} of {counted(len(values), 'step' if sample is desk.run else 'sampled step')}"
    st.caption(markdown(f"{subject} pays on {steps}, {span}, and {mean} an episode on average. {notes}"))
    room = float(np.ptp(paid)) / 100 + 1e-3 * float(abs(paid).max())
    counts, edges = np.histogram(paid, 40, (paid.min() - room, paid.max() + room))
    st.plotly_chart(figures.histogram(counts, edges), config={"displayModeBar": False})
