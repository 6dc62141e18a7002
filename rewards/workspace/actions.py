"""What the mixer and the player ask for, applied to a desk."""

from itertools import count
from typing import Any

from rewards.core.formula.tiers import staircase
from rewards.core.spec.program import otherwise_knob
from rewards.core.spec.schema import TierRow
from rewards.core.spec.spec import Spec
from rewards.workspace.desk import Desk


def apply(desk: Desk, action: dict[str, Any]) -> None:
    match action:
        case {"type": "set", "knobs": dict(knobs)}:
            desk.edit(desk.spec.set(knobs), action.get("gesture"))
        case {"type": "mute", "buckets": list(buckets)}:
            desk.edit(desk.spec.mute(buckets))
        case {"type": "outcome" | "advantage" as key, "name": str(name)}:
            desk.edit(desk.spec.with_choice(key, name or None))
        case {"type": "rows", "table": str(table)}:
            desk.edit(desk.spec.with_rows(table, _edited_rows(desk.spec, table, action)))
        case {"type": "view", "key": "by" | "step" | "agent" | "beside_agent" | "heat" as key, "value": value}:
            desk.view[key] = [str(value)]
        case {"type": "undo"}:
            desk.undo()
        case {"type": "redo"}:
            desk.redo()


def _edited_rows(spec: Spec, table: str, action: dict[str, Any]) -> list[TierRow]:
    rows = spec.rows(table)
    at = next((index for index, row in enumerate(rows) if row.id == action.get("row")), None)
    match action:
        case {"edit": "add"}:
            return _with_new_row(rows, spec.knobs[otherwise_knob(table)])
        case {"edit": "remove"} if at is not None:
            del rows[at]
        case {"edit": "move", "to": int(to)} if at is not None:
            rows.insert(max(to, 0), rows.pop(at))
        case {"edit": "compare", "op": op} if at is not None:
            rows[at] = TierRow.model_validate({**rows[at].model_dump(), "op": op})
    return rows


def _with_new_row(rows: list[TierRow], otherwise: float) -> list[TierRow]:
    """Split the widest step in two. The new row can match, and pays what was paid there, so nothing jumps."""
    taken = {row.id for row in rows}
    name = next(f"tier_{number}" for number in count(1) if f"tier_{number}" not in taken)
    stairs = staircase([row.op for row in rows], [row.threshold for row in rows])
    inner = [stair for stair in stairs[1:-1] if stair.high > stair.low]
    if inner:
        stair = max(inner, key=lambda it: it.high - it.low)
        threshold = float(f"{(stair.low + stair.high) / 2:.10g}")
    else:
        stair, threshold = stairs[-1], max((row.threshold + 1 for row in rows), default=0.0)
    split = rows[stair.row] if stair.row < len(rows) else None
    falling = split is not None and split.op in ("<", "<=") and bool(inner)
    new = TierRow(id=name, op="<=" if falling else ">=", threshold=threshold, value=split.value if split else otherwise)
    return [*rows[: stair.row], new, *rows[stair.row :]]
