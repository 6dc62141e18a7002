"""`Steps` for files of any size: memory follows the number of episodes and the largest row group."""

import copy
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core import progress
from rewards.core.cache import Cache
from rewards.core.errors import RewardError, counted, quoted
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.nodes import Node, substitute, walk
from rewards.core.formula.stateful import EpisodeState, RunState
from rewards.core.run.call_inputs import batch_columns, codes_of, columns_needed
from rewards.core.run.calls import Called, call_key, running
from rewards.core.run.columns import UNEXPLAINED_COLUMN, as_numbers, is_numeric
from rewards.core.run.layout import Layout
from rewards.core.run.parts import disk_cache, tasks
from rewards.core.run.parts.calls import episode_of_rows, replaced, scratch_column, stand_in, whole_batches
from rewards.core.run.parts.index import Index, Unloaded
from rewards.core.run.parts.pieces import OpenPiece, Piece, Shape, cells_in, sample_size
from rewards.core.run.parts.workers import Workers
from rewards.core.run.reduction import Query, joined_peak
from rewards.core.run.steps import Steps, TableSteps

MAX_EPISODE_STEPS = 2_000_000  # in one replay
QUIET_SECONDS = 1.0  # quicker work reports no progress
_PREFETCH_PIECE_CELLS = 2**24  # on each thread
_PREFETCH_ANSWER_CELLS = 2**25

# For each node with a state: along episodes, what each stretch hands on; for the run, the summary before each piece.
# For a signal that stands in for a call, its value on every row.
_Carries = dict[Node, Any]
_table_bytes = attrgetter("nbytes")


def distinct_rows(pieces: Sequence[Piece], shape: Shape, workers: Workers, columns: Sequence[str]) -> pa.Table:
    """Each combination of some columns' values, at least once."""
    calls = ((tasks.distinct, piece, shape, None, columns) for piece in pieces)
    return _disk_cache(pieces, shape).kept(
        disk_cache.digest("distinct", list(columns)),
        lambda: pa.concat_tables(_reported("Reading ids", workers.results(calls), len(pieces))),
    )


def _disk_cache(pieces: Sequence[Piece], shape: Shape) -> disk_cache.DiskCache:
    """The cache for these files as they are, however the user spelt their paths."""
    unnamed = [replace(piece, shown="") for piece in pieces]
    return disk_cache.DiskCache(unnamed, replace(shape, schema=list(shape.schema)))


def _answer_name(query: Query, knobs: Mapping[str, float]) -> str:
    return disk_cache.digest(*query, query.settings(knobs))


def _reported(stage: str, results: Iterator[Any], count: int) -> Iterator[Any]:
    """`results` as they come, with reports of progress if they take a while."""
    start = time.monotonic()
    for done, result in enumerate(results, 1):
        if time.monotonic() - start >= QUIET_SECONDS:
            progress.report(stage, done, count)
        yield result


