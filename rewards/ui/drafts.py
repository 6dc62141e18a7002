"""A spec being edited, and its spelling as URL parameters: where it came from, then what was changed."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import ValidationError

from rewards.core.errors import RewardError, quoted
from rewards.core.program import row_knob
from rewards.core.run import Run
from rewards.core.schema import TierRow
from rewards.core.spec import Spec
from rewards.io.options import number, pairs
from rewards.ui import library

OWN = "own"  # the reference of a run's own spec
CHOICES = ("outcome", "advantage")
KEYS = ("spec", "rows", "set", "mute", *CHOICES)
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
    for table in spec.model.tiers:
        now, before = (",".join(f"{row.id}:{row.op}" for row in it.rows(table)) for it in (spec, original))
        params["rows"] += [f"{table}:{now}"] * (now != before)
    params["set"] = [f"{name}={value!r}" for name, value in spec.knobs.items() if original.knobs.get(name) != value]
    if spec.model.mute != original.model.mute:
        params["mute"] = spec.model.mute or [""]
    for key in CHOICES:
        if getattr(spec.model, key) != getattr(original.model, key):
            params[key] = [getattr(spec.model, key) or ""]
    return {prefix + key: values for key, values in params.items() if values}


def from_params(params: Mapping[str, list[str]], run: Run, prefix: str = "") -> Draft:
    given = {key: params.get(prefix + key, []) for key in KEYS}
    draft = Draft.open(given["spec"][-1] if given["spec"] else OWN, run)
    spec = draft.spec
    knobs = {name: number(value, f"the knob '{name}'") for name, value in pairs(given["set"], "KNOB=VALUE").items()}
    for text in given["rows"]:
        table, _, listing = text.partition(":")
        spec = spec.with_rows(table, [_row(spec, table, it, knobs) for it in listing.split(",") if it])
    spec = spec.set(knobs)
    if given["mute"]:
        spec = spec.mute(filter(None, given["mute"]))
    for key in CHOICES:
        spec = spec.with_choice(key, given[key][-1] or None) if given[key] else spec
    return Draft(draft.ref, draft.original, spec)


def _row(spec: Spec, table: str, text: str, knobs: Mapping[str, float]) -> TierRow:
    name, _, op = text.partition(":")
    known = {**spec.knobs, **knobs}
    numbers = {part: known.get(row_knob(table, name, part)) for part in ("threshold", "value")}
    try:
        return TierRow.model_validate({"id": name, "op": op, **numbers})
    except ValidationError:
        raise RewardError(f"{quoted(text)} is not a whole tier row.") from None
