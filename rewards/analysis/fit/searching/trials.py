"""Score some episodes under many settings of a few knobs, and leave the run's own caches alone.

The graph is cut at the largest expressions that name none of those knobs, and these are worked out once. While one
knob is tried, the same is done again for that knob alone.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from rewards.core.cache import Cache
from rewards.core.formula.arrays import Floats, Ints, compact_values, on_each_row
from rewards.core.formula.nodes import Node, node, signal, walk
from rewards.core.run.reduction import Block
from rewards.core.run.run import Run
from rewards.core.run.steps import TableSteps
from rewards.core.scoring.scoring import Scores

Knobs = Mapping[str, float]
Line = Callable[[float], Floats | None]
_CALL_OVERHEAD = 8000  # an operation on no steps takes about as long as its work on this many


class KnobTrials:
    """The episodes at `positions`, which rise, under other values of the knobs `names`.

    `work` counts what has been done, in operations on one step, of which about 10⁹ take a second. A search stops by
    that count and not by the clock, so that its answer is the same on every machine.
    """

    def __init__(self, scores: Scores, names: Collection[str], positions: Ints) -> None:
        self.scores = scores
        self.positions = positions
        self.start = dict(scores.spec.knobs)
        self.work = 0.0
        self._columns, self._roots = _moving_roots(scores, names)
        self._step_knobs = sorted(set(names).intersection(scores.plan.feature_knobs))
        self._matrix = scores.matrix[positions]
        self._known = Cache(entries=4096, budget=128 * 2**20)
        self._cuts_by_knob: dict[str, _Cut] = {}
        if self._roots:
            self._rows, self._kept = _rows_of(scores.run, positions)
            self._discounts = self._rows.layout.discounts(self.start["discount"])
            self._all = _Cut(self._roots, set(names), "fixed")
            self._fixed = self._evaluated(self._all.below, self.start, {})
            self._start_sums = self._sums(self._all.roots, self.start, self._fixed, self._all.size)

    def matrix(self, knobs: Knobs) -> Floats | None:
        """`Scores.matrix` for these episodes. None if the knobs leave a term without a value on more steps."""
        if not self._roots:
            return self._matrix
        return self._as_matrix(self._sums_at(knobs))

    def coefficients(self, knobs: Knobs) -> Floats:
        """`Scores.coefficients`. They are not finite at a pole, such as x / k at k = 0."""
        plan = self.scores.plan
        self.work += 2000 * len(plan.products) + 50_000 * sum(len(it.factors) for _, it in plan.products)
        return np.append(plan.coefficients(knobs), self.scores.coefficients[len(plan.column_parts) :])

    def is_pole(self, knobs: Knobs) -> bool:
        """Whether some coefficient has no value."""
        return not np.isfinite(self.coefficients(knobs)).all()

    def lines(self, knobs: Knobs, names: Sequence[str]) -> list[Line]:
        """For each of `names`: a quick `matrix`, from that knob's value, while the others stay at `knobs`."""

        @cache
        def below_each() -> dict[Node, Any]:
            below = {key: item for name in names for key, item in self._cut_for(name).below.items()}
            return self._evaluated(below, knobs, self._fixed)

        def sums(name: str, moved: Knobs) -> Floats:
            cut = self._cut_for(name)
            result = self._sums_at(knobs).copy()
            result[[name in root.knobs for root in self._roots]] = self._sums(cut.roots, moved, below_each(), cut.size)
            return result

        def matrix(name: str, value: float) -> Floats | None:
            moved = {**knobs, name: value}
            if name not in self._step_knobs:
                return self.matrix(moved)
            return self._as_matrix(self._known.cached(self._key(moved), partial(sums, name, moved), _bytes))

        return [partial(matrix, name) for name in names]

    def compared_with(self, name: str, ops: Collection[str]) -> Floats:
        """The distinct values, in order, that stand beside the knob `name` in one of the operations `ops`."""
        if not self._roots:
            return np.zeros(0)
        knob = node("knob", data=name)
        users = [item for item in walk(self._all.roots) if item.op in ops and knob in item.args]
        beside = [arg for item in users for arg in item.args if arg.knobs.isdisjoint([name]) and arg.varies]
        found = [np.ravel(it) for it in compact_values(beside, self.start, self._rows, self._fixed)]
        values: Floats = np.unique(np.concatenate([np.zeros(0), *found]))
        return values[np.isfinite(values)]

    def _key(self, knobs: Knobs) -> tuple[float, ...]:
        return tuple(knobs[name] for name in self._step_knobs)

    def _sums_at(self, knobs: Knobs) -> Floats:
        def compute() -> Floats:
            return self._sums(self._all.roots, knobs, self._fixed, self._all.size)

        return self._known.cached(self._key(knobs), compute, _bytes)

    def _sums(self, roots: Sequence[Node], knobs: Knobs, given: Mapping[Node, Any], size: int) -> Floats:
        """Roots × episodes: the discounted sums."""
        rows = self._rows
        self.work += (size + 3 * len(roots)) * (len(rows) + _CALL_OVERHEAD)
        sums = []
        for values in compact_values(roots, knobs, rows, given):
            is_flag = values.dtype == bool and values.shape == (len(rows),)
            steps = values if is_flag else on_each_row(values, len(rows)).reshape(len(rows))
            sums.append(rows.layout.sums(steps, self._discounts)[self._kept])
        return np.array(sums)

    def _as_matrix(self, sums: Floats) -> Floats | None:
        features, missing = np.split(sums, [len(self._columns)])
        start_features, start_missing = np.split(self._start_sums, [len(self._columns)])
        if not np.isfinite(features).all() or (missing > start_missing).any():
            return None
        matrix = self._matrix.copy()
        matrix[:, self._columns] += (features - start_features).T  # a z-score on a sample is not quite the run's
        return matrix

    def _evaluated(self, below: Mapping[Node, Node], knobs: Knobs, given: Mapping[Node, Any]) -> dict[Node, Any]:
        """The value of each expression in `below`, under the signal that stands in for it."""
        self.work += len(walk(below.values())) * (len(self._rows) + _CALL_OVERHEAD)
        return dict(zip(below, compact_values(list(below.values()), knobs, self._rows, given), strict=True))

    def _cut_for(self, name: str) -> _Cut:
        if name not in self._cuts_by_knob:
            self._cuts_by_knob[name] = _Cut([root for root in self._all.roots if name in root.knobs], {name}, name)
        return self._cuts_by_knob[name]