class PartSteps(Steps):
    """Steps that stay in their files. `workers` do a task on each piece, and the results are joined here.

    A piece's `number` is its place in `pieces`, which is run order.
    """

    def __init__(self, pieces: Sequence[Piece], shape: Shape, workers: Workers) -> None:
        super().__init__()
        self.pieces = pieces
        self.shape = shape
        self.workers = workers
        self.schema = shape.schema
        self._disk_cache = _disk_cache(pieces, shape)
        self._recent = Cache(entries=32, budget=256 * 2**20)
        self._set_unexplained(super().unexplained)
        self.index = Index(self._disk_cache.kept("index", self._stretches), pieces, shape.keys)
        self.layout = Unloaded(self.index.starts)

    @property
    def unexplained(self) -> Node | None:
        return self._unexplained

    @property
    def unexplained_id(self) -> str | None:
        return self._unexplained_id

    def with_unexplained(self, unexplained: Node | None) -> "PartSteps":
        """The copy shares the index and the caches. Its unexplained reward is computed whenever it is read."""
        other = copy.copy(self)
        other._set_unexplained(unexplained)
        return other

    def _set_unexplained(self, unexplained: Node | None) -> None:
        self._unexplained = unexplained
        self._unexplained_id = disk_cache.digest(self._disk_cache.name, unexplained) if unexplained else None

    def prefetch(self, queries: Sequence[Query], knobs: Mapping[str, float]) -> None:
        """Read the files once for queries that will be asked one after another, unless that takes much memory.

        A piece's columns are then all held at once, and so are the answers.
        """
        signals = sum(item.op == "signal" for item in walk(query.root for query in queries))
        piece_cells = max(cells_in([piece], signals) for piece in self.pieces)
        answer_cells = self.layout.count * sum(query.kind != "peak" for query in queries)
        if piece_cells <= _PREFETCH_PIECE_CELLS and answer_cells <= _PREFETCH_ANSWER_CELLS:
            self.reduce(queries, knobs)

    def ends(self, columns: Sequence[str]) -> pa.Table:
        """Each episode's last row. Its keys are known without reading the files."""
        if set(columns) <= set(self.keys):
            return self.index.ids.select(columns)

        def read() -> pa.Table:
            table = pa.concat_tables(self._on_each_piece("Reading labels", tasks.ends, columns))
            stretches = self.index.stretches
            return table.take(np.argsort(stretches.episode_of[stretches.last]))

        return self._disk_cache.kept(disk_cache.digest("ends", list(columns)), read)

    def episode(self, position: int, columns: Sequence[str]) -> pa.Table:
        """One episode's rows. All its columns are read and kept, since others are likely to be asked for next."""
        table = self._recent.cached(("episode", position), lambda: self._episode(position), _table_bytes)
        return table.select(columns)

    def slice(self, row: int, count: int, columns: Sequence[str]) -> pa.Table:
        """Up to `count` rows from `row`, read from just the pieces that hold them."""

        def read() -> pa.Table:
            starts = self.index.row_starts
            numbers = np.flatnonzero((starts[:-1] < row + count) & (starts[1:] > row)).tolist()
            ranges = {number: slice(max(0, row - starts[number]), row + count - starts[number]) for number in numbers}
            return pa.concat_tables(self._rows("Reading", ranges, columns, {}, {}))

        return self._recent.cached(("slice", row, count, *columns), read, _table_bytes)

    def check_numbers(self, column: str) -> None:
        if not is_numeric(self.schema.field(column).type):
            for task in (tasks.check_cells, OpenPiece.numbers):  # their errors name the file, and the first the row
                list(self._on_each_piece("Checking", task, column))

    def sample(self, most: int, among: Ints | None = None) -> pa.Table:
        most = sample_size(self.pieces, most)
        draw = super().sample
        if among is not None and len(among) < self.layout.count:  # a search's sample is not worth a file
            return draw(most, among)
        name = disk_cache.digest("sample", most, self.unexplained_id)
        return self._recent.cached(name, lambda: self._disk_cache.kept(name, lambda: draw(most)), _table_bytes)

    def knows(self, query: Query, knobs: Mapping[str, float]) -> bool:
        return super().knows(query, knobs) or self._disk_cache.path(_answer_name(query, knobs)).is_file()

    def tables(self) -> Iterator[pa.Table]:
        return self._whole_rows("Writing", dict.fromkeys(range(len(self.pieces)), slice(None)))

    def _array_shape(self, column: str) -> tuple[int, ...] | None:
        def read() -> pa.Table:
            found = list(filter(None, dict.fromkeys(self._on_each_piece("Checking", tasks.shape_of_arrays, column))))
            if len(found) > 1:
                cause = f"the column {quoted(column)} should have one shape, but has both {found[0]} and {found[1]}."
                raise RewardError(cause, code="bad-value")
            return pa.table({"size": pa.array(found[0] if found else (), pa.int64())})

        return tuple(self._disk_cache.kept(disk_cache.digest("shape", column), read)[0].to_pylist()) or None

    def _stretches(self) -> pa.Table:
        calls = ((tasks.stretches, piece, self.shape, None) for piece in self.pieces)
        return pa.concat_tables(_reported("Finding episodes", self.workers.results(calls), len(self.pieces)))

    def _reduce(self, queries: Sequence[Query], knobs: Mapping[str, float]) -> list[Floats]:
        names = {query: _answer_name(query, knobs) for query in queries}
        stored = {query: self._disk_cache.get(name) for query, name in names.items()}
        found = {query: table[0].to_numpy() for query, table in stored.items() if table is not None}
        if wanted := [query for query in queries if query not in found]:
            found |= zip(wanted, self._answers_from_files(wanted, knobs), strict=True)
            for query in wanted:
                self._disk_cache.put(names[query], pa.table({"answer": found[query]}))
            disk_cache.prune()
        return [found[query] for query in queries]

    def _answers_from_files(self, queries: Sequence[Query], knobs: Mapping[str, float]) -> list[Floats]:
        """One pass over the pieces, adding up their shares of each answer."""
        roots, carries = self._prepared([query.root for query in queries], knobs)
        queries = [query._replace(root=root) for query, root in zip(queries, roots, strict=True)]
        only_peaks = all(query.kind == "peak" for query in queries)
        stage = "Checking" if only_peaks else f"Summing {counted(len(queries), 'value')}"
        # A peak has a line for each piece, until they are joined.
        totals = [np.zeros((len(self.pieces), 3) if query.kind == "peak" else self.layout.count) for query in queries]
        for number, answers in enumerate(self._on_each_piece(stage, tasks.reduce, queries, knobs, carries=carries)):
            episodes = self.index.episodes_in(number)
            closes = self.index.edges(number).closes
            for query, total, answer in zip(queries, totals, answers, strict=True):
                if query.kind == "peak":
                    total[number] = answer
                elif query.kind == "end":
                    total[episodes[closes]] = answer[closes]
                else:
                    with np.errstate(all="ignore"):
                        total[episodes] += answer
        return [
            joined_peak(total, self.index.row_starts) if query.kind == "peak" else total
            for query, total in zip(queries, totals, strict=True)
        ]

    def _prepared(self, roots: Sequence[Node], knobs: Mapping[str, float]) -> tuple[list[Node], _Carries]:
        """The roots as a piece can work them out, and what it must be sent for that. No user's code is sent."""
        calls = {item: stand_in(call_key(item, knobs)) for item in walk(roots) if item.op == "call"}
        plain_roots, outermost = replaced(roots, calls)
        given = {leaf: self.called(item, knobs).values for item, leaf in outermost.items()}
        return plain_roots, given | self._carries(plain_roots, knobs, given)

    def _call_function(self, item: Node, knobs: Mapping[str, float]) -> Called:
        """What its arguments take from other calls, or from other episodes, comes with each piece as a column."""
        inner = [it for it in walk(item.args) if it.op == "call" or isinstance(it.definition.state, RunState)]
        _, outermost = replaced(item.args, {it: stand_in(str(number)) for number, it in enumerate(inner)})
        computed = {leaf.data.name: it for it, leaf in outermost.items()}
        item = substitute(item, outermost)
        columns = list(dict.fromkeys([*self.keys, "step", *columns_needed(item, self.catalog)]))
        shared = batch_columns(item, self.names)
        batch_of = codes_of(self.ends(shared)) if shared else np.arange(self.layout.count)
        every_row = dict.fromkeys(range(len(self.pieces)), slice(None))
        tables = self._rows(None, every_row, columns, computed, knobs)
        values = scratch_column(len(self))
        with running(item, knobs, len(self)) as runner:
            for table, rows in whole_batches(tables, self.index, self.keys, batch_of):
                episodes = TableSteps(table)
                episodes._array_shapes.update(self._array_shapes)
                values[rows] = runner.values(episodes.table, episodes.rows)
        return Called(values, tuple(runner.notes))

    def _row_numbers(self, position: int) -> Ints:
        numbers = np.unique(self.index.piece_of(self.index.stretches.rows(position))).tolist()
        tables = self._rows("Reading", dict.fromkeys(numbers, slice(None)), [*self.keys, "step"], {}, {})
        rows, steps = [], []
        for number, table in zip(numbers, tables, strict=True):
            places = np.flatnonzero(episode_of_rows(table, self.keys, self.index, number) == position)
            rows.append(places + self.index.row_starts[number])
            steps.append(as_numbers(table["step"], "step")[places])
        return np.asarray(np.concatenate(rows)[np.argsort(np.concatenate(steps))])

    def _carries(self, roots: Sequence[Node], knobs: Mapping[str, float], given: _Carries) -> _Carries:
        """What the nodes with a state need from other pieces. It takes a pass for each level that they are nested."""
        levels: dict[Node, int] = {}
        for item in walk(roots):
            below = max((levels[arg] for arg in item.args), default=0)
            levels[item] = below + 1 if item.definition.state else below
        needed = [item for item in levels if item.definition.state]
        episodes_span_pieces = self.index.stretches.count < len(self.index.offsets)
        if not episodes_span_pieces:
            needed = [item for item in needed if isinstance(item.definition.state, RunState)]
        if not needed:
            return {}

        def compute() -> _Carries:
            carries: _Carries = {}
            for level in sorted({levels[item] for item in needed}):
                items = [item for item in needed if levels[item] == level]
                results = self._on_each_piece("Joining parts", tasks.passed_on, items, knobs, carries=given | carries)
                for item, by_piece in zip(items, zip(*results, strict=True), strict=True):
                    carries[item] = self._joined(item, by_piece)
            return carries

        key = "carries", *(Query("count", item).key(knobs) for item in needed)
        return self._recent.cached(
            key, compute, lambda carries: sum(getattr(one, "nbytes", 0) for one in carries.values())
        )

    def _joined(self, item: Node, by_piece: Sequence[Any]) -> Any:
        """A node's entry in `_Carries`, from what `tasks.passed_on` gave for each piece."""
        state = item.definition.state
        if isinstance(state, RunState):
            return state.running(by_piece)
        assert isinstance(state, EpisodeState)
        with np.errstate(all="ignore"):
            return state.joined(
                self.index.stretches, *(np.concatenate(blocks, -1) for blocks in zip(*by_piece, strict=True))
            )

    def _extract(self, positions: Ints, longest: int) -> pa.Table:
        return pa.concat_tables(self._whole_rows("Sampling", self._holding(positions, longest))).combine_chunks()

    def values_in(self, roots: Sequence[Node], knobs: Mapping[str, float], positions: Ints) -> list[Floats]:
        computed = {str(index): root for index, root in enumerate(roots)}
        chosen = self._holding(positions, int(self.layout.lengths[positions].max()))
        table = pa.concat_tables(self._rows("Reading", chosen, [*self.keys, "step"], computed, knobs))
        order = Layout.of([table[key] for key in self.keys], as_numbers(table["step"], "step")).order
        return [as_numbers(table[name], name)[order] for name in computed]

    def _episode(self, position: int) -> pa.Table:
        length = int(self.layout.lengths[position])
        if length > MAX_EPISODE_STEPS:
            raise RewardError(
                f"episode {self.index.ids[0][position]} has {counted(length, 'step')}, and one of up to "
                f"{MAX_EPISODE_STEPS:,} can be shown step by step.",
                code="too-large",
            )
        chosen = self._holding(np.array([position]), length)
        return pa.concat_tables(self._rows("Reading", chosen, self.names, {}, {})).sort_by("step")

    def _holding(self, positions: Ints, longest: int) -> dict[int, Any]:
        """The pieces with the first `longest` steps of some episodes, and what to take of each."""
        index = self.index
        wanted = np.isin(index.stretches.episode_of, positions) & (index.offsets < longest)
        numbers = np.unique(index.piece_of(np.flatnonzero(wanted))).tolist()
        return {number: (wanted[index.span(number)], longest) for number in numbers}

    def _whole_rows(self, stage: str, chosen: Mapping[int, Any]) -> Iterator[pa.Table]:
        """`_rows` with every column, and this run's unexplained reward in place of a stored one."""
        columns = [name for name in self.names if name != UNEXPLAINED_COLUMN]
        computed = {UNEXPLAINED_COLUMN: self._unexplained} if self._unexplained else {}
        return self._rows(stage, chosen, columns, computed, {})

    def _rows(
        self,
        stage: str | None,
        chosen: Mapping[int, Any],
        columns: Sequence[str],
        computed: Mapping[str, Node],
        knobs: Mapping[str, float],
    ) -> Iterator[pa.Table]:
        """A table from each piece in `chosen`, which says what `tasks.rows` is to take of it."""
        roots, carries = self._prepared(list(computed.values()), knobs)
        computed = dict(zip(computed, roots, strict=True))
        calls = (
            self._call(tasks.rows, number, carries, rows, columns, computed, dict(knobs))
            for number, rows in chosen.items()
        )
        tables = self.workers.results(calls)
        return _reported(stage, tables, len(chosen)) if stage else tables

    def _on_each_piece(
        self, stage: str, task: Callable[..., Any], *args: Any, carries: _Carries | None = None
    ) -> Iterator[Any]:
        sendable = [dict(arg) if isinstance(arg, Mapping) else arg for arg in args]  # a read-only view can't be sent
        calls = (self._call(task, number, carries or {}, *sendable) for number in range(len(self.pieces)))
        return _reported(stage, self.workers.results(calls), len(self.pieces))

    def _call(self, task: Callable[..., Any], number: int, carries: _Carries, *args: Any) -> tuple[Any, ...]:
        """The arguments of `tasks.perform` for one piece, with its own share of `carries`."""
        carried = {item: self._share(item, carry, number) for item, carry in carries.items()}
        shape = replace(self.shape, arrays=dict(self._array_shapes)) if self._array_shapes else self.shape
        return task, self.pieces[number], shape, replace(self.index.edges(number), carried=carried), *args

    def _share(self, item: Node, carry: Any, number: int) -> Any:
        """What one piece needs of a node's entry in `_Carries`."""
        if item.op == "signal":
            return np.array(carry[self.index.row_starts[number] : self.index.row_starts[number + 1]])
        return carry[number] if isinstance(item.definition.state, RunState) else self.index.resumed(number, carry)
