"""The work on one piece. Each is a pure function, so a worker that is lost costs only time."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core.errors import located
from rewards.core.formula.arrays import Flags, Floats, compact_values, evaluate_numbers, on_each_row
from rewards.core.formula.nodes import Node
from rewards.core.formula.stateful import EpisodeState
from rewards.core.run.columns import first_non_number
from rewards.core.run.parts.pieces import OpenPiece, Piece, Shape
from rewards.core.run.reduction import Edges, Query
from rewards.core.run.values import array_shape


def perform(task: Callable[..., Any], piece: Piece, shape: Shape, edges: Edges | None, *args: Any) -> Any:
    """Open a piece and do one of this module's tasks on it. An error names the piece's file."""
    with located(piece.shown), closing(OpenPiece(piece, shape, edges)) as opened:
        return task(opened, *args)


def stretches(piece: OpenPiece) -> pa.Table:
    """A row for each episode that the piece has steps of.

    It holds the episode's keys and the number of `rows`, and whether the piece's rows are `in_order`. Where steps are
    numbered, it has the first and last as `from` and `to`.
    Where done flags are logged, it says whether one `ended` the episode, and whether it then `resumed`.
    """
    layout = piece.layout
    table = piece.table(piece.shape.keys, layout.first_rows).append_column("rows", pa.array(layout.lengths))
    table = table.append_column("in_order", pa.repeat(layout.shuffled is None, len(table)))
    if piece.step is not None:
        table = table.append_column("from", pa.array(piece.step[layout.first_rows]))
        table = table.append_column("to", pa.array(piece.step[layout.last_rows]))
    if piece.shape.endings and "agent" not in piece.shape.keys:  # an agent may be flagged dead and be revived
        done = piece.ended
        ended = layout.sums(done) > 0
        table = table.append_column("ended", pa.array(ended))
        table = table.append_column("resumed", pa.array(ended & ~done[layout.last_rows]))
    return table


def distinct(piece: OpenPiece, columns: Sequence[str]) -> pa.Table:
    """Each combination of the columns' values in the piece, once."""
    return piece.table(columns, slice(None)).group_by(columns, use_threads=False).aggregate([])


def reduce(piece: OpenPiece, queries: Sequence[Query], knobs: Mapping[str, float]) -> list[Floats]:
    """The piece's share of each answer."""
    return piece.block.reduce(queries, knobs)


def passed_on(piece: OpenPiece, stateful: Sequence[Node], knobs: Mapping[str, float]) -> list[Any]:
    """What later pieces need of this one, for each node with a state.

    That is what each episode's last row here hands on, or for a statistic of the run, its summary of the piece.
    """
    block = piece.block
    values = compact_values([arg for item in stateful for arg in item.args], knobs, block, block.carried)
    results: list[Any] = []
    for item in stateful:
        state = item.definition.state
        assert state is not None
        args = [on_each_row(arg, len(block)) for arg in islice(values, len(item.args))]
        if isinstance(state, EpisodeState):
            with np.errstate(all="ignore"):
                results.append([handed[..., block.layout.last_rows] for handed in state.handed_on(block, *args)])
        else:
            results.append(state.summary(*args))
    return results


def shape_of_arrays(piece: OpenPiece, column: str) -> tuple[int, ...] | None:
    """The shape of each array in a column of lists."""
    return array_shape(piece.table([column], slice(None))[0], column, piece.piece.first_row)


def check_cells(piece: OpenPiece, column: str) -> None:
    """Raise if a cell of a column of text spells no number."""
    if first_non_number(piece.table([column], slice(None))[0]) is not None:
        piece.numbers(column)


def ends(piece: OpenPiece, columns: Sequence[str]) -> pa.Table:
    """The last row of each episode that ends here."""
    assert piece.edges is not None
    return piece.table(columns, piece.layout.last_rows[piece.edges.closes])


def rows(
    piece: OpenPiece,
    chosen: slice | tuple[Flags, int],
    columns: Sequence[str],
    computed: Mapping[str, Node],
    knobs: Mapping[str, float],
) -> pa.Table:
    """Some rows' `columns`, and a column for each `computed` expression.

    `chosen` is a range of rows, or a flag for each of the piece's episodes and how many of their first steps to keep.
    """
    kept: slice | np.ndarray
    if isinstance(chosen, slice):
        kept = chosen
    else:
        episodes, longest = chosen
        kept = np.flatnonzero(piece.layout.spread(episodes))
        assert piece.edges is not None
        if (piece.edges.offsets + piece.layout.lengths).max() > longest:
            kept = kept[piece.block.position[kept] < longest]
    table = piece.table(columns, kept)
    if computed:
        values = evaluate_numbers(list(computed.values()), knobs, piece.block, piece.block.carried)
        for name, found in zip(computed, values, strict=True):
            table = table.append_column(name, pa.array(found[kept]))
    return table
