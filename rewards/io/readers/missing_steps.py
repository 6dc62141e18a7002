"""Where a table's step numbers show that it lacks some steps, and so some of what was paid."""

import numpy as np
import pyarrow as pa

from rewards.core.errors import counted
from rewards.core.notes import Note
from rewards.core.run.columns import as_numbers
from rewards.core.run.run import Run


def notes_on_missing_steps(run: Run) -> list[Note]:
    """On a log that starts in the middle of an episode, and on steps that are skipped."""
    if run.one_step or "step" not in run.columns or "agent" in run.keys:  # agents may take turns
        return []
    steps, layout = run.steps["step"], run.layout
    firsts, lasts = (as_numbers(steps.take(rows), "step") for rows in (layout.first_rows, layout.last_rows))
    notes = []
    if len(firsts) > 1 and firsts[0] > 1 and (firsts[1:] <= 1).all():
        text = f"The log starts late, at {run.place(layout.first_rows[0])}. That return lacks the earlier steps."
        notes.append(Note("late-start", text))
    has_no_gaps = pa.types.is_integer(steps.type) and (lasts - firsts).sum() == len(steps) - layout.count
    return notes if has_no_gaps else [*notes, *_notes_on_gaps(run)]


def _notes_on_gaps(run: Run) -> list[Note]:
    numbers, layout = as_numbers(run.steps["step"], "step"), run.layout
    strides = np.where(layout.first, np.nan, numbers - numbers[layout.previous])
    usual, gaps = np.nanmedian(strides), np.flatnonzero(strides >= 2)
    if usual >= 2:
        seen = f"Step numbers are {usual:,.0f} apart."
    elif usual == 1 and len(gaps):
        seen = f"Step numbers have {counted(len(gaps), 'gap')}, first before {run.place(gaps[0])}."
    else:
        return []
    return [Note("skipped-steps", f"{seen} If the steps between were paid and not logged, returns lack them.")]
