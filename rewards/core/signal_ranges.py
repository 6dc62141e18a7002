"""Where a run's signals leave the ranges that a spec declares, and on which its bounds rest."""

from functools import partial

import numpy as np

from rewards.core.errors import counted
from rewards.core.run import Run
from rewards.core.spec import Spec


def range_notes(run: Run, spec: Spec) -> list[str]:
    """A note for each recorded column that the reward reads and that is out of range. `spec` must fit `run`."""
    read = {column.name for column in spec.program.uses}
    notes = []
    for name, signal in spec.model.signals.items():
        declared = signal.column or name, signal.min, signal.max
        if signal.formula is None and declared[0] in read and declared[1:] != (None, None):
            notes.append(run.cached(("range", *declared), partial(_note, run, *declared), len))
    return [note for note in notes if note]


def _note(run: Run, column: str, low: float | None, high: float | None) -> str:
    values = run.numbers(column)
    if values is None:
        return ""
    least, most = -np.inf if low is None else low, np.inf if high is None else high
    # Single precision can put a value a little past its limit.
    beyond = np.isfinite(values) & ~np.isclose(values, np.clip(values, least, most), rtol=1e-6, atol=1e-9)
    if not beyond.any():
        return ""
    row = int(beyond.argmax())
    span = f"up to {high:g}" if low is None else f"from {low:g}" if high is None else f"{low:g} to {high:g}"
    return (
        f"The signal '{column}' is outside its declared range ({span}) on {counted(int(beyond.sum()), 'step')}, "
        f"first at {run.place(row)}, where it is {values[row]:.7g}. "
        "It is used as it is, so a step can pay beyond the bounds."
    )
