"""A call of a user's function on a run that is on disk. It runs in this process, on episodes put together again."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from rewards.core.formula.arrays import Floats, Ints
from rewards.core.formula.nodes import Node, signal, substitute, walk
from rewards.core.run.layout import Layout
from rewards.core.run.parts.index import Index


def stand_in(name: str) -> Node:
    """A signal that no file has, for values that are worked out beforehand."""
    return signal(f"__given__{name}")


def replaced(roots: Sequence[Node], stand_ins: dict[Node, Node]) -> tuple[list[Node], dict[Node, Node]]:
    """`roots` with stand-ins for some nodes, and those of `stand_ins` that are not inside another."""
    if not stand_ins:
        return list(roots), {}
    new_roots = [substitute(root, stand_ins) for root in roots]
    left = set(walk(new_roots))
    return new_roots, {item: leaf for item, leaf in stand_ins.items() if leaf in left}


def scratch_column(rows: int) -> Floats:
    """A number for each row of a run, in a file that goes when the array does."""
    with tempfile.TemporaryFile() as file:
        return np.memmap(file, np.float64, "w+", shape=rows)


def episode_of_rows(table: pa.Table, keys: Sequence[str], index: Index, piece: int) -> Ints:
    """For each row of a piece's `table`, its episode's position in the run."""
    return index.episodes_in(piece)[Layout.of([table[key] for key in keys], None).episode_of]


def whole_batches(
    tables: Iterable[pa.Table], index: Index, keys: Sequence[str], batch_of: Ints
) -> Iterator[tuple[pa.Table, Ints]]:
    """The pieces' `tables` cut afresh, so that each holds whole batches, with its rows' numbers in the run.

    `batch_of` gives each episode's batch. Only the batches that are still open are held in memory.
    """
    awaited = np.bincount(batch_of, np.diff(index.starts)).astype(np.intp)  # rows, by batch
    held: list[tuple[pa.Table, Ints, Ints]] = []  # with each row's number and batch
    for number, table in enumerate(tables):
        batches = batch_of[episode_of_rows(table, keys, index, number)]
        awaited -= np.bincount(batches, minlength=len(awaited))
        held.append((table, np.arange(len(table)) + index.row_starts[number], batches))
        ready, waiting = [], []
        for part, rows, batches in held:
            whole = awaited[batches] == 0
            if not whole.any():
                waiting.append((part, rows, batches))
                continue
            ready.append((part.filter(whole), rows[whole]))
            if not whole.all():
                waiting.append((part.filter(~whole), rows[~whole], batches[~whole]))
        held = waiting
        if ready:
            yield pa.concat_tables(part for part, _ in ready), np.concatenate([rows for _, rows in ready])
