"""What the mixer and the player ask for, applied to a desk."""

from itertools import count
from typing import Any

from rewards.core.formula.tiers import staircase
from rewards.core.spec.program import otherwise_knob
from rewards.core.spec.schema import Comparison, TierRow
from rewards.core.spec.spec import Spec
from rewards.views.data import Params
from rewards.workspace.desk import Desk
from rewards.workspace.saving.links import SHARED_KEYS


def apply(desk: Desk, action: dict[str, Any]) -> None:
    """Carry out one action, as the browser sent it. One of no known kind is ignored, and a bad value raises."""
    if action.get("type") == "view":
        change_view(desk.view, action)
    elif (spec := edited(desk.spec, action)) is not None:
        desk.edit(spec, action.get("gesture"))


def edited(spec: Spec, action: dict[str, Any]) -> Spec | None:
    """The reward after an action; None if the action is no edit."""
    match action:
        case {"type": "set", "knobs": dict(knobs)}:
            return spec.set(knobs)
        case {"type": "mute", "buckets": list(buckets)}:
            return spec.mute(buckets)
        case {"type": "outcome" | "advantage" as key, "name": str(name)}:
            return spec.with_choice(key, name or None)
        case {"type": "rows", "table": str(table)}:
            return spec.with_rows(table, _edited_rows(spec, table, action))
    return None


def change_view(view: Params, action: dict[str, Any]) -> None:
    """Change what a page shows, if the action asks for that."""
    match action:
        case {
            "type": "view",
            "key": "by" | "step" | "agent" | "beside_agent" | "heat" | "along" | "behaviour" as key,
            "value": value,
        }:
            view[key] = [str(value)]
        case {"type": "view", "params": dict(params)}:
            for key in params.keys() - SHARED_KEYS:
                view[key] = [str(value) for value in params[key]]


def _edited_rows(spec: Spec, table: str, action: dict[str, Any]) -> list[TierRow]:
    rows = spec.rows(table)
    index = next((index for index, row in enumerate(rows) if row.id == action.get("row")), None)
    match action:
        case {"edit": "add"}:
            return _with_new_row(rows, spec.knobs[otherwise_knob(table)])
        case {"edit": "remove"} if index is not None:
            del rows[index]
        case {"edit": "move", "to": int(new_index)} if index is not None:
            rows.insert(max(new_index, 0), rows.pop(index))
        case {"edit": "compare", "op": op} if index is not None:
            rows[index] = TierRow.model_validate({**rows[index].model_dump(), "op": op})
    return rows


def _with_new_row(rows: list[TierRow], otherwise: float) -> list[TierRow]:
    """Split the widest step in two. The new row can match, and pays what was paid there, so nothing jumps."""
    taken = {row.id for row in rows}
    name = next(f"tier_{number}" for number in count(1) if f"tier_{number}" not in taken)
    stairs = staircase([row.op for row in rows], [row.threshold for row in rows])
    bounded = [stair for stair in stairs[1:-1] if stair.high > stair.low]
    if bounded:
        widest = max(bounded, key=lambda stair: stair.high - stair.low)
        threshold = float(f"{(widest.low + widest.high) / 2:.10g}")
    else:  # the highest step has no end
        widest = stairs[-1]
        threshold = max((row.threshold + 1 for row in rows), default=0.0)
    op: Comparison = ">="
    value = otherwise
    if widest.row < len(rows):
        split_row = rows[widest.row]
        value = split_row.value
        if bounded and split_row.op in ("<", "<="):
            op = "<="
    return [*rows[: widest.row], TierRow(id=name, op=op, threshold=threshold, value=value), *rows[widest.row :]]