class _Cut:
    """Some `roots`, in which a signal stands in for each largest expression of the steps that names none of `knobs`.

    `below` gives the expression for each such signal, and `size` counts the operands that are left above them.
    """

    def __init__(self, roots: Sequence[Node], knobs: set[str], label: str) -> None:
        self.below: dict[Node, Node] = {}
        rebuilt: dict[Node, Node] = {}

        def stand_in(item: Node) -> Node:
            if item.varies:
                rebuilt[item] = signal(f"\0{label} {len(self.below)}")  # no column has such a name
                self.below[rebuilt[item]] = item
            return rebuilt.get(item, item)

        self.size = 0
        for item in walk(roots):
            if not knobs.isdisjoint(item.knobs):
                rebuilt[item] = node(item.op, *(rebuilt.get(arg) or stand_in(arg) for arg in item.args), data=item.data)
                self.size += len(item.args)
        self.roots = [rebuilt[root] for root in roots]


def operands_above(scores: Scores, names: Collection[str]) -> int:
    """The work of one trial of the knobs `names`, for each step. It is 0 if they are only in coefficients."""
    return _Cut(_moving_roots(scores, names)[1], set(names), "").size


def _bytes(sums: Floats) -> int:
    return sums.nbytes


def _moving_roots(scores: Scores, names: Collection[str]) -> tuple[list[int], list[Node]]:
    """The columns whose features name one of the knobs. Then those features, and where such terms have no value."""
    parts = scores.plan.parts
    features = [feature for part in parts for feature in part.features]
    columns = [column for column, feature in enumerate(features) if not feature.knobs.isdisjoint(names)]
    missing = [part.missing for part in parts if not part.missing.knobs.isdisjoint(names)]
    return columns, [*(features[column] for column in columns), *missing]


def _rows_of(run: Run, positions: Ints) -> tuple[Block, Ints]:
    """Rows in memory that hold the episodes at `positions`, and where those are among the rows' episodes."""
    steps = int(run.layout.lengths[positions].sum())
    if run.in_memory and len(run.store) <= 1.25 * steps:
        return run.rows(), positions
    rows = TableSteps(run.store.sample(steps, positions)).rows

    def called(item: Node, knobs: Knobs) -> Floats:
        """What a user's function gave the whole run, so that it does not run again."""
        values = np.empty(steps)
        values[rows.layout.order] = np.concatenate([run.rows(it).called(item, knobs) for it in positions.tolist()])
        return values

    return replace(rows, calls=called), np.arange(len(positions))
