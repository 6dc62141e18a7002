"""Why a term stopped moving: the agent came to rest, or its signal went stale."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from rewards.analysis.audit.freezes import Freeze
from rewards.analysis.audit.steps import SampledSteps
from rewards.analysis.audit.subject import Subject
from rewards.analysis.contents import runs_on
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.nodes import columns_read, walk
from rewards.core.run.run import Run
from rewards.core.run.values import ColumnReader

Cause = Literal["rest", "stale", "unknown"]

STEPS_BEFORE = 20  # a freeze, in which a signal must have moved
MOST_FREEZES = 20  # of one term whose cause is sought: the longest
MOST_WITNESSES = 40  # other signals to look at
SHORTEST_HALT = 6  # steps


class Halts(NamedTuple):
    """Episodes whose signals, but for clocks and end flags, stop by half way; and those that mostly keep moving."""

    steps: SampledSteps  # all that were looked at
    places: Ints  # where each halt begins, the longest first
    movers: Ints  # indices into `steps.episodes`


def halts_in(subject: Subject) -> Halts:
    """The halts in a sample of the run. They are the same under any spec."""

    def find() -> Halts:
        steps, run = subject.steps.thinned(50_000), subject.steps.run
        reader = _reader_of(run, steps.rows)
        moves = np.zeros(len(steps), dtype=bool)
        for values in map(reader.stored, (*run.signals, *run.store.catalog.lists)[:MOST_WITNESSES]):
            if isinstance(values, np.ndarray):
                changes = np.nan_to_num(np.diff(values.reshape(len(steps), -1), axis=0))[~steps.first[1:]]
                is_clock = np.isclose(changes, changes[:1]).all(axis=0)
                marks_the_end = ~changes[~steps.last[~steps.first]].any(axis=0)
                moves[~steps.first] |= changes[:, ~is_clock & ~marks_the_end].any(axis=1)
        starts = steps.starts[:-1]
        last_move = np.maximum.reduceat(moves * steps.position, starts)
        still = steps.lengths - last_move
        halted = still >= np.maximum(SHORTEST_HALT, steps.lengths / 2)
        places = (starts + last_move)[halted][np.argsort(-still[halted], kind="stable")]
        return Halts(steps, places, np.flatnonzero(np.add.reduceat(moves * 1, starts) > steps.lengths / 2))

    return subject.remember("halts", [], find, lambda halts: 40 * len(halts.steps))


def freezes_by_cause(subject: Subject, name: str) -> dict[Cause, list[Freeze]]:
    """A term's longest freezes, the longest first, by what the rest of the log does meanwhile.

    Left out are those in which the formula has reached its cap or keeps a running value, or its signals go on changing.
    """
    root, freezes = subject.parts[name], subject.pattern(name).freezes
    if not freezes:
        return {}

    def by_cause() -> dict[Cause, list[Freeze]]:
        saturates = any(item.definition.saturates for item in walk([root]))
        found: dict[Cause, list[Freeze]] = {}
        candidates = [freeze for freeze in freezes if not (freeze.extreme and saturates) and not runs_on(root)]
        for freeze in sorted(candidates, key=lambda freeze: -freeze.steps)[:MOST_FREEZES]:
            if cause := _cause(subject, name, freeze):
                found.setdefault(cause, []).append(freeze)
        return found

    return subject.remember(("freezes", subject.weight(name) < 0), [root], by_cause, lambda _: 200 * MOST_FREEZES)


def _cause(subject: Subject, name: str, freeze: Freeze) -> Cause | None:
    """The witnesses are the other signals that were on the move just before. None if no signal of the term froze."""
    steps, run = subject.steps, subject.steps.run
    start = max(freeze.place - STEPS_BEFORE, 0)
    rows, before = steps.rows[start : freeze.place + freeze.steps], freeze.place - start
    reader = _reader_of(run, rows)

    def elements(names: list[str]) -> Floats:
        arrays = [values for values in map(reader.stored, names) if isinstance(values, np.ndarray)]
        return np.hstack([np.empty((len(rows), 0)), *(values.reshape(len(rows), -1) for values in arrays)])

    own = [column.name for column in columns_read(subject.parts[name])]
    moves = np.diff(elements(own), axis=0) != 0
    if not (moves[:before].any(axis=0) & ~moves[before:].any(axis=0)).any():
        return None

    taken = {column for signal in own for column in run.columns_of(signal)}
    others = [other for other in (*run.signals, *run.store.catalog.lists) if other not in taken]
    changes = np.nan_to_num(np.diff(elements(others[:MOST_WITNESSES]), axis=0))
    is_clock = np.isclose(changes, changes[-1]).mean(axis=0) > 0.9
    is_witness = ((changes[:before] != 0).mean(axis=0) >= 0.5) & ~is_clock
    if not is_witness.any():
        return "unknown"
    goes_on = (changes[before:, is_witness] != 0).mean(axis=0) >= 0.25
    return "stale" if goes_on.mean() > 0.5 else "rest"


def _reader_of(run: Run, rows: Ints) -> ColumnReader:
    return ColumnReader(run.store.catalog, lambda column: run.steps[column].take(rows), lambda _: None)
