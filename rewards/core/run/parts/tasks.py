"""The work on one piece. Each is a pure function, so a worker that is lost costs only time."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from rewards.core.errors import located
from rewards.core.formula.arrays import Flags, Floats, Moments, evaluate
from rewards.core.formula.nodes import Node
from rewards.core.run.parts.pieces import OpenPiece, Piece, Shape
from rewards.core.run.reduction import Edges, Query


def perform(task: Callable[..., Any], piece: Piece, shape: Shape, edges: Edges | None, *args: Any) -> Any:
    with located(piece.shown):
        return task(OpenPiece(piece, shape, edges), *args)


def stretches(piece: OpenPiece) -> pa.Table:
    """A row for each episode that the piece has steps of: its keys, their number, and the first and last."""
    layout, step = piece.layout, piece.step
    table = piece.table(piece.shape.keys, layout.first_rows).append_column("rows", pa.array(layout.lengths))
    for name, rows in (("from", layout.first_rows), ("to", layout.last_rows)) if step is not None else ():
        table = table.append_column(name, pa.array(np.asarray(step)[rows]))
    if piece.shape.endings and "agent" not in piece.shape.keys:  # an agent may be flagged dead and be revived
        ended = layout.sums(flags := piece.ended)
        table = table.append_column("ended", pa.array(ended > 0))
        resumed = (ended > 0) & ~flags[layout.last_rows]
        table = table.append_column("resumed", pa.array(resumed))
    return table


def distinct(piece: OpenPiece, columns: Sequence[str]) -> pa.Table:
    return piece.table(columns, slice(None)).group_by(columns, use_threads=False).aggregate([])


def reduce(piece: OpenPiece, queries: Sequence[Query], knobs: Mapping[str, float]) -> list[Floats]:
    return piece.block.reduce(queries, knobs)


def passed_on(piece: OpenPiece, items: Sequence[Node], knobs: Mapping[str, float]) -> list[Floats | Moments]:
    """For each `prev`, its argument on each episode's last row here. For each `zscore`, its moments."""
    block, results = piece.block, list[Floats | Moments]()
    values = evaluate([arg for item in items for arg in item.args], knobs, block, block.carried)
    for item in items:
        x = next(values)
        results.append(
            block.layout.ends(x) if item.op == "prev" else Moments.of(x[(next(values) != 0) & np.isfinite(x)])
        )
    return results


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
    """A range of rows, or for some of the piece's episodes the steps before a given one."""
    kept: slice | np.ndarray
    if isinstance(chosen, slice):
        kept = chosen
    else:
        kept = np.flatnonzero(piece.layout.spread(chosen[0]) & (piece.block.position < chosen[1]))
    table = piece.table(columns, kept)
    if computed:
        values = evaluate(list(computed.values()), knobs, piece.block, piece.block.carried)
        for name, found in zip(computed, values, strict=True):
            table = table.append_column(name, pa.array(found[kept]))
    return table
