"""A dialog for editing the reward itself: its terms, params and tier tables."""

import re
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from rewards.analysis.names import amount
from rewards.analysis.shares import payments
from rewards.core.errors import RewardError, counted, listed
from rewards.core.models.reward_models import ModelNotRun
from rewards.core.run.columns import leaf
from rewards.core.scoring.match.own import is_lump
from rewards.core.scoring.scoring import Scores, score
from rewards.core.spec.schema import COMPARISONS, usable_name
from rewards.core.spec.spec import Spec
from rewards.ui import acting, model_button, session
from rewards.ui.toolbar import reference
from rewards.views.figures import breakdown as figures
from rewards.views.reference import aliases
from rewards.views.text import markdown, sentence
from rewards.workspace.desk import Desk
from rewards.workspace.drafts import with_definitions

_SECTIONS = {"terms": "Term", "params": "Parameter", "tiers": "Tier table"}
_TIER_COLUMNS = {"id": "Id", "op": "Test", "threshold": "Threshold", "value": "Value"}
_NEW = ""


def lacks_terms(scores: Scores) -> bool:
    """Whether the reward only repeats the logged one, on rows that terms could be written over."""
    return is_lump(scores.spec) and scores.run.row_kind != "iteration"


def open_on_tune() -> None:
    """From a callback: show Tune next, with the dialog open."""
    st.session_state["editing"] = True
    if session.desk().page != "tune":
        session.goto("tune")


def _close() -> None:
    st.session_state.pop("editing", None)


@st.dialog("Edit the reward", width="large", on_dismiss=_close)
def show(desk: Desk) -> None:
    """Open the dialog. An edit is previewed on the desk's run, and reaches the desk only with Apply or Remove."""
    spec = desk.spec
    form, preview = st.columns([3, 2], gap="medium")
    with form:
        with st.container(horizontal=True, key="edit_entry"):
            section = st.segmented_control(
                "Kind", list(_SECTIONS), default="terms", format_func=_SECTIONS.__getitem__, required=True
            )
            entries = spec.entries(section)
            kind = _SECTIONS[section].lower()
            chosen = st.selectbox("Which", [_NEW, *entries], format_func=lambda entry: entry or f"A new {kind}")
            name = st.text_input("Name", chosen, disabled=bool(chosen), key=f"edit {section} {chosen}").strip()
        fields = _FORMS[section](entries.get(chosen, {}), f"edit {section} {chosen} ")

    edited = None
    with preview.container(border=True, height="stretch"):
        if not chosen and name in entries:
            st.error(sentence(f"there is already a {kind} '{name}'. Choose it under Which to change it."))
        elif not name or fields.get("formula") == "":
            st.caption(f"Give it a name{' and a formula' if section == 'terms' else ''} to see what it would pay.")
        elif fault := _empty_cell(fields.get("rows", [])):
            st.error(markdown(fault))
        elif edited := _checked_edit(desk, {(section, name): fields}):
            _preview_entry(desk, edited, section, name)

    with form.container(horizontal=True):
        # Never disabled: what is being typed reaches Python only with the click.
        apply = acting.button("Apply", type="primary")
        remove = acting.button(f"Remove this {kind}", about=(section, chosen)) if chosen else False
    if apply and edited is not None and edited != spec:
        _finish(desk, edited)
    elif apply:
        form.caption("Nothing has changed yet." if edited else "It can't be applied as it stands.")
    elif remove:
        try:
            _finish(desk, _without(spec, section, chosen))
        except RewardError as error:
            form.error(sentence(f"'{chosen}' can't be removed: {_cause(error, spec)}"))
    reference.show(desk)


def _finish(desk: Desk, spec: Spec) -> None:
    desk.edit(spec)
    _close()
    st.rerun()


def _without(spec: Spec, section: str, name: str) -> Spec:
    """Raises if formulas use the entry. Left to themselves, they would take a param's name for a column of the log."""
    if section != "terms":
        users = [f"the term '{term}'" for term in _terms_using(spec, name)]
        word = re.compile(rf"(?<![\w.]){re.escape(name)}\b")
        formulas = {f"the signal '{key}'": signal.formula for key, signal in spec.model.signals.items()}
        formulas["the total"] = spec.model.total
        users += [user for user, formula in formulas.items() if formula and word.search(formula)]
        if users:
            raise RewardError(f"it is used by {listed(users)}. Take it out of there first.", code="bad-spec")
    return spec.with_entries({(section, name): None})


def _empty_cell(rows: list[dict[str, Any]]) -> str | None:
    """A sentence on the first cell of a tier table that is not filled in, if there is one."""
    for number, row in enumerate(rows, 1):
        for key, heading in _TIER_COLUMNS.items():
            if row.get(key, "") == "":
                known_as = f", '{row['id']}'," if row.get("id") else ""
                return f"Row {number}{known_as} has nothing under {heading}. Fill that in, or delete the row."
    return None


def _cause(error: RewardError, spec: Spec) -> str:
    """The user sees the form, so a line of the spec's file would tell them nothing. A row of a table does."""
    if error.place is None or not error.place.startswith(spec.source):
        return str(error)
    cell = re.search(r"\.rows\[(\d+)\]\.(id|op|threshold|value)$", error.place)
    return f"row {cell[1]}, under {_TIER_COLUMNS[cell[2]]}: {error.cause}" if cell else error.cause


