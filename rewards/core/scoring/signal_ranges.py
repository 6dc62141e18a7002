"""Where a run's signals leave the ranges that a spec declares, and on which its bounds rest."""

from rewards.core.errors import counted
from rewards.core.formula.nodes import Node, const, every, node, signal
from rewards.core.notes import Note
from rewards.core.run.reduction import Query
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec


def range_notes(run: Run, spec: Spec) -> list[Note]:
    """A note for each recorded column that the reward reads and that is out of range. `spec` must fit `run`."""
    read = {column.name for column in spec.program.uses}
    declared = [
        (column, it.min, it.max)
        for name, it in spec.model.signals.items()
        if it.formula is None and (column := it.column or name) in read and (it.min, it.max) != (None, None)
    ]
    return run.cached(("ranges", *declared), lambda: _notes(run, declared), lambda _: 0)


def _notes(run: Run, declared: list[tuple[str, float | None, float | None]]) -> list[Note]:
    notes = []
    found = run.reduce([Query("peak", _beyond(*it)) for it in declared], {})
    for (column, low, high), (count, _, row) in zip(declared, found, strict=True):
        if count:
            value = run.store.slice(int(row), 1, [str(run.find(column))])[0][0].as_py()
            span = f"up to {high:g}" if low is None else f"from {low:g}" if high is None else f"{low:g} to {high:g}"
            text = (
                f"The signal '{column}' is outside its declared range ({span}) on {counted(int(count), 'step')}, "
                f"first at {run.place(int(row))}, where it is {float(value):.7g}. "
                "It is used as it is, so a step can pay beyond the bounds."
            )
            notes.append(Note("out-of-range", text))
    return notes


def _beyond(column: str, low: float | None, high: float | None) -> Node:
    # Single precision can put a value a little past its limit.
    sides = [
        node(op, signal(column), const(limit + sign * (1e-9 + 1e-6 * abs(limit))))
        for op, sign, limit in (("lt", -1, low), ("gt", 1, high))
        if limit is not None
    ]
    return every(node("finite", signal(column)), node("or", *sides) if sides[1:] else sides[0])
