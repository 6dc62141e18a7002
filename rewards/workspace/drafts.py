"""A spec being edited, and its spelling as URL parameters: where it came from, then what was changed."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from rewards.analysis.audit.section import with_audit
from rewards.analysis.names import function_knobs
from rewards.core.code import Code
from rewards.core.errors import RewardError, quoted, suggest
from rewards.core.run.run import Run
from rewards.core.scoring.advantages import RULES
from rewards.core.scoring.unexplained import with_unexplained
from rewards.core.spec.program import row_knob
from rewards.core.spec.schema import TierRow
from rewards.core.spec.spec import Spec
from rewards.io.options import number, pairs
from rewards.views.data import Params
from rewards.workspace import library, named
from rewards.workspace.code_reward import code_reward
from rewards.workspace.edits import parsed

OWN = "own"  # the reference of a run's own spec
CODE = "code"  # and that of the reward with a term for each function of the server's code file
CHOICES = ("outcome", "advantage")
SECTIONS = ("signals", "params", "tiers", "terms")
EDIT_KEYS = ("define", "rows", "set", "mute", "audit", *CHOICES)
_MOST_LEVELS = 3  # a table, a list in it, and a row of that


@dataclass(frozen=True)
class Draft:
    """A spec under edit: its reference in the library, the spec as it was opened, and as it stands."""

    ref: str
    original: Spec
    spec: Spec

    @classmethod
    def open(cls, ref: str, run: Run, code: Code | None = None) -> "Draft":
        """An unedited draft. A preset or file that equals the run's own spec is taken for that."""
        if ref == CODE:
            if code is None:
                cause = "this reward is made of Python functions. Start Reward Desk with --code FILE.py to use them."
                raise RewardError(cause, code="missing-code")
            spec = code_reward(run, replace(code, name=Path(code.name).name))
            return cls(ref, spec, spec)
        if named.is_named(ref):
            spec = named.open_reward(ref, run, code)
            return cls(ref, spec, spec)
        spec = run.spec if ref == OWN else with_unexplained(run, library.open_spec(ref, code))
        if ref == OWN or run.own_spec == spec:
            own = supplied(run.spec, code)
            return cls(OWN, own, own)
        return cls(ref, spec, spec)


def supplied(spec: Spec, code: Code | None) -> Spec:
    """`spec`, with `code` if it needs some, as a stored run's own may."""
    return spec.with_code(code) if code and spec.absent_functions else spec


def with_definitions(spec: Spec, entries: Mapping[tuple[str, str], Any], code: Code | None) -> Spec:
    """`spec.with_entries`, whose formulas may call `code`.

    A spec gets the code only if it needs it, since a function of the user's hides a built-in one of its name.
    """
    if code is None or spec.code is not None:
        return spec.with_entries(entries)
    with suppress(RewardError):
        return spec.with_entries(entries)
    return spec.with_code(code).with_entries(entries)


def calls_code(spec: Spec) -> bool:
    """Whether a spec calls any function of the user's."""
    return bool(spec.program.calls)


def edits_of(draft: Draft) -> Params:
    """The parameters that `with_edits` makes `draft` from. Nothing unchanged is written."""
    spec, original = draft.spec, draft.original
    params: Params = {}
    params["define"] = _changed_definitions(spec, original)
    params["rows"] = [
        f"{table}:{_row_listing(spec, table)}"
        for table in spec.model.tiers
        if table in original.model.tiers and _row_listing(spec, table) != _row_listing(original, table)
    ]
    unmoved = {name: knob.default for name, knob in function_knobs(spec).items()} | dict(original.knobs)
    params["set"] = [f"{name}={value!r}" for name, value in spec.knobs.items() if unmoved.get(name) != value]
    original_lists = lists_of(original)
    params |= {key: whole for key, whole in lists_of(spec).items() if whole != original_lists[key]}
    for key in CHOICES:
        if getattr(spec.model, key) != getattr(original.model, key):
            params[key] = [getattr(spec.model, key) or ""]
    return {key: values for key, values in params.items() if values}


def lists_of(spec: Spec) -> Params:
    """The parameters that hold a whole list, and not only what was changed in it."""
    return {"mute": list(spec.model.mute) or [""], "audit": [spec.model.audit.model_dump_json(exclude_defaults=True)]}


