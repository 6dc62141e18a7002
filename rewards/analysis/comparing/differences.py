"""What differs among several specs, as a table with a column for each."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache

from rewards.analysis.alike import alike_terms
from rewards.analysis.names import knob_labels, number, readable, row_label, signal_source, table_label, term_label
from rewards.core.scoring.advantages import DEFAULT_RULE
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.program import otherwise_knob, row_knob
from rewards.core.spec.schema import UNEXPLAINED
from rewards.core.spec.spec import Spec

_FIGURES = 10
_Entries = dict[tuple[str, str], tuple[str, str]]  # a label and a text, by kind and name
_OF_A_TERM = ("formula", "when", "bucket")


@dataclass(frozen=True)
class Difference:
    """One thing on which the rewards differ, and what each has there; None for one that lacks it."""

    what: str
    values: list[str | None]
    knob: str | None = None  # if the values are a knob's


def differences(scored: Sequence[Scores], alike: Sequence[str]) -> list[Difference]:
    """Everything that can change a result and is not the same in all: the knobs first, then the structure.

    The formulas of the terms that are `alike` are left out.
    """
    specs = [scores.spec for scores in scored]
    found = _knob_differences(specs)
    entries = [_entries(scores) for scores in scored]
    for kind, name in dict.fromkeys(key for entry in entries for key in entry):
        if kind == "formula" and name in alike:
            continue
        cells = [entry.get((kind, name)) for entry in entries]
        texts = [None if cell is None else cell[1] for cell in cells]
        # That a reward lacks a term, a table or a function shows among the knobs, or in the formulas.
        may_be_absent = kind in (*_OF_A_TERM, "rows", "code", "mute")
        if kind == "rows" and not _varies([_row_order(spec, name) for spec in specs if name in spec.model.tiers]):
            continue  # a threshold that has moved is among the knobs
        if _varies([text for text in texts if text is not None or not may_be_absent]):
            label = next(cell[0] for cell in cells if cell)
            found.append(Difference(label, _versions(texts) if kind == "code" else texts))
    return found


def alike_in_all(scored: Sequence[Scores]) -> list[str]:
    """The terms whose formulas differ only in that some rewards have them as code, to the same values."""
    alike = []
    specs = [scores.spec for scores in scored]
    between = cache(lambda first, other: alike_terms(scored[other].run, specs[first], specs[other]))
    for name in dict.fromkeys(name for spec in specs for name in spec.model.terms):
        formulas = {at: spec.model.terms[name].formula for at, spec in enumerate(specs) if name in spec.model.terms}
        first = min(formulas)
        others = [at for at, formula in formulas.items() if formula != formulas[first]]
        if others and all(name in between(first, other) for other in others):
            alike.append(name)
    return alike


def _knob_differences(specs: Sequence[Spec]) -> list[Difference]:
    labels: dict[str, str] = {}
    for spec in specs:
        labels |= {name: label for name, label in knob_labels(spec).items() if name not in labels}
    shared_tables = set.intersection(*(set(spec.model.tiers) for spec in specs))
    for table, owners in _owners_of_tables(specs).items():
        if table not in shared_tables:  # its rows are news only where they differ among those that have it
            knobs = {name for spec in owners for name in _knobs_of_table(spec, table)}
            for name in knobs:
                if not _varies([spec.knobs.get(name) for spec in owners]):
                    del labels[name]
    found = []
    for name, label in labels.items():
        values = [spec.knobs.get(name) for spec in specs]
        if _varies(values):
            texts = [None if value is None else number(value, _FIGURES) for value in values]
            if not _varies(texts):
                texts = [number(value, 17) for value in values if value is not None]
            found.append(Difference(label, texts, name))
    return found


def _owners_of_tables(specs: Sequence[Spec]) -> dict[str, list[Spec]]:
    tables = dict.fromkeys(table for spec in specs for table in spec.model.tiers)
    return {table: [spec for spec in specs if table in spec.model.tiers] for table in tables}


def _knobs_of_table(spec: Spec, table: str) -> list[str]:
    of_rows = [row_knob(table, row.id, part) for row in spec.rows(table) for part in ("threshold", "value")]
    return [*of_rows, otherwise_knob(table)]


def _row_order(spec: Spec, table: str) -> Hashable:
    return tuple((row.id, row.op) for row in spec.rows(table))


def _entries(scores: Scores) -> _Entries:
    """All of a spec but its knobs."""
    spec, model = scores.spec, scores.spec.model
    entries: _Entries = {}
    for name, term in model.terms.items():
        texts = term.formula, term.when or "always", readable(term.bucket or name)
        for kind, text in zip(_OF_A_TERM, texts, strict=True):
            entries[kind, name] = f"{term_label(spec, name)}: {kind}", " ".join(text.split())
    for table in model.tiers:
        entries["rows", table] = f"{table_label(spec, table)}: rows", ", ".join(map(row_label, spec.rows(table)))
    for name, signal in model.signals.items():
        if text := signal_source(name, signal):
            entries["signal", name] = f"Signal: {name}", text
    for call in spec.program.calls:
        if call.data.supplied:
            entries["code", call.data.name] = f"Code: {call.data.name}()", call.data.supplied.digest
    for bucket in spec.program.buckets:
        entries["mute", bucket] = f"Bucket: {readable(bucket)}", "muted" if bucket in model.mute else "on"
    pays_the_rest = scores.unexplained is not None and UNEXPLAINED not in model.mute
    entries["unexplained", ""] = "Unexplained logged reward", "paid" if pays_the_rest else "left out"
    entries["total", ""] = "Total", model.total
    if scores.run.groups is not None:
        entries["advantage", ""] = "Advantage rule", model.advantage or DEFAULT_RULE
    if model.outcome:
        entries["outcome", ""] = "Outcome", model.outcome
    return entries | {("read", key): (f"Reader setting: {key}", value) for key, value in model.read.items()}


def _versions(digests: list[str | None]) -> list[str | None]:
    """A number for each version of a function. Its text stays out of reports."""
    known = list(dict.fromkeys(filter(None, digests)))
    return [digest and f"version {known.index(digest) + 1}" for digest in digests]


def _varies(values: Sequence[Hashable]) -> bool:
    return len(set(values)) > 1
