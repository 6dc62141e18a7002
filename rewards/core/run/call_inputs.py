"""What a call of a user's function reads of some whole episodes, and the portions in which it is given that."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rewards.core.code import Call
from rewards.core.code.completions import CompletionCaller, Record
from rewards.core.code.episodes import EpisodeCaller, Kind, StepValues
from rewards.core.code.fixed import fixed_arguments
from rewards.core.formula.arrays import Floats, Ints, evaluate
from rewards.core.formula.nodes import Node, columns_named, signal
from rewards.core.notes import Note
from rewards.core.run.columns import SKIPPED_FUNCTIONS
from rewards.core.run.reduction import Block
from rewards.core.run.values import Catalog

UNGROUPED_BATCH = 64  # completions for one call of a function for TRL, where the run has no batches or groups
_VERL_ROWS = 8  # read together, though each is a call of its own
FLAG_OPS = frozenset({"first", "last", "present", "finite", "and", "or", "not", "eq", "ne", "lt", "le", "gt", "ge"})


class CallInputs(ABC):
    """One call on one table. A portion is the rows that the function gets at once, in the order that it gets them."""

    def __init__(self, table: pa.Table, block: Block) -> None:
        self.table = table
        self.block = block
        ids = table.select([key for key in ("episode", "agent") if key in table.column_names])
        firsts = ids.take(block.layout.first_rows).to_pydict()
        named = ([f"{key} {value}" for value in values] for key, values in firsts.items())
        self.places = list(map(", ".join, zip(*named, strict=True)))  # of each episode, for a message

    @property
    @abstractmethod
    def seconds(self) -> float:
        """The time spent in the function so far."""

    @abstractmethod
    def portions(self) -> Iterator[Ints]:
        """Each portion's rows."""

    @abstractmethod
    def key(self, rows: Ints) -> bytes:
        """A digest of all that the function gets of a portion."""

    @abstractmethod
    def answer(self, rows: Ints) -> tuple[Floats, tuple[Note, ...]]:
        """The function's value on each of a portion's rows, and notes on what was assumed."""


def inputs_for(item: Node, knobs: Mapping[str, float], table: pa.Table, block: Block) -> CallInputs:
    """The inputs of a `call` node. `block` holds the rows of `table`."""
    kind = _EpisodeInputs if item.data.function.convention == "arrays" else _CompletionInputs
    return kind(item, knobs, table, block)


def columns_needed(item: Node, catalog: Catalog) -> list[str]:
    """The columns that `inputs_for` reads, apart from the keys."""
    if item.data.function.convention != "arrays":
        return [name for name in catalog.schema.names if not name.startswith("__")]  # those are our own
    names = [column.name for column in columns_named(_varying(item, catalog).values())]
    names.append(SKIPPED_FUNCTIONS)
    return list(dict.fromkeys(column for held in map(catalog.held, names) if held for column in held.columns))


def batch_columns(item: Node, names: Sequence[str]) -> list[str]:
    """The columns whose values the rows of one portion share, beyond being one episode's."""
    if item.data.function.convention != "trl":
        return []
    return [name for name in (("batch", "split") if "batch" in names else ("group",)) if name in names]


def _varying(item: Node, catalog: Catalog) -> dict[str, Node]:
    """The arguments that differ from step to step. One whose default is None is among them if the run has it."""
    call: Call = item.data
    given = dict(zip(call.keywords, item.args, strict=True))
    varying = {name: arg for name, arg in given.items() if arg.varies}
    return varying | {name: signal(name) for name in call.optional if catalog.held(name)}


class _EpisodeInputs(CallInputs):
    def __init__(self, item: Node, knobs: Mapping[str, float], table: pa.Table, block: Block) -> None:
        super().__init__(table, block)
        self.caller = EpisodeCaller(item.data.function, fixed_arguments(item, knobs))
        varying = _varying(item, block.columns.catalog)
        self.signals = {name: self._values(root, knobs) for name, root in varying.items()}

    def _values(self, root: Node, knobs: Mapping[str, float]) -> StepValues:
        stored = self.block.stored(root.data.name) if root.op == "signal" else None  # not widened, so not copied
        values = stored if isinstance(stored, np.ndarray) else next(evaluate([root], knobs, self.block))
        return StepValues(values, kind_of(root, self.block.columns.catalog))

    @property
    def seconds(self) -> float:
        return self.caller.invoke.seconds

    def portions(self) -> Iterator[Ints]:
        return map(self.block.layout.rows, range(self.block.layout.count))

    def key(self, rows: Ints) -> bytes:
        hashed = hashlib.sha256(str(len(rows)).encode())
        for name, signal_values in self.signals.items():
            values = signal_values.values[rows]
            hashed.update(repr((name, signal_values.kind, values.dtype, values.shape)).encode())
            hashed.update(repr(values.tolist()).encode() if signal_values.is_text else values.tobytes())
        return hashed.digest()

    def answer(self, rows: Ints) -> tuple[Floats, tuple[Note, ...]]:
        layout = self.block.layout
        if layout.shuffled is None:
            episode, chosen = int(np.searchsorted(layout.starts, rows[0])), slice(rows[0], rows[-1] + 1)
            result = self.caller(self.signals, chosen, len(rows), self.places[episode])
        else:
            result = self.caller(self.signals, rows, len(rows), self.places[layout.episode_of[rows[0]]])
        if result.ndim or len(rows) == 1:
            return result.reshape(len(rows)), ()
        text = (
            f"{self.caller.function.name}() gave one number for a whole episode, which is paid on its last step. "
            "If it is meant for each step, mind that the first axis of its arguments is the step."
        )
        return np.append(np.zeros(len(rows) - 1), result), (Note("paid-once", text),)


