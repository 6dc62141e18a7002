"""Which steps of which episodes each piece holds. A stretch is one episode's steps in one piece.

Episodes may span parts and interleave, and a part may lack a column. But an episode's steps in one part must all come
before or after its steps in another. Run order, which `zscore` follows, is that of the files' names, with numbers as
numbers.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from rewards.core.errors import RewardError
from rewards.core.formula.arrays import Floats, Ints
from rewards.core.run.layout import Layout, RepeatedStep
from rewards.core.run.parts.pieces import Piece
from rewards.core.run.reduction import Edges


class Index:
    """Where the episodes of a run on disk are. Building it checks that the pieces fit together.

    `table` has a row for each stretch, piece by piece, as `tasks.stretches` gives them. Pieces and stretches are
    known by their number in that order.
    """

    def __init__(self, table: pa.Table, pieces: Sequence[Piece], keys: Sequence[str]) -> None:
        rows: Ints = table["rows"].to_numpy().astype(np.intp)
        # Each piece's first row in the run, and its first stretch. Both end with the total.
        self.row_starts: Ints = np.cumsum([0, *(piece.rows for piece in pieces)])
        self._stretch_starts: Ints = np.append(0, np.cumsum(rows))
        self.bounds: Ints = np.searchsorted(self._stretch_starts, self.row_starts)
        self.stretches = self._grouped(table, pieces, keys)  # a layout whose rows are the stretches
        if "ended" in table.column_names:
            self._check_endings(table, pieces)
        self._is_in_order = table["in_order"].to_numpy()[self.bounds[:-1]]  # for each piece
        self.are_episodes_unbroken = self.stretches.shuffled is None and self._is_in_order.all()
        self.ids = table.select(keys).take(self.stretches.first_rows)
        order = self.stretches.order
        rows_before = np.append(0, np.cumsum(rows[order]))
        self.starts: Ints = rows_before[self.stretches.starts]  # those of the run's own layout
        self.offsets = np.empty_like(rows)  # how many steps of its episode come before each stretch
        self.offsets[order] = rows_before[:-1] - np.repeat(self.starts[:-1], self.stretches.lengths)

    def span(self, piece: int) -> slice:
        """A piece's stretches."""
        return slice(self.bounds[piece], self.bounds[piece + 1])

    def episodes_in(self, piece: int) -> Ints:
        """The episode of each of a piece's stretches."""
        return self.stretches.episode_of[self.span(piece)]

    def piece_of(self, stretches: Ints) -> Ints:
        """The piece that holds each stretch."""
        return np.searchsorted(self.bounds, stretches, side="right") - 1

    def edges(self, piece: int) -> Edges:
        """For each of a piece's stretches, how far into its episode it starts, whether it ends it, and its rows."""
        span = self.span(piece)
        starts = self._stretch_starts[span.start : span.stop + 1] - self.row_starts[piece]
        return Edges(self.offsets[span], self.stretches.last[span], starts if self._is_in_order[piece] else None)

    def resumed(self, piece: int, ends: Floats) -> tuple[Ints, Floats]:
        """The piece's episodes that began in another, and for each the value in `ends` of its stretch before."""
        span = self.span(piece)
        resuming = np.flatnonzero(self.offsets[span])
        return resuming, ends[..., self.stretches.previous[span][resuming]]

    def _check_endings(self, table: pa.Table, pieces: Sequence[Piece]) -> None:
        """Raise if an episode has steps after its done flag, in the same piece or a later one."""
        ended = table["ended"].to_numpy()
        follows_an_end = ~self.stretches.first & ended[self.stretches.previous] & ~ended
        resumed = np.flatnonzero(table["resumed"].to_numpy() | follows_an_end)
        if len(resumed):
            stretch = resumed[0]
            place = _where(pieces[int(self.piece_of(stretch))])
            raise RewardError(
                f"episode {table[0][stretch]} goes on in {place}, after a done flag has "
                "ended it. Every episode needs its own id.",
                code="ambiguous",
            )

    def _grouped(self, table: pa.Table, pieces: Sequence[Piece], keys: Sequence[str]) -> Layout:
        """The stretches by episode, in step order. Raises if two of an episode overlap."""
        ids = [table[key] for key in keys]
        if "from" not in table.column_names:
            return Layout.of(ids, None)
        first, last = table["from"].to_numpy(), table["to"].to_numpy()
        # Ranks, so that two stretches that start on the same step are reported as any other overlap.
        layout = Layout.of(ids, np.argsort(np.argsort(first, kind="stable")).astype(np.float64))
        overlapping = np.flatnonzero(~layout.first & (first <= last[layout.previous]))
        if not len(overlapping):
            return layout
        later = overlapping[0]
        earlier = layout.previous[later]
        earlier_piece, later_piece = pieces[int(self.piece_of(earlier))], pieces[int(self.piece_of(later))]
        fault = (
            f"episode {ids[0][later]} has steps {first[earlier]:g} to {last[earlier]:g} in {_where(earlier_piece)}, "
            f"and from {first[later]:g} in {_where(later_piece)}."
        )
        hint = "" if earlier_piece.shown == later_piece.shown else " If the files are separate logs: --read parts=no."
        has_every_step = last[earlier] - first[earlier] + 1 == table["rows"][earlier].as_py()
        if has_every_step or first[later] in (first[earlier], last[earlier]):
            raise RepeatedStep(f"{fault} Each row needs its own episode, step and agent.{hint}")
        raise RewardError(f"{fault} Sort the rows by step.{hint}", code="unsupported")


def _where(piece: Piece) -> str:
    return f"{piece.shown} (from data row {piece.first_row + 1:,})" if piece.first_row else piece.shown


class Unloaded(Layout):
    """The layout of steps that are on disk. It has a count and lengths, and whatever needs a row's place raises."""

    @property
    def order(self) -> Ints:
        raise RewardError("a run that is read in parts has no rows in memory.", code="too-large")

    def _rows_at(self, places: Ints) -> Ints:
        return self.order

    def _by_row(self, ordered: np.ndarray) -> np.ndarray:
        return self.order
