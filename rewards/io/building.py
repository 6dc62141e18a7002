"""The one way from a log to a run: infer a spec, reconcile it with the logged reward, and gather the notes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rewards.core.errors import RewardError
from rewards.core.notes import Note
from rewards.core.run.run import Run
from rewards.core.scoring.reconcile import reconciled
from rewards.core.spec.spec import Spec

QUICK_STEPS = 10_000
SILENT_TERM = "silent-term"  # the code of a note that some terms are zero on every step


class Inferred(NamedTuple):
    """A spec that was worked out from a log, and notes on how."""

    spec: Spec
    notes: list[Note]


Infer = Callable[[Run], Inferred | None]  # None if the steps show no reward


@dataclass(frozen=True)
class Log:
    """What a reader makes of its source. With neither `spec` nor `infer`, the run has no spec of its own."""

    recorded: Run  # the steps and what describes them, with notes on how they were read, and no spec
    spec: Spec | None = None  # if the format tells it
    infer: Infer | None = None  # if it has to be worked out
    infers_from_sample: bool = False  # whether some of the episodes are enough for `infer`
    review: Callable[[Run], Sequence[Note]] | None = None  # notes that need the reconciled run
    closing_notes: Sequence[Note] = ()

    def with_closing_note(self, note: Note) -> "Log":
        return replace(self, closing_notes=[*self.closing_notes, note])


def build_run(log: Log) -> Run:
    """The log's run, with its own spec, and with what that spec misses of the logged reward kept as unexplained.

    Its notes are in this order: the match, then those of `recorded`, `infer`, `review` and `closing_notes`.

    >>> import pyarrow as pa
    >>> recorded = Run(pa.table({"speed": [1.0, 2.0], "reward": [2.0, 5.0]}))
    >>> run = build_run(Log(recorded, Spec.parse("terms.speed = { formula = 'speed', weight = 2 }")))
    >>> run.unexplained.tolist()  # 2 - 2 × 1, and 5 - 2 × 2
    [0.0, 1.0]
    """
    run = _with_own_spec(log)
    reviewed = log.review(run) if log.review else ()
    if not reviewed and not log.closing_notes:
        return run
    return run.with_notes([*run.coded_notes, *reviewed, *log.closing_notes])


def with_fixed_keys(run: Run, file_columns: Sequence[str]) -> Run:
    """For a format whose key columns can't be chosen: only the signals among `file_columns` are offered for mapping."""
    return run.replace(file_columns=[name for name in run.signals if name in file_columns], fixed_keys=True)


def _with_own_spec(log: Log) -> Run:
    run = log.recorded
    if log.spec is not None:
        return reconciled(run, log.spec, [])
    if log.infer is None:
        return run
    if log.infers_from_sample and (quick := _exact_from_few_steps(run, log.infer)):
        return quick
    sample = run.sample() if log.infers_from_sample else run
    inferred = log.infer(sample)
    if inferred is None:
        return run
    notes = inferred.notes
    if len(sample.store) < len(run.store):
        notes = _limited_to_sample(notes, len(sample.store))
    return reconciled(run, inferred.spec, notes)


def _exact_from_few_steps(run: Run, infer: Infer) -> Run | None:
    """Most logs give their spec away in a few steps. It stands if it is exact on all, with no term unseen."""
    if not run.in_memory or len(run.store) <= 10 * QUICK_STEPS or "reward" not in run.columns:
        return None
    with suppress(RewardError):
        few = run.sample(QUICK_STEPS)
        inferred = infer(few)
        if inferred and _shows_every_term(few, inferred.spec):
            candidate = reconciled(run, inferred.spec, inferred.notes)
            if candidate.store.unexplained is None:
                return candidate
    return None


def _shows_every_term(run: Run, spec: Spec) -> bool:
    return all((np.abs(np.asarray(run.numbers(column.name))) > 0).any() for column in spec.program.uses)


def _limited_to_sample(notes: list[Note], steps: int) -> list[Note]:
    """That a term is zero throughout is left out: the audit knows whether it holds for all steps."""
    scope = f"In the {steps:,} steps that the spec was inferred from"
    return [note._replace(text=f"{scope}: {note.text}") for note in notes if note.code != SILENT_TERM]
