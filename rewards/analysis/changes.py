"""What differs between two specs."""

from dataclasses import dataclass
from typing import NamedTuple

from rewards.analysis.alike import alike_terms
from rewards.analysis.names import (
    SIGNS,
    knob_labels,
    number,
    readable,
    row_label,
    signal_source,
    table_label,
    term_label,
)
from rewards.core.run.run import Run
from rewards.core.scoring.advantages import DEFAULT_RULE
from rewards.core.spec.schema import TierRow
from rewards.core.spec.spec import Spec

ABSENT = "none"


@dataclass(frozen=True)
class Change:
    """One difference in words, such as ("Crash", "−1", "−2"). A side that lacks the thing reads "none"."""

    what: str
    before: str
    after: str


class _LabelledText(NamedTuple):
    label: str
    text: str


def changes(old: Spec, new: Spec, run: Run | None = None) -> list[Change]:
    """Every difference that can change a score, in words: the knobs, the structure, the code, the tiers' rows.

    Given a run that both can score, it leaves out the formulas of `alike_terms`.
    """
    alike = [] if run is None else alike_terms(run, old, new)
    found = [*_knob_changes(old, new), *_structure_changes(old, new, alike), *code_changes(old, new)]
    for table in new.model.tiers:
        if table in old.model.tiers:
            found += _row_changes(old, new, table)
    return found


def code_changes(old: Spec, new: Spec) -> list[Change]:
    """The user's functions that both specs call, in different versions. Their text stays out of reports."""
    before, after = _called_versions(old), _called_versions(new)
    edited = [name for name in after if before.get(name, after[name]) != after[name]]
    return [Change(f"Code: {name}()", "earlier version", "edited") for name in edited]


def _called_versions(spec: Spec) -> dict[str, str]:
    return {item.data.name: item.data.supplied.digest for item in spec.program.calls if item.data.supplied}


def _knob_changes(old: Spec, new: Spec) -> list[Change]:
    labels = knob_labels(new)  # a tier row goes by the place that it has now
    return [
        Change(labels[name], number(old.knobs[name], 10), number(value, 10))
        for name, value in new.knobs.items()
        if name in old.knobs and old.knobs[name] != value
    ]


def _structure_changes(old: Spec, new: Spec, alike: list[str]) -> list[Change]:
    before, after = _structure(old, new), _structure(new, old)
    for name in alike:
        del before["formula", name], after["formula", name]
    found = []
    for key in before | after:
        label = before[key].label if key in before else after[key].label
        old_text = before[key].text if key in before else ABSENT
        new_text = after[key].text if key in after else ABSENT
        if old_text != new_text:
            found.append(Change(label, old_text, new_text))
    return found


def _structure(spec: Spec, other: Spec) -> dict[tuple[str, str], _LabelledText]:
    """Everything in `spec` but its numbers, by kind and name. A term or table that `other` lacks is one entry."""
    model = spec.model
    found = {
        ("total", ""): ("Total", model.total),
        ("advantage", ""): ("Advantage rule", model.advantage or DEFAULT_RULE),
    }
    for name, term in model.terms.items():
        label = term_label(spec, name)
        if name not in other.model.terms:
            found["term", name] = f"Term: {label}", f"{number(spec.knobs[name])} × {term.formula}"
            continue
        found["formula", name] = f"{label}: formula", _formula_beside(term.formula, other.model.terms[name].formula)
        found["when", name] = f"{label}: when", term.when or "always"
        found["bucket", name] = f"{label}: bucket", readable(term.bucket or name)
    for name in model.params:
        if name not in other.model.params:
            found["param", name] = knob_labels(spec)[name], number(spec.knobs[name])
    for name in model.tiers:
        if name not in other.model.tiers:
            found["table", name] = table_label(spec, name), f"{len(model.tiers[name].rows)} rows"
    for name, signal in model.signals.items():
        if source := signal_source(name, signal):
            found["signal", name] = f"Signal: {name}", source
    for bucket in (*model.mute, *other.model.mute):
        found["mute", bucket] = f"Bucket: {readable(bucket)}", "muted" if bucket in model.mute else "on"
    return {key: _LabelledText(*entry) for key, entry in found.items()}


def _formula_beside(formula: str, other: str) -> str:
    """A formula as it is, unless it differs from `other` only in being a call: then in words.

    >>> _formula_beside("correct", "correct()"), _formula_beside("correct()", "correct")
    ('the recorded value', 'the function correct()')
    """
    if other == f"{formula}()":
        return "the recorded value"
    return f"the function {formula}" if formula == f"{other}()" else formula


def _row_changes(old: Spec, new: Spec, table: str) -> list[Change]:
    """Rows that were added or removed, comparisons that changed, and a new order. Thresholds and values are knobs."""
    before = {row.id: row for row in old.rows(table)}
    after = {row.id: row for row in new.rows(table)}
    found = []
    for row_id, row in (after | before).items():
        what = f"{table_label(new, table)}, row {row_label(row)}"
        if row_id not in before:
            found.append(Change(what, ABSENT, f"pays {number(row.value)}"))
        elif row_id not in after:
            found.append(Change(what, f"pays {number(row.value)}", ABSENT))
        elif row.op != after[row_id].op:
            found.append(Change(f"{what}: comparison", SIGNS[row.op], SIGNS[after[row_id].op]))
    old_order = [before[row_id] for row_id in before if row_id in after]
    new_order = [before[row_id] for row_id in after if row_id in before]
    moved = [index for index, row in enumerate(old_order) if new_order[index].id != row.id]
    if moved:
        shown = slice(moved[0], moved[-1] + 1)
        what = f"{table_label(new, table)}, order of rows"
        found.append(Change(what, _row_labels(old_order[shown]), _row_labels(new_order[shown])))
    return found


def _row_labels(rows: list[TierRow]) -> str:
    return ", ".join(map(row_label, rows))
