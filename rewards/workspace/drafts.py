"""A spec being edited, and its spelling as URL parameters: where it came from, then what was changed."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from rewards.analysis.audit.section import with_audit
from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.run.run import Run
from rewards.core.scoring.advantages import RULES
from rewards.core.spec.program import row_knob
from rewards.core.spec.schema import TierRow
from rewards.core.spec.spec import Spec
from rewards.io.options import number, pairs
from rewards.workspace import library

OWN = "own"  # the reference of a run's own spec
CHOICES = ("outcome", "advantage")
SECTIONS = ("signals", "params", "tiers", "terms")
KEYS = ("spec", "define", "rows", "set", "mute", "audit", *CHOICES)
Params = dict[str, list[str]]


@dataclass(frozen=True)
class Draft:
    ref: str
    original: Spec
    spec: Spec

    @classmethod
    def open(cls, ref: str, run: Run) -> "Draft":
        spec = run.spec if ref == OWN else library.open_spec(ref)
        if run.own_spec == spec:
            ref, spec = OWN, run.spec
        return cls(ref, spec, spec)


def to_params(draft: Draft, prefix: str = "") -> Params:
    spec, original = draft.spec, draft.original
    params: Params = {key: [] for key in KEYS}
    params["spec"] = [draft.ref] * (draft.ref != OWN)
    for section in SECTIONS:
        now_there, was_there = (getattr(it.model, section) for it in (spec, original))
        for name in was_there | now_there:
            if _shape(now_there.get(name)) != _shape(was_there.get(name)):
                params["define"].append(
                    json.dumps([section, name, spec.entries(section).get(name)], separators=(",", ":"))
                )
    for table in spec.model.tiers.keys() & original.model.tiers.keys():
        now, before = (",".join(f"{row.id}:{row.op}" for row in it.rows(table)) for it in (spec, original))
        params["rows"] += [f"{table}:{now}"] * (now != before)
    params["set"] = [f"{name}={value!r}" for name, value in spec.knobs.items() if original.knobs.get(name) != value]
    if spec.model.mute != original.model.mute:
        params["mute"] = spec.model.mute or [""]
    if spec.model.audit != original.model.audit:
        params["audit"] = [spec.model.audit.model_dump_json(exclude_defaults=True)]
    for key in CHOICES:
        if getattr(spec.model, key) != getattr(original.model, key):
            params[key] = [getattr(spec.model, key) or ""]
    return {prefix + key: values for key, values in params.items() if values}


def from_params(params: Mapping[str, list[str]], run: Run, prefix: str = "") -> Draft:
    given = {key: params.get(prefix + key, []) for key in KEYS}
    draft = Draft.open(given["spec"][-1] if given["spec"] else OWN, run)
    spec = draft.spec
    knobs = {name: number(value, f"the knob '{name}'") for name, value in pairs(given["set"], "KNOB=VALUE").items()}
    audits = [_audit_table(text) for text in given["audit"][-1:]]
    if audits:  # the file's own entries may name a term that the edits remove
        spec = with_audit(spec, {})
    if given["define"]:
        spec = spec.with_entries(dict(map(_definition, given["define"])))
    for text in given["rows"]:
        table, _, listing = text.partition(":")
        spec = spec.with_rows(table, [_row(spec, table, it, knobs) for it in listing.split(",") if it])
    for table_fields in audits:
        spec = with_audit(spec, table_fields)
    spec = spec.set(knobs)
    if given["mute"]:
        spec = spec.mute(filter(None, given["mute"]))
    for rule in given["advantage"][-1:]:
        if rule and rule not in RULES:
            raise RewardError(f"there is no advantage rule {quoted(rule)}.{suggest(rule, RULES)}")
    for key in CHOICES:
        spec = spec.with_choice(key, given[key][-1] or None) if given[key] else spec
    return Draft(draft.ref, draft.original, spec)


def _shape(entry: BaseModel | None) -> object:
    """An entry without the numbers and rows that other parameters carry."""
    return entry and entry.model_dump(exclude={"weight", "value", "rows", "otherwise"})


def _definition(text: str) -> tuple[tuple[str, str], dict[str, Any] | None]:
    with suppress(ValueError):
        match json.loads(text, parse_constant=int):
            case [str(section), str(name), dict() | None as fields] if (
                section in SECTIONS and None not in (fields or {}).values()
            ):
                return (section, name), fields
    raise RewardError(f"{quoted(text)} is not a definition.")


def _audit_table(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(fields := json.loads(text), dict):
            return fields
    raise RewardError(f"{quoted(text)} is not an [audit] table.")


def _row(spec: Spec, table: str, text: str, knobs: Mapping[str, float]) -> TierRow:
    name, _, op = text.partition(":")
    known = {**spec.knobs, **knobs}
    numbers = {part: known.get(row_knob(table, name, part)) for part in ("threshold", "value")}
    try:
        return TierRow.model_validate({"id": name, "op": op, **numbers})
    except ValidationError:
        raise RewardError(f"{quoted(text)} is not a whole tier row.") from None
