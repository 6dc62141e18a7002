"""What differs between two specs."""

from dataclasses import dataclass

from rewards.analysis.names import SIGNS, knob_labels, number, readable, row_label, table_label, term_label
from rewards.core.scoring.advantages import DEFAULT_RULE
from rewards.core.spec.spec import Spec


@dataclass(frozen=True)
class Change:
    what: str
    before: str
    after: str


def changes(old: Spec, new: Spec) -> list[Change]:
    """Every difference that can change a score, in words."""
    labels = knob_labels(old)
    found = [
        Change(labels[name], number(old.knobs[name], 10), number(value, 10))
        for name, value in new.knobs.items()
        if old.knobs.get(name, value) != value
    ]
    before, after = _structure(old, new), _structure(new, old)
    for key in before | after:
        (label, was), (_, now) = before.get(key) or (after[key][0], "none"), after.get(key, ("", "none"))
        if was != now:
            found.append(Change(label, was, now))
    for table in new.model.tiers.keys() & old.model.tiers.keys():
        found += _row_changes(old, new, table)
    return found


def _structure(spec: Spec, other: Spec) -> dict[tuple[str, str], tuple[str, str]]:
    """Everything in `spec` but its numbers, as labelled text. What `other` lacks is one entry."""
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
        found["formula", name] = f"{label}: formula", term.formula
        found["when", name] = f"{label}: when", term.when or "always"
        found["bucket", name] = f"{label}: bucket", readable(term.bucket or name)
    for name in model.params.keys() - other.model.params.keys():
        found["param", name] = knob_labels(spec)[name], number(spec.knobs[name])
    for name in model.tiers.keys() - other.model.tiers.keys():
        found["table", name] = table_label(spec, name), f"{len(model.tiers[name].rows)} rows"
    for name, signal in model.signals.items():
        default = "" if signal.default is None else f" (default {number(signal.default)})"
        if signal.formula or signal.column or default:
            found["signal", name] = f"Signal: {name}", (signal.formula or signal.column or name) + default
    for bucket in (*model.mute, *other.model.mute):
        found["mute", bucket] = f"Bucket: {readable(bucket)}", "muted" if bucket in model.mute else "on"
    return found


def _row_changes(old: Spec, new: Spec, table: str) -> list[Change]:
    before, after = ({row.id: row for row in spec.rows(table)} for spec in (old, new))
    found = []
    for key, row in (after | before).items():
        what = f"Tier {row_label(row)}"
        if key not in before or key not in after:
            pays = f"pays {number(row.value)}"
            found.append(Change(what, *(("none", pays) if key in after else (pays, "none"))))
        elif row.op != after[key].op:
            found.append(Change(f"{what}: comparison", SIGNS[row.op], SIGNS[after[key].op]))
    was, now = [key for key in before if key in after], [key for key in after if key in before]
    moved = [index for index, key in enumerate(was) if now[index] != key]
    if moved:
        shown = slice(moved[0], moved[-1] + 1)
        orders = (", ".join(row_label(before[key]) for key in keys[shown]) for keys in (was, now))
        found.append(Change(f"{table_label(new, table)}, order of rows", *orders))
    return found