class _CompletionInputs(CallInputs):
    def __init__(self, item: Node, knobs: Mapping[str, float], table: pa.Table, block: Block) -> None:
        super().__init__(table, block)
        self.item = item
        self.caller = CompletionCaller(item.data.function, fixed_arguments(item, knobs))
        self.columns = table.select(columns_needed(item, block.columns.catalog)).combine_chunks()
        varying = _varying(item, block.columns.catalog)
        self.given = {name: self._cells(root, knobs) for name, root in varying.items()}

    def _cells(self, root: Node, knobs: Mapping[str, float]) -> Callable[[Ints], list[Any]]:
        """A function that gives an argument on some rows. A plain column keeps its type."""
        held = self.block.columns.catalog.held(root.data.name) if root.op == "signal" else None
        if held and not held.is_family and held.element is None:
            column = self.table.select(held.columns).combine_chunks()[0]
            return lambda rows: list(_taken(column, rows).to_pylist())
        values = next(evaluate([root], knobs, self.block))
        return lambda rows: list(values[rows].tolist())

    @property
    def seconds(self) -> float:
        return self.caller.invoke.seconds

    def portions(self) -> Iterator[Ints]:
        """For TRL a batch, with each group's completions side by side; or else a group."""
        order = self.block.layout.order
        shared = batch_columns(self.item, self.table.column_names)
        if not shared:
            size = UNGROUPED_BATCH if self.item.data.function.convention == "trl" else _VERL_ROWS
            return (order[start : start + size] for start in range(0, len(order), size))
        batches = codes_of(self.table.select(shared))[order]
        groups = codes_of(self.table.select(["group"]))[order] if "group" in self.table.column_names else batches
        places = np.lexsort((groups, batches))
        starts = [0, *(np.flatnonzero(np.diff(batches[places])) + 1).tolist(), len(order)]
        return (order[places[start:stop]] for start, stop in pairwise(starts))

    def key(self, rows: Ints) -> bytes:
        return hashlib.sha256(repr([sorted(record.items()) for record in self._keywords(rows)]).encode()).digest()

    def answer(self, rows: Ints) -> tuple[Floats, tuple[Note, ...]]:
        places = [self.places[episode] for episode in self.block.layout.episode_of[rows]]
        values = self.caller(self._keywords(rows), places)
        return values, tuple(self.caller.notes)

    def _keywords(self, rows: Ints) -> list[Record]:
        given = {name: cells(rows) for name, cells in self.given.items()}
        return [
            self.caller.keywords(row, {name: values[place] for name, values in given.items()})
            for place, row in enumerate(_taken(self.columns, rows).to_pylist())
        ]


def _taken(data: pa.Table | pa.ChunkedArray, rows: Ints) -> Any:
    """Neighbouring rows are sliced, which is many times quicker."""
    return data.slice(rows[0], len(rows)) if (np.diff(rows) == 1).all() else data.take(rows)


def codes_of(table: pa.Table) -> Ints:
    """For each row, a number that it shares with the rows of equal values, in order of first appearance."""
    frame: pd.DataFrame = table.to_pandas()
    return np.asarray(frame.groupby(table.column_names, sort=False, dropna=False).ngroup(), dtype=np.intp)


def kind_of(root: Node, catalog: Catalog) -> Kind:
    """Whether an argument holds flags, whole numbers or floats, by its type in the run."""
    held = catalog.held(root.data.name) if root.op == "signal" else None
    if held is None:
        return "bool" if root.op in FLAG_OPS else "float"
    kinds = [_element_type(catalog.schema.field(column).type) for column in held.columns]
    if all(map(pa.types.is_boolean, kinds)):
        return "bool"
    return "int" if all(map(pa.types.is_integer, kinds)) else "float"


def _element_type(kind: pa.DataType) -> pa.DataType:
    return _element_type(kind.value_type) if hasattr(kind, "value_type") else kind
