"""Work out a call of a user's function on a run: portion by portion, with progress, and from disk if it is slow."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rewards.core import progress
from rewards.core.code.fixed import fixed_arguments
from rewards.core.code.running import user_code
from rewards.core.code.supplied import own_changes_ignored
from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.formula.nodes import Node, with_knobs
from rewards.core.notes import Note
from rewards.core.run.call_inputs import CallInputs, inputs_for
from rewards.core.run.columns import SKIPPED_FUNCTIONS
from rewards.core.run.parts import disk_cache
from rewards.core.run.parts.call_cache import Answer, CallCache
from rewards.core.run.reduction import Block

QUIET_SECONDS = 0.5  # quicker work reports no progress
SLOW_SECONDS = 0.1  # a function's answers go to disk once it has taken this long in all, and is slower than the disk:
_SLOW_PER_PORTION, _SLOW_PER_ROW = 200e-6, 2e-6
_REPORT_SECONDS = 0.1
_SAVE_SECONDS = 2.0


class Called(NamedTuple):
    """A call's value on each row of a run, in run order, and notes on what was assumed."""

    values: Floats
    notes: tuple[Note, ...]


def call_key(item: Node, knobs: Mapping[str, float]) -> str:
    """Equal keys mean equal values on one run, also after the code is loaded again."""
    return disk_cache.digest(with_knobs(item, knobs))


def skips(table: pa.Table, function: str) -> Flags:
    """The rows whose `SKIPPED_FUNCTIONS` name a function."""
    return np.array([function in str(names or "").split() for names in table[SKIPPED_FUNCTIONS].to_pylist()], bool)


class CallRunner:
    """Runs one call on the tables of whole episodes that make up a run of `rows` rows. Get one from `running`."""

    def __init__(self, item: Node, knobs: Mapping[str, float], rows: int, kept: CallCache) -> None:
        self.item = item
        self.knobs = knobs
        self.notes: dict[Note, None] = {}
        self._kept = kept
        self._rows = rows
        self._rows_done = 0
        self._spent = 0.0  # in the function
        self._allowed = SLOW_SECONDS  # what it may spend and still count as quick
        self._reported = False
        self._next_report = time.monotonic() + QUIET_SECONDS
        self._next_save = time.monotonic() + _SAVE_SECONDS

    def values(self, table: pa.Table, block: Block) -> Floats:
        """The call's value on each row. What was worked out is kept even after an interrupt or a failure."""
        inputs = inputs_for(self.item, self.knobs, table, block)
        result = np.full(len(block), np.nan)
        portions = inputs.portions()
        if SKIPPED_FUNCTIONS in table.column_names:
            is_given = ~skips(table, self.item.data.name)
            portions = (rows[is_given[rows]] for rows in portions if is_given[rows].any())
        unsaved: list[tuple[Ints, tuple[Note, ...]]] = []
        try:
            for rows in portions:
                answer = self._kept.get(inputs.key(rows)) if self._kept.has_answers else None
                if answer is None:
                    answer = self._timed(inputs, rows)
                    unsaved.append((rows, answer[1]))
                result[rows] = answer[0]
                self.notes.update(dict.fromkeys(answer[1]))
                self._report(len(rows))
                if time.monotonic() >= self._next_save:
                    self._save(inputs, unsaved, result)
        finally:
            self._save(inputs, unsaved, result)
        return result

    def _timed(self, inputs: CallInputs, rows: Ints) -> Answer:
        before = inputs.seconds
        answer = inputs.answer(rows)
        self._spent += inputs.seconds - before
        self._allowed += _SLOW_PER_PORTION + _SLOW_PER_ROW * len(rows)
        return answer

    def _save(self, inputs: CallInputs, unsaved: list[tuple[Ints, tuple[Note, ...]]], result: Floats) -> None:
        if unsaved and (self._spent > self._allowed or self._kept.has_answers):
            self._kept.put((inputs.key(rows), (result[rows], notes)) for rows, notes in unsaved)
            unsaved.clear()
        self._next_save = time.monotonic() + _SAVE_SECONDS

    def _report(self, rows: int) -> None:
        self._rows_done += rows
        if time.monotonic() >= self._next_report or (self._reported and self._rows_done == self._rows):
            progress.report(f"Running {self.item.data.name}()", self._rows_done, self._rows)
            self._reported = True
            self._next_report = time.monotonic() + _REPORT_SECONDS


@contextmanager
def running(item: Node, knobs: Mapping[str, float], rows: int) -> Iterator[CallRunner]:
    """Yield the runner of a `call` node on a run of so many rows."""
    function = item.data.function
    fixed = {name: np.asarray(value).tolist() for name, value in fixed_arguments(item, knobs).items()}
    with user_code(), own_changes_ignored(function), closing(CallCache(function, fixed)) as kept:
        yield CallRunner(item, knobs, rows, kept)
