"""Which steps of which episodes each piece holds. A stretch is one episode's steps in one piece."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.run.layout import Layout, RepeatedStep
from rewards.core.run.parts.pieces import Piece
from rewards.core.run.reduction import Edges


class Index:
    """`table` has a row for each stretch, piece by piece, as `tasks.stretches` gives them."""

    def __init__(self, table: pa.Table, pieces: Sequence[Piece], keys: Sequence[str]) -> None:
        rows: Ints = table["rows"].to_numpy().astype(np.intp)
        self.row_starts: Ints = np.cumsum([0, *(piece.rows for piece in pieces)])
        self.bounds: Ints = np.searchsorted(np.append(0, np.cumsum(rows)), self.row_starts)
        self.stretches = self._grouped(table, pieces, keys)
        if "ended" in table.column_names:
            ended, resumed = (table[name].to_numpy() for name in ("ended", "resumed"))
            resumed = resumed | (~self.stretches.first & ended[self.stretches.previous] & ~ended)
            for at in np.flatnonzero(resumed)[:1]:
                place = _where(pieces[int(self.piece_of(at))])
                raise RewardError(
                    f"episode {table[0][at]} goes on in {place}, after a done flag has "
                    "ended it. Every episode needs its own id."
                )
        self.ids = table.select(keys).take(self.stretches.first_rows)
        order = self.stretches.order
        reached = np.append(0, np.cumsum(rows[order]))
        self.starts: Ints = reached[self.stretches.starts]
        self.offsets = np.empty_like(rows)
        self.offsets[order] = reached[:-1] - np.repeat(self.starts[:-1], self.stretches.lengths)

    def span(self, piece: int) -> slice:
        return slice(self.bounds[piece], self.bounds[piece + 1])

    def episodes_in(self, piece: int) -> Ints:
        return self.stretches.episode_of[self.span(piece)]

    def piece_of(self, stretches: Ints) -> Ints:
        return np.searchsorted(self.bounds, stretches, side="right") - 1

    def edges(self, piece: int) -> Edges:
        return Edges(self.offsets[self.span(piece)], self.stretches.last[self.span(piece)])

    def resumed(self, piece: int, ends: Floats) -> tuple[Ints, Floats]:
        """The piece's episodes that began in another, and for each the value in `ends` of its stretch before."""
        span = self.span(piece)
        resuming = np.flatnonzero(self.offsets[span])
        return resuming, ends[self.stretches.previous[span][resuming]]

    def _grouped(self, table: pa.Table, pieces: Sequence[Piece], keys: Sequence[str]) -> Layout:
        ids = [table[key] for key in keys]
        if "from" not in table.column_names:
            return Layout.of(ids, None)
        first, last = table["from"].to_numpy(), table["to"].to_numpy()
        # Ranks, so that two stretches that start on the same step are reported as any other overlap.
        layout = Layout.of(ids, np.argsort(np.argsort(first, kind="stable")).astype(np.float64))
        for later in np.flatnonzero(~layout.first & (first <= last[layout.previous]))[:1]:
            a, b = (pieces[it] for it in self.piece_of(np.array([layout.previous[later], later])))
            repeated = first[later] in (first[layout.previous[later]], last[layout.previous[later]])
            raise (RepeatedStep if repeated else RewardError)(
                f"episode {ids[0][later]} has steps {first[layout.previous[later]]:g} to "
                f"{last[layout.previous[later]]:g} in {_where(a)}, and from {first[later]:g} in {_where(b)}. "
                + ("Each row needs its own episode, step and agent." if repeated else "Sort the rows by step.")
                + " If the files are separate logs: --read parts=no." * (a.shown != b.shown)
            )
        return layout


def _where(piece: Piece) -> str:
    return piece.shown + (f" (from data row {piece.first_row + 1:,})" if piece.first_row else "")


class Unloaded(Layout):
    """The layout of steps that are on disk."""

    @property
    def order(self) -> Ints:
        raise RewardError("a run that is read in parts has no rows in memory.")

    def _rows_at(self, places: Ints) -> Ints:
        return self.order

    def _by_row(self, ordered: np.ndarray) -> np.ndarray:
        return self.order
