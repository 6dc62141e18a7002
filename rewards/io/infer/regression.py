"""Find the few columns, and the weights, that add up to a logged reward."""

import re
from dataclasses import dataclass

import numpy as np

from rewards.core.formula.arrays import Flags, Floats
from rewards.core.scoring.reconcile import SINGLE_PRECISION, rounding_unit

_SAMPLE_ROWS = 4000
_TOTAL_NAME = re.compile(r"total|sum", re.IGNORECASE)


@dataclass(frozen=True)
class LinearFit:
    weights: dict[str, float]
    offset: float = 0.0  # a constant on every step, which no column holds


class Regression:
    """`columns` come in order of preference: of several that would do, the earlier is used."""

    def __init__(self, columns: dict[str, Floats], reward: Floats) -> None:
        rows = _sample(list(columns.values()), reward)
        self.names = list(columns)
        data = np.column_stack([*(values[rows] for values in columns.values()), np.ones(len(rows)), reward[rows]])
        # A missing value pays 0. Repeated rows say nothing new, and would pass for evidence.
        data = np.unique(np.clip(np.nan_to_num(data, posinf=0, neginf=0), -1e100, 1e100), axis=0)
        self.x, self.y = data[:, :-1], data[:, -1]
        self.constant = len(columns)  # the index of the column of ones
        self.unit = rounding_unit(self.y)
        self.ties: list[tuple[str, list[str]]] = []  # a column left out, and the ones that it repeats
        self.basis = self._independent()

    def exact(self, weights: dict[str, float]) -> bool:
        return bool(self._close(self._vector(weights)).all())

    def offset(self, weights: dict[str, float]) -> float | None:
        """The constant that `weights` miss on every row, unless a column that is constant could be paying it."""
        steady = (np.ptp(self.x, axis=0) == 0) & self.x.any(axis=0) if len(self.y) > 2 else None
        if steady is None or any(steady[at] and name in weights for at, name in enumerate(self.names)):
            return None
        vector = self._vector(weights)
        vector[self.constant] = gap = float(np.median(self.y - self.x @ vector))
        if not self._close(vector).all() or np.isclose(self.x[0, :-1][steady[:-1]], gap).any():
            return None
        return gap

    def mostly_exact(self, weights: dict[str, float]) -> bool:
        return self._mostly(self._close(self._vector(weights)))

    def _mostly(self, rows: Flags) -> bool:
        paid = rows[self.y != 0]  # rows that pay nothing fit too easily
        return bool(len(paid) and paid.mean() >= 0.6)

    def missed(self, weights: dict[str, float]) -> float:
        """How much of the reward's size `weights` leave unexplained."""
        return float(np.abs(self.y - self.x @ self._vector(weights)).sum() / (np.abs(self.y).sum() or 1))

    def solve(self, among: list[str] | None = None) -> LinearFit | None:
        """Weights that are exact on all rows or, where a rare payment was not logged, on most of them."""
        usable = [it for it in self.basis if among is None or it == self.constant or self.names[it] in among]
        everything = np.ones(len(self.y), dtype=bool)
        for columns in ([it for it in usable if it != self.constant], usable):
            if len(self.y) > len(columns) and self._close(self._least_squares(columns, everything)).all():
                return self._simplest(columns, everything)
        if len(self.y) < 2 * len(usable) + 4:
            return None
        # Reweighted least squares tends to least absolute error, which ignores a minority of rows.
        trust = np.ones(len(self.y))
        for _ in range(30):
            error = np.abs(self.y - self.x @ self._least_squares(usable, everything, trust))
            trust = 1 / np.sqrt(np.maximum(error, 1e-9 * (np.abs(self.y).max() or 1)))
        rows = error <= np.quantile(error, 0.6)
        rows = self._close(self._least_squares(usable, rows))
        return self._simplest(usable, rows) if self._mostly(rows) else None

    def approximate(self, among: list[str]) -> LinearFit | None:
        """The least-squares weights to three digits, if there are rows enough to trust them."""
        columns = [it for it in self.basis if it != self.constant and self.names[it] in among]
        if not columns or len(self.y) < 5 * len(columns):
            return None
        vector = self._least_squares(columns, np.ones(len(self.y), dtype=bool))
        return LinearFit({self.names[it]: float(f"{vector[it]:.3g}") for it in columns})

    def _vector(self, weights: dict[str, float]) -> Floats:
        return np.array([*(weights.get(name, 0.0) for name in self.names), 0.0])

    def _close(self, vector: Floats) -> Flags:
        size = np.abs(self.x) @ np.abs(vector) + np.abs(self.y)
        rounding = self.unit * (1 + np.abs(vector[:-1]).sum()) * 0.6
        return np.asarray(np.abs(self.y - self.x @ vector) <= SINGLE_PRECISION * (size + size.mean()) + rounding)

    def _least_squares(self, columns: list[int], rows: Flags, trust: Floats | None = None) -> Floats:
        vector = np.zeros(self.x.shape[1])
        if columns:
            x, y = self.x[rows][:, columns], self.y[rows]
            if trust is not None:
                x, y = x * trust[:, None], y * trust
            scale = np.linalg.norm(x, axis=0)
            scale[scale == 0] = 1
            vector[columns] = np.linalg.lstsq(x / scale, y, rcond=None)[0] / scale
        return vector

    def _simplest(self, columns: list[int], rows: Flags) -> LinearFit:
        """Drop the columns that the fit can do without, and give each weight as few digits as it needs."""
        vector = self._least_squares(columns, rows)
        reach = np.abs(self.x[rows] * vector).max(axis=0)
        slight = [it for it in columns if reach[it] <= 1e-4 * np.abs(self.y).max() + 10 * self.unit]
        for group in [slight, *([it] for it in reversed(slight))]:
            fewer = [it for it in columns if it not in group]
            if fewer != columns and self._close(trial := self._least_squares(fewer, rows))[rows].all():
                columns, vector = fewer, trial
        noise = float(np.abs(self.y - self.x @ vector)[rows].max())
        floor = 1e-13 * float(np.abs(self.y).max())
        for digits in range(1, 16):
            short = np.array([float(f"{weight:.{digits}g}") for weight in vector])
            if np.abs(self.y - self.x @ short)[rows].max() <= 3 * noise + floor and self._close(short)[rows].all():
                vector = short
                break
        weights = {self.names[it]: float(vector[it]) for it in columns if it != self.constant}
        return LinearFit(weights, float(vector[self.constant]))

    def _independent(self) -> list[int]:
        """Columns none of which is a combination of the others. Of a subtotal and its parts, the parts stay."""
        norms = np.linalg.norm(self.x, axis=0)
        unit = self.x / np.where(norms > 0, norms, 1)
        span = np.empty((len(unit), 0))
        basis: list[int] = []
        for column in np.flatnonzero(norms).tolist():
            rest = unit[:, column] - span @ (span.T @ unit[:, column])
            rest -= span @ (span.T @ rest)
            if np.linalg.norm(rest) > 1e-6 + self.unit * len(unit) ** 0.5 / norms[column] * (
                self.unit < norms[column] / 1e3
            ):
                span = np.column_stack([span, rest / np.linalg.norm(rest)])
                basis.append(column)
            elif column != self.constant and len(unit) > len(basis):
                shares = np.linalg.lstsq(unit[:, basis], unit[:, column], rcond=None)[0]
                relation = {it: share / norms[it] for it, share in zip(basis, shares, strict=True) if abs(share) > 1e-4}
                relation[column] = -1 / norms[column]
                dropped = column if len(relation) < 3 else self._subtotal(relation)
                basis = sorted({*basis, column} - {dropped})
                self.ties.append((self.names[dropped], [self.names[it] for it in relation if it != dropped]))
        return basis

    def _subtotal(self, relation: dict[int, float]) -> int:
        """Which column of a linear relation is the sum of the others."""

        def likeness(column: int) -> tuple[bool, bool, float]:
            parts = [-weight / relation[column] for other, weight in relation.items() if other != column]
            size = abs(relation[column]) * float(np.abs(self.x[:, column]).mean())
            return bool(_TOTAL_NAME.search(self.names[column])), bool(np.allclose(parts, 1)), size

        return max(relation, key=likeness)


def _sample(columns: list[Floats], reward: Floats) -> np.ndarray:
    """Rows spread over the log, and for each column some on which it is unusual, so that rare events count."""
    known = np.isfinite(reward)
    for values in columns:
        complete = known & np.isfinite(values)
        if complete.sum() >= 0.9 * known.sum():  # an occasional gap is a fault; a usual one is an absent event
            known = complete
    rows = np.flatnonzero(known)
    if len(rows) <= _SAMPLE_ROWS:
        return rows
    rng = np.random.default_rng(0)
    picked = [rng.choice(rows, _SAMPLE_ROWS, replace=False)]
    for values in columns:
        filled = np.nan_to_num(values[rows])
        unusual = rows[filled != np.median(filled[:: len(rows) // 1000])]
        picked.append(unusual[:: max(1, len(unusual) // 20)])
    return np.unique(np.concatenate(picked))
