"""Score texts a few prompts at a time, so that a budget holds and a function that raises costs only one probe."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from rewards.analysis.contents import calls_in
from rewards.core.errors import RewardError
from rewards.core.formula.arrays import Floats
from rewards.core.formula.nodes import Node
from rewards.core.formula.ops import Reach
from rewards.core.run.calls import Called
from rewards.core.run.probes import KIND
from rewards.core.run.run import Run
from rewards.core.scoring.call_checks import paid_calls
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec
from rewards.hunting.progress import ShouldStop

FIRST_PROMPTS = 4  # are scored while any time is left, since fewer give no verdict
MOST_AT_ONCE = 128  # prompts
_PORTION_SECONDS = 1.0
_GIVE_UP = 8  # a kind that has raised so often, and was never scored, is not tried again


@dataclass(frozen=True)
class Scored:
    """Rows that the reward could score, and what each call of a user's function gave them."""

    table: pa.Table
    calls: dict[Node, Called]

    @classmethod
    def joined(cls, parts: Sequence[Scored]) -> Scored:
        calls = {
            item: Called(
                np.concatenate([part.calls[item].values for part in parts]),
                tuple(dict.fromkeys(note for part in parts for note in part.calls[item].notes)),
            )
            for item in parts[0].calls
        }
        return cls(pa.concat_tables(part.table for part in parts).combine_chunks(), calls)

    def sorted_by(self, column: str) -> Scored:
        """The same rows in the order of a column. Equal ones keep theirs."""
        order = np.argsort(self.table[column].to_numpy(), kind="stable")
        return Scored(
            self.table.take(order), {item: Called(it.values[order], it.notes) for item, it in self.calls.items()}
        )

    def lend_to(self, run: Run, spec: Spec) -> Run:
        """`run`, which has these rows, spared from running the functions again. A judge may be slow, or cost money."""
        for item, called in self.calls.items():
            run.store.keep_called(item, spec.knobs, called)
        return run

    def pay(self, spec: Spec) -> Floats:
        """Each row's return."""
        return np.asarray(score(self.lend_to(Run(self.table), spec), spec).returns, dtype=np.float64)

    @property
    def chat_readers(self) -> set[str]:
        """The functions that were given chat messages."""
        return {item.data.name for item, it in self.calls.items() if any(n.code == "chat-messages" for n in it.notes)}


class Trials:
    """Scores tables under a spec, and counts the probes that a function raised on, by kind."""

    def __init__(self, spec: Spec, name: str) -> None:
        self.spec, self.name = spec, name
        self.texts = 0  # scored so far
        self.raised: Counter[str] = Counter()
        self.errors: dict[str, RewardError] = {}  # the first of each kind
        self._chat_readers: set[str] = set()
        self._passed: set[str] = set()

    def real(self, table: pa.Table) -> Scored:
        """A fault here is the reward's own, and is raised."""
        scored = self._scored(table)
        self._chat_readers |= scored.chat_readers
        self.texts += len(table)
        return scored

    def with_probes(self, table: pa.Table) -> Scored:
        """Real rows and their probes, less the probes that a function raises on."""
        kinds = np.array([kind or "" for kind in table[KIND].to_pylist()])
        kept = ~np.isin(kinds, [kind for kind in self.raised if self.gave_up(kind)])
        self.texts += int((kept & (kinds != "")).sum())
        scored = self._attempt(table.filter(kept))
        if isinstance(scored, RewardError):
            for kind in dict.fromkeys(kinds[kept & (kinds != "")].tolist()):
                kept[list(self._raising(table, kind, np.flatnonzero(kinds == kind).tolist()))] = False
            scored = self._attempt(table.filter(kept))
        if isinstance(scored, RewardError):  # on no probe alone, but on the larger group
            for kind in kinds[kept & (kinds != "")].tolist():
                self._count(kind, scored)
            kept = kinds == ""
            scored = self._scored(table.filter(kept))
        self._passed.update(kinds[kept].tolist())
        return scored

    def pay_of(self, table: pa.Table) -> Floats | None:
        """What some rows are paid. None if a function raises on them."""
        scored = self._attempt(table)
        if isinstance(scored, RewardError):
            return None
        return scored.pay(self.spec)

    def gave_up(self, kind: str) -> bool:
        """Whether a kind is no longer tried."""
        return self.raised[kind] >= _GIVE_UP and kind not in self._passed

    def _raising(self, table: pa.Table, kind: str, rows: list[int]) -> Iterator[int]:
        if self.gave_up(kind):
            yield from rows
        elif not isinstance(error := self._attempt(table.take(rows)), RewardError):
            self._passed.add(kind)
        elif len(rows) == 1:
            self._count(kind, error)
            yield rows[0]
        else:
            yield from self._raising(table, kind, rows[: len(rows) // 2])
            yield from self._raising(table, kind, rows[len(rows) // 2 :])

    def _count(self, kind: str, error: RewardError) -> None:
        self.raised[kind] += 1
        self.errors.setdefault(kind, error)

    def _attempt(self, table: pa.Table) -> Scored | RewardError:
        try:
            scored = self._scored(table)
        except RewardError as error:
            if error.code not in ("bad-code", "too-large"):
                raise
            return error
        # A function for TRL that raises on a text is tried with chat messages, and may make nonsense of those.
        if changed := sorted(scored.chat_readers - self._chat_readers):
            return RewardError(f"{changed[0]}() failed on the text.", code="bad-code")
        return scored

    def _scored(self, table: pa.Table) -> Scored:
        run = Run(table, name=self.name)
        calls = paid_calls(self.spec)
        if score(run, self.spec).outcome is not None:
            calls += calls_in(filter(None, [self.spec.program.outcome]))
        own_rows_only = [item for item in calls if item.varies and item.reach is not Reach.RUN]
        return Scored(table, {item: run.store.called(item, self.spec.knobs) for item in own_rows_only})


class TimeBudget:
    """So many seconds from now, or until the user stops it."""

    def __init__(self, seconds: float, should_stop: ShouldStop) -> None:
        self._end = time.monotonic() + seconds
        self._should_stop = should_stop

    def portions(self, count: int, share: float = 1.0) -> Iterator[range]:
        """Ranges of `count` prompts that take the caller about a second each, for a share of the time that is left.

        That is counted from the end of the first, which may have had a model to load.
        """
        start, size, end = 0, 1, math.inf
        while start < count and size > 0:
            began = time.monotonic()
            yield range(start, min(start + size, count))
            now = time.monotonic()
            if not start:
                end = now + share * (self._end - now)
            each, start = max(now - began, 1e-6) / size, start + size
            limit = self._end if start < FIRST_PROMPTS else end
            size = int(min(4 * size, MOST_AT_ONCE, max(1, _PORTION_SECONDS / each), (limit - now) / each))
            size = max(size, int(start < FIRST_PROMPTS and now < self._end))
            if self._should_stop():
                return