def _checked_edit(desk: Desk, entries: dict[tuple[str, str], Any]) -> Spec | None:
    """The desk's spec with these entries. If it can't score the run, this shows why and gives None."""
    try:
        edited = _with_aliases(desk, with_definitions(desk.spec, entries, desk.code))
        score(desk.run, edited)
    except ModelNotRun as waiting:
        model_button.offer(waiting, partial(score, desk.run, edited), key="edit")
        return None
    except RewardError as error:
        st.error(sentence(_cause(error, desk.spec)))
        return None
    return edited


def _with_aliases(desk: Desk, spec: Spec) -> Spec:
    """`spec`, declaring the columns that it reads under a name which is not their own."""
    undeclared = {column.name for column in spec.program.uses} - spec.model.signals.keys()
    declarations = {
        ("signals", name): {"column": column}
        for name, column in aliases(desk.run).items()
        if name in undeclared and not usable_name(leaf(column))
    }
    return spec.with_entries(declarations) if declarations else spec


def _term_form(old: dict[str, Any], key: str) -> dict[str, Any]:
    left, right = st.columns([2, 1])
    formula = left.text_input(
        "Formula", old.get("formula", "1" if old else ""), key=key + "formula", placeholder="max(0, speed - 25)"
    )
    when = right.text_input("When", old.get("when", ""), key=key + "when", placeholder="always")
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


def _param_form(old: dict[str, Any], key: str) -> dict[str, Any]:
    fields = dict(old)
    with st.container(horizontal=True):
        fields["value"] = st.number_input("Value", value=old.get("value", 1.0), format="%g", key=key + "value")
        fields["min"] = st.number_input("Slider from", value=old.get("min"), format="%g", key=key + "min")
        fields["max"] = st.number_input("Slider to", value=old.get("max"), format="%g", key=key + "max")
    return {name: value for name, value in fields.items() if value is not None}


def _tiers_form(old: dict[str, Any], key: str) -> dict[str, Any]:
    st.caption("The first matching row wins. Use the table in a term's formula, as name(signal).")
    start = pd.DataFrame(old.get("rows") or [{"id": "high", "op": ">=", "threshold": 1.0, "value": 1.0}])
    config: dict[str, Any] = {**_TIER_COLUMNS, "op": st.column_config.SelectboxColumn("Test", options=COMPARISONS)}
    rows = st.data_editor(start, num_rows="dynamic", column_config=config, hide_index=True, key=key + "rows")
    filled = [{name: cell for name, cell in row.items() if pd.notna(cell)} for row in rows.to_dict("records")]
    otherwise = st.number_input("Otherwise", value=old.get("otherwise", 0.0), format="%g", key=key + "otherwise")
    return {**old, "otherwise": otherwise, "rows": [row for row in filled if row]}


# Each takes an entry's fields and the start of its widgets' keys, draws its inputs, and gives the fields as edited.
_FORMS = {"terms": _term_form, "params": _param_form, "tiers": _tiers_form}


def _terms_using(spec: Spec, name: str) -> list[str]:
    """The terms that read a param or a tier table. A table's knobs start with its name."""
    return [
        term.name for term in spec.program.terms if any(knob.split(".")[0] == name for knob in term.unweighted.knobs)
    ]


def _preview_entry(desk: Desk, spec: Spec, section: str, name: str) -> None:
    """Preview a term, or the first that uses a param or a tier table."""
    if section == "terms":
        _preview(desk, spec, name, "It")
    elif terms := _terms_using(spec, name):
        _preview(desk, spec, terms[0], f"With it, the term '{terms[0]}'")
    else:
        st.caption(f"No term uses this {_SECTIONS[section].lower()} yet.")


def _preview(desk: Desk, spec: Spec, name: str, subject: str) -> None:
    """What the term `name` pays under `spec`, as a sentence that starts with `subject`, and a histogram."""
    sample = desk.run.sample()
    whole_run = sample is desk.run
    paid = payments(sample, spec, name)
    scores = score(desk.run, spec)
    notes = " ".join(note.text for note in scores.coded_notes if note.term == name)
    if not len(paid):
        st.info(markdown(f"{subject} pays nothing on any step of {'this run' if whole_run else 'a sample'}. {notes}"))
        return
    span = f"from {amount(paid.min())} to {amount(paid.max())}"
    mean = amount(scores.terms[name].mean())
    steps = f"{len(paid):,} of {counted(len(sample.store), 'step' if whole_run else 'sampled step')}"
    if desk.run.lines:
        iterations = f"{len(paid):,} of {counted(len(sample.store), 'iteration')}"
        st.caption(markdown(f"{subject} pays on {iterations}, {span}. {notes}"))
    else:
        st.caption(markdown(f"{subject} pays on {steps}, {span}, and {mean} an episode on average. {notes}"))
    margin = float(np.ptp(paid)) / 100 + 1e-3 * float(abs(paid).max())
    counts, edges = np.histogram(paid, 40, (paid.min() - margin, paid.max() + margin))
    st.plotly_chart(figures.histogram(counts, edges), config={"displayModeBar": False})
