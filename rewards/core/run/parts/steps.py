"""`Steps` for files of any size: memory follows the number of episodes and the largest row group."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core import progress
from rewards.core.cache import Cache
from rewards.core.errors import RewardError, counted
from rewards.core.formula.arrays import Floats, Ints, Moments
from rewards.core.formula.nodes import Node, signal, walk
from rewards.core.run.columns import UNEXPLAINED_COLUMN, as_numbers, is_numeric
from rewards.core.run.parts import disk_cache, tasks
from rewards.core.run.parts.index import Index, Unloaded
from rewards.core.run.parts.pieces import Piece, Shape
from rewards.core.run.parts.workers import Workers
from rewards.core.run.reduction import Query
from rewards.core.run.steps import Steps

MAX_EPISODE_STEPS = 2_000_000  # in one replay
QUIET_SECONDS = 1.0  # quicker work reports no progress
_Carries = dict[Node, Floats | list[Moments]]  # a `prev`'s argument for each stretch; moments before each piece


def distinct_rows(pieces: Sequence[Piece], shape: Shape, workers: Workers, columns: Sequence[str]) -> pa.Table:
    """Each combination of some columns' values, at least once."""
    calls = ((tasks.distinct, piece, shape, None, columns) for piece in pieces)
    return _shelf(pieces, shape).kept(
        disk_cache.digest("distinct", list(columns)),
        lambda: pa.concat_tables(_reported("Reading ids", workers.results(calls), len(pieces))),
    )


def _shelf(pieces: Sequence[Piece], shape: Shape) -> disk_cache.DiskCache:
    return disk_cache.DiskCache([replace(it, shown="") for it in pieces], replace(shape, schema=list(shape.schema)))


def _reported(stage: str, results: Iterator[Any], count: int) -> Iterator[Any]:
    start = time.monotonic()
    for done, result in enumerate(results, 1):
        if time.monotonic() - start >= QUIET_SECONDS:
            progress.report(stage, done, count)
        yield result