def with_edits(draft: Draft, params: Mapping[str, list[str]], code: Code | None = None) -> Draft:
    """An unedited draft after the edits in `params`. Raises for one that is malformed or doesn't fit."""
    given = {key: params.get(key, []) for key in EDIT_KEYS}
    if not _fits_toml(given):
        raise RewardError("the link holds half of a surrogate pair, which is not a text.", code="bad-value")
    knobs = {name: number(value, f"the knob '{name}'") for name, value in pairs(given["set"], "KNOB=VALUE").items()}
    audit = _audit_table(given["audit"][-1]) if given["audit"] else None

    spec = draft.spec
    if audit is not None:  # the file's own entries may name a term that the edits remove
        spec = with_audit(spec, {})
    if given["define"]:
        spec = with_definitions(spec, dict(map(_definition, given["define"])), code)
    for text in given["rows"]:
        table, _, listing = text.partition(":")
        spec = spec.with_rows(table, [_row(spec, table, row, knobs) for row in listing.split(",") if row])
    if audit is not None:
        spec = with_audit(spec, audit)
    spec = spec.set(knobs)
    if given["mute"]:
        spec = spec.mute(filter(None, given["mute"]))
    if given["advantage"]:
        _check_advantage(given["advantage"][-1])
    for key in CHOICES:
        if given[key]:
            spec = spec.with_choice(key, given[key][-1] or None)
    return Draft(draft.ref, draft.original, spec)


def _changed_definitions(spec: Spec, original: Spec) -> list[str]:
    """As JSON, [section, name, fields] for each entry that was added or rewritten. A removed one has null fields."""
    changed = []
    for section in SECTIONS:
        entries, original_entries = getattr(spec.model, section), getattr(original.model, section)
        for name in original_entries | entries:
            if _shape(entries.get(name)) != _shape(original_entries.get(name)):
                changed.append(json.dumps([section, name, spec.entries(section).get(name)], separators=(",", ":")))
    return changed


def _shape(entry: BaseModel | None) -> dict[str, Any] | None:
    """An entry without the numbers and rows that other parameters carry."""
    if entry is None:
        return None
    return entry.model_dump(exclude={"weight", "value", "rows", "otherwise"})


def _row_listing(spec: Spec, table: str) -> str:
    """The order and comparisons of a tier table's rows. Their numbers are knobs."""
    return ",".join(f"{row.id}:{row.op}" for row in spec.rows(table))


def _definition(text: str) -> tuple[tuple[str, str], dict[str, Any] | None]:
    """Read one of `_changed_definitions`."""
    match parsed(text):
        case [str(section), str(name), fields] if section in SECTIONS and _fits_toml(name):
            if fields is None or (isinstance(fields, dict) and _fits_toml(fields)):
                return (section, name), fields
    raise RewardError(f"{quoted(text)} is not a definition.", code="bad-value")


def _audit_table(text: str) -> dict[str, Any]:
    if isinstance(fields := parsed(text), dict) and _fits_toml(fields):
        return fields
    raise RewardError(f"{quoted(text)} is not an [audit] table.", code="bad-value")


def _fits_toml(value: Any, levels: int = _MOST_LEVELS) -> bool:
    """Whether JSON can be written into a spec: it is shallow, and has no null and no half of a surrogate pair."""
    if isinstance(value, list | dict):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return levels > 0 and all(_fits_toml(part, levels - 1) for part in parts)
    if isinstance(value, str):
        return not re.search("[\ud800-\udfff]", value)
    return value is not None


def _row(spec: Spec, table: str, text: str, knobs: Mapping[str, float]) -> TierRow:
    """Read one row of a `_row_listing`. Its numbers come from `knobs`, or else from the spec."""
    name, _, op = text.partition(":")
    known = {**spec.knobs, **knobs}
    numbers = {part: known.get(row_knob(table, name, part)) for part in ("threshold", "value")}
    try:
        return TierRow.model_validate({"id": name, "op": op, **numbers})
    except ValidationError:
        raise RewardError(f"{quoted(text)} is not a whole tier row.", code="bad-value") from None


def _check_advantage(rule: str) -> None:
    if rule and rule not in RULES:
        raise RewardError(f"there is no advantage rule {quoted(rule)}.{suggest(rule, RULES)}", code="unknown-name")