class PartSteps(Steps):
    def __init__(self, pieces: Sequence[Piece], shape: Shape, workers: Workers) -> None:
        super().__init__()
        self.pieces, self.shape, self.workers, self.schema = pieces, shape, workers, shape.schema
        self._shelf = _shelf(pieces, shape)
        self._recent = Cache(entries=32, budget=256 * 2**20)
        self._unexplained = super().unexplained
        self.index = Index(self._shelf.kept("index", self._stretches), pieces, shape.keys)
        self.layout = Unloaded(self.index.starts)

    @property
    def unexplained(self) -> Node | None:
        return self._unexplained

    @cached_property
    def unexplained_id(self) -> str | None:
        return disk_cache.digest(self._shelf.name, self._unexplained) if self._unexplained else None

    def with_unexplained(self, gap: Node | None) -> "PartSteps":
        other = object.__new__(PartSteps)
        vars(other).update(vars(self), _unexplained=gap)
        vars(other).pop("unexplained_id", None)
        return other

    def ends(self, columns: Sequence[str]) -> pa.Table:
        if set(columns) <= set(self.keys):
            return self.index.ids.select(columns)

        def read() -> pa.Table:
            table = pa.concat_tables(self._each("Reading labels", tasks.ends, columns))
            return table.take(np.argsort(self.index.stretches.episode_of[self.index.stretches.last]))

        return self._shelf.kept(disk_cache.digest("ends", list(columns)), read)

    def episode(self, position: int, columns: Sequence[str]) -> pa.Table:
        table = self._recent.cached(
            ("episode", position), lambda: self._episode(position, self.names, {}, {}), lambda it: it.nbytes
        )
        return table.select(columns)

    def slice(self, row: int, count: int, columns: Sequence[str]) -> pa.Table:
        def read() -> pa.Table:
            starts = self.index.row_starts
            among = np.flatnonzero((starts[:-1] < row + count) & (starts[1:] > row)).tolist()
            ranges = {it: slice(max(0, row - starts[it]), row + count - starts[it]) for it in among}
            return pa.concat_tables(self._rows("Reading", ranges, columns, {}, {}))

        return self._recent.cached(("slice", row, count, *columns), read, lambda it: it.nbytes)

    def check_numbers(self, column: str) -> None:
        if not is_numeric(self.schema.field(column).type):
            self.reduce([Query("peak", signal(column))], {})  # its error names the file and the row

    def sample(self, most: int) -> pa.Table:
        draw = super().sample
        return self._shelf.kept(disk_cache.digest("sample", most, self.unexplained_id), lambda: draw(most))

    def tables(self) -> Iterator[pa.Table]:
        return self._rows("Writing", dict.fromkeys(range(len(self.pieces)), slice(None)), *self._everything, {})

    @property
    def _everything(self) -> tuple[list[str], dict[str, Node]]:
        return [name for name in self.names if name != UNEXPLAINED_COLUMN], {
            UNEXPLAINED_COLUMN: self._unexplained
        } if self._unexplained else {}

    def _stretches(self) -> pa.Table:
        calls = ((tasks.stretches, piece, self.shape, None) for piece in self.pieces)
        return pa.concat_tables(_reported("Finding episodes", self.workers.results(calls), len(self.pieces)))

    def _reduce(self, queries: Sequence[Query], knobs: Mapping[str, float]) -> list[Floats]:
        names = {query: disk_cache.digest(*query, query.settings(knobs)) for query in queries}
        stored = {query: self._shelf.get(name) for query, name in names.items()}
        found = {query: table[0].to_numpy() for query, table in stored.items() if table is not None}
        if wanted := [query for query in queries if query not in found]:
            found |= zip(wanted, self._pass(wanted, knobs), strict=True)
            for query in wanted:
                self._shelf.put(names[query], pa.table({"answer": found[query]}))
            disk_cache.prune()
        return [found[query] for query in queries]

    def _pass(self, queries: Sequence[Query], knobs: Mapping[str, float]) -> list[Floats]:
        index, carries = self.index, self._carries([it.root for it in queries], knobs)
        stage = "Checking" if all(it.kind == "peak" for it in queries) else f"Summing {counted(len(queries), 'value')}"
        totals = [np.array([0, -np.inf, 0]) if it.kind == "peak" else np.zeros(self.layout.count) for it in queries]
        for piece, answers in enumerate(self._each(stage, tasks.reduce, queries, knobs, carries=carries)):
            episodes, closes = index.episodes_in(piece), index.edges(piece).closes
            for query, total, answer in zip(queries, totals, answers, strict=True):
                if query.kind == "peak":
                    total[0] += answer[0]
                    if answer[1] > total[1]:
                        total[1:] = answer[1], index.row_starts[piece] + answer[2]
                elif query.kind == "end":
                    total[episodes[closes]] = answer[closes]
                else:
                    with np.errstate(all="ignore"):
                        total[episodes] += answer
        return totals

    def _carries(self, roots: Sequence[Node], knobs: Mapping[str, float]) -> _Carries:
        """What `prev` and `zscore` need from other pieces. It takes a pass for each level that they are nested."""
        levels: dict[Node, int] = {}
        for item in walk(roots):
            levels[item] = (item.op in ("prev", "zscore")) + max((levels[arg] for arg in item.args), default=0)
        spans = self.index.stretches.count < len(self.index.offsets)
        needed = [item for item in levels if item.op == "zscore" or (item.op == "prev" and spans)]

        def compute() -> _Carries:
            carries: _Carries = {}
            for level in sorted({levels[item] for item in needed}):
                items = [item for item in needed if levels[item] == level]
                found = list(self._each("Joining parts", tasks.passed_on, items, knobs, carries=dict(carries)))
                for item, each in zip(items, zip(*found, strict=True), strict=True):
                    moments = item.op == "zscore"
                    carries[item] = [*accumulate(each, Moments.then, initial=Moments())] if moments else np.hstack(each)
            return carries

        key = "carries", *(Query("count", item).key(knobs) for item in needed)
        return self._recent.cached(key, compute, lambda it: 8 * len(it) * len(self.index.offsets)) if needed else {}

    def _extract(self, positions: Ints, longest: int) -> pa.Table:
        return pa.concat_tables(self._rows("Sampling", self._holding(positions, longest), *self._everything, {}))

    def _values_in_run(self, roots: Sequence[Node], knobs: Mapping[str, float], position: int) -> list[Floats]:
        table = self._episode(position, ["step"], {str(at): root for at, root in enumerate(roots)}, knobs)
        return [as_numbers(values, "") for values in table.columns[1:]]

    def _episode(
        self, position: int, columns: Sequence[str], computed: Mapping[str, Node], knobs: Mapping[str, float]
    ) -> pa.Table:
        length = int(self.layout.lengths[position])
        if length > MAX_EPISODE_STEPS:
            raise RewardError(
                f"episode {self.index.ids[0][position]} has {counted(length, 'step')}, and one of up to "
                f"{MAX_EPISODE_STEPS:,} can be shown step by step."
            )
        chosen = self._holding(np.array([position]), length)
        return pa.concat_tables(self._rows("Reading", chosen, columns, computed, knobs)).sort_by("step")

    def _holding(self, positions: Ints, longest: int) -> dict[int, Any]:
        """The pieces with the first `longest` steps of some episodes, and what to take of each."""
        index = self.index
        wanted = np.isin(index.stretches.episode_of, positions) & (index.offsets < longest)
        among = np.unique(index.piece_of(np.flatnonzero(wanted))).tolist()
        return {piece: (wanted[index.span(piece)], longest) for piece in among}

    def _rows(
        self,
        stage: str,
        chosen: Mapping[int, Any],
        columns: Sequence[str],
        computed: Mapping[str, Node],
        knobs: Mapping[str, float],
    ) -> Iterator[pa.Table]:
        carries = self._carries(list(computed.values()), knobs)
        calls = (self._call(tasks.rows, at, carries, it, columns, computed, dict(knobs)) for at, it in chosen.items())
        return _reported(stage, self.workers.results(calls), len(chosen))

    def _each(self, stage: str, task: Callable[..., Any], *args: Any, carries: _Carries | None = None) -> Iterator[Any]:
        plain = [dict(it) if isinstance(it, Mapping) else it for it in args]  # a read-only view can't be sent
        calls = (self._call(task, at, carries or {}, *plain) for at in range(len(self.pieces)))
        return _reported(stage, self.workers.results(calls), len(self.pieces))

    def _call(self, task: Callable[..., Any], at: int, carries: _Carries, *args: Any) -> tuple[Any, ...]:
        carried = {item: it[at] if isinstance(it, list) else self.index.resumed(at, it) for item, it in carries.items()}
        return task, self.pieces[at], self.shape, replace(self.index.edges(at), carried=carried), *args
