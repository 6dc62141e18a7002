"""Find the few columns, and the weights, that add up to a logged reward."""

import re
from dataclasses import dataclass

import numpy as np

from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.scoring.reconcile import SINGLE_PRECISION, rounding_unit

_SAMPLE_ROWS = 4000
_MOST = 0.6  # the share of rows that a fit must be exact on, if it can't be on all
_TOTAL_NAME = re.compile(r"total|sum", re.IGNORECASE)


@dataclass(frozen=True)
class LinearFit:
    """reward = the sum of weight × column, plus `offset`."""

    weights: dict[str, float]  # by column
    offset: float = 0.0  # a constant on every step, which no column holds


class Regression:
    """Fits and checks weights for `columns` against `reward`, on a sample of their rows.

    `columns` come in order of preference: of several that would do, the earlier is used. "Exact" means to within
    single precision and the decimals that the log was written with.

    >>> speed, fuel = np.array([1.0, 2, 3, 4, 5]), np.array([0.0, 1, 0, 2, 1])
    >>> Regression({"speed": speed, "fuel": fuel}, 2 * speed - 0.5 * fuel + 1).solve()
    LinearFit(weights={'speed': 2.0, 'fuel': -0.5}, offset=1.0)

    Inside, `x` holds the columns and then one of ones, and `y` the reward. A column goes by its index in `x`, and a
    `vector` has a weight for each.
    """

    def __init__(self, columns: dict[str, Floats], reward: Floats) -> None:
        rows = _sample(list(columns.values()), reward)
        self.names = list(columns)
        data = np.column_stack([*(values[rows] for values in columns.values()), np.ones(len(rows)), reward[rows]])
        # A missing value pays 0. Repeated rows say nothing new, and would pass for evidence.
        data = np.unique(np.clip(np.nan_to_num(data, posinf=0, neginf=0), -1e100, 1e100), axis=0)
        self.x, self.y = data[:, :-1], data[:, -1]
        self.ties: list[tuple[str, list[str]]] = []  # a column left out, and the ones that it repeats
        self._ones = len(columns)  # the index of the column of ones
        self._all_rows = np.ones(len(self.y), dtype=bool)
        self._rounding = rounding_unit(self.y)
        self._basis = self._independent_columns()

    def exact(self, weights: dict[str, float]) -> bool:
        """Whether `weights` give the reward on every row."""
        return bool(self._exact_rows(self._vector(weights)).all())

    def mostly_exact(self, weights: dict[str, float]) -> bool:
        """Whether `weights` give the reward on most of the rows that pay something."""
        return self._are_most(self._exact_rows(self._vector(weights)))

    def offset(self, weights: dict[str, float]) -> float | None:
        """The constant that `weights` miss on every row, unless a column that is constant could be paying it."""
        if len(self.y) <= 2:
            return None
        is_constant = (np.ptp(self.x, axis=0) == 0) & self.x.any(axis=0)
        constants = {name: self.x[0, column] for column, name in enumerate(self.names) if is_constant[column]}
        if constants.keys() & weights.keys():
            return None
        vector = self._vector(weights)
        offset = float(np.median(self.y - self.x @ vector))
        vector[self._ones] = offset
        if not self._exact_rows(vector).all() or np.isclose(list(constants.values()), offset).any():
            return None
        return offset

    def missed(self, weights: dict[str, float]) -> float:
        """The share of the reward's size that `weights` leave unexplained."""
        return float(self._errors(self._vector(weights)).sum() / (np.abs(self.y).sum() or 1))

    def solve(self, among: list[str] | None = None) -> LinearFit | None:
        """Weights that are exact on all rows or, where a rare payment was not logged, on most of them.

        Only the columns in `among` are used, if it is given. None if there are no such weights.
        """
        usable = [
            column for column in self._basis if among is None or column == self._ones or self.names[column] in among
        ]
        without_offset = [column for column in usable if column != self._ones]
        for columns in (without_offset, usable):
            if len(self.y) > len(columns) and self._exact_rows(self._least_squares(columns, self._all_rows)).all():
                return self._simplest(columns, self._all_rows)
        if len(self.y) < 2 * len(usable) + 4:
            return None
        rows = self._exact_rows(self._least_squares(usable, self._best_fitting_rows(usable)))
        return self._simplest(usable, rows) if self._are_most(rows) else None

    def approximate(self, among: list[str]) -> LinearFit | None:
        """The least-squares weights of the columns in `among`, to three digits, if there are rows enough to trust."""
        columns = [column for column in self._basis if column != self._ones and self.names[column] in among]
        if not columns or len(self.y) < 5 * len(columns):
            return None
        vector = self._least_squares(columns, self._all_rows)
        return LinearFit({self.names[column]: float(f"{vector[column]:.3g}") for column in columns})

    def _vector(self, weights: dict[str, float]) -> Floats:
        return np.array([*(weights.get(name, 0.0) for name in self.names), 0.0])

    def _errors(self, vector: Floats) -> Floats:
        """How far each row is from its reward."""
        return np.asarray(np.abs(self.y - self.x @ vector))

    def _exact_rows(self, vector: Floats) -> Flags:
        size = np.abs(self.x) @ np.abs(vector) + np.abs(self.y)
        rounding = self._rounding * (1 + np.abs(vector[:-1]).sum()) * 0.6
        return np.asarray(self._errors(vector) <= SINGLE_PRECISION * (size + size.mean()) + rounding)

    def _are_most(self, rows: Flags) -> bool:
        paying = rows[self.y != 0]  # rows that pay nothing fit too easily
        return bool(len(paying) and paying.mean() >= _MOST)

    def _least_squares(self, columns: list[int], rows: Flags, row_weights: Floats | None = None) -> Floats:
        """The vector that fits `rows` best with only `columns`."""
        vector = np.zeros(self.x.shape[1])
        if columns:
            x, y = self.x[rows][:, columns], self.y[rows]
            if row_weights is not None:
                x, y = x * row_weights[:, None], y * row_weights
            scale = np.linalg.norm(x, axis=0)
            scale[scale == 0] = 1
            vector[columns] = np.linalg.lstsq(x / scale, y, rcond=None)[0] / scale
        return vector

    def _best_fitting_rows(self, columns: list[int]) -> Flags:
        """Reweighted least squares tends to least absolute error, which ignores a minority of rows."""
        row_weights = np.ones(len(self.y))
        least_error = 1e-9 * (np.abs(self.y).max() or 1)
        for _ in range(30):
            errors = self._errors(self._least_squares(columns, self._all_rows, row_weights))
            row_weights = 1 / np.sqrt(np.maximum(errors, least_error))
        return np.asarray(errors <= np.quantile(errors, _MOST))

    def _simplest(self, columns: list[int], rows: Flags) -> LinearFit:
        """The fit that is exact on `rows`, with as few columns and digits as it needs."""
        columns, vector = self._fewest_columns(columns, rows)
        vector = self._fewest_digits(vector, rows)
        weights = {self.names[column]: float(vector[column]) for column in columns if column != self._ones}
        return LinearFit(weights, float(vector[self._ones]))

    def _fewest_columns(self, columns: list[int], rows: Flags) -> tuple[list[int], Floats]:
        """The columns that the fit needs, and its vector. Those that pay little go together, or else one by one."""
        vector = self._least_squares(columns, rows)
        most_paid = np.abs(self.x[rows] * vector).max(axis=0)
        little = 1e-4 * np.abs(self.y).max() + 10 * self._rounding
        slight = [column for column in columns if most_paid[column] <= little]
        for dropped in [slight, *([column] for column in reversed(slight))]:
            fewer = [column for column in columns if column not in dropped]
            if fewer == columns:
                continue
            trial = self._least_squares(fewer, rows)
            if self._exact_rows(trial)[rows].all():
                columns, vector = fewer, trial
        return columns, vector

    def _fewest_digits(self, vector: Floats, rows: Flags) -> Floats:
        """`vector` rounded as far as it stays exact on `rows`, and about as close."""
        noise = float(self._errors(vector)[rows].max())
        allowed = 3 * noise + 1e-13 * float(np.abs(self.y).max())
        for digits in range(1, 16):
            rounded = np.array([float(f"{weight:.{digits}g}") for weight in vector])
            if self._errors(rounded)[rows].max() <= allowed and self._exact_rows(rounded)[rows].all():
                return rounded
        return vector

    def _independent_columns(self) -> list[int]:
        """Columns none of which is a combination of the others, by Gram-Schmidt. The rest go into `ties`.

        Of a subtotal and its parts, the parts stay.
        """
        norms = np.linalg.norm(self.x, axis=0)
        scaled = self.x / np.where(norms > 0, norms, 1)
        span = np.empty((len(scaled), 0))  # orthonormal
        basis: list[int] = []
        for column in np.flatnonzero(norms).tolist():
            outside = scaled[:, column] - span @ (span.T @ scaled[:, column])
            outside -= span @ (span.T @ outside)  # a second pass takes out the first one's rounding error
            if np.linalg.norm(outside) > self._independence_threshold(norms[column]):
                span = np.column_stack([span, outside / np.linalg.norm(outside)])
                basis.append(column)
            elif column != self._ones and len(scaled) > len(basis):
                relation = _relation(column, basis, scaled, norms)
                dropped = column if len(relation) < 3 else self._subtotal(relation)
                basis = sorted({*basis, column} - {dropped})
                self.ties.append((self.names[dropped], [self.names[kept] for kept in relation if kept != dropped]))
        return basis

    def _independence_threshold(self, norm: float) -> float:
        """The share of a column of size `norm` that may lie outside the others' span while it still repeats them."""
        threshold = 1e-6
        if self._rounding < norm / 1e3:  # in a smaller column, rounding would explain away everything
            threshold += self._rounding * len(self.y) ** 0.5 / norm
        return threshold

    def _subtotal(self, relation: dict[int, float]) -> int:
        """Which column of a linear relation is the sum of the others: by its name, its weights, and then its size."""

        def likeness(column: int) -> tuple[bool, bool, float]:
            named_total = bool(_TOTAL_NAME.search(self.names[column]))
            part_weights = [-weight / relation[column] for other, weight in relation.items() if other != column]
            size = abs(relation[column]) * float(np.abs(self.x[:, column]).mean())
            return named_total, bool(np.allclose(part_weights, 1)), size

        return max(relation, key=likeness)


def _relation(column: int, basis: list[int], scaled: Floats, norms: Floats) -> dict[int, float]:
    """Weights with which `column` and some of `basis` add up to 0. `scaled` holds each column over its norm."""
    shares = np.linalg.lstsq(scaled[:, basis], scaled[:, column], rcond=None)[0]
    relation = {other: share / norms[other] for other, share in zip(basis, shares, strict=True) if abs(share) > 1e-4}
    relation[column] = -1 / norms[column]
    return relation


def _sample(columns: list[Floats], reward: Floats) -> Ints:
    """Rows spread over the log, and for each column some on which it is unusual, so that rare events count."""
    known = np.isfinite(reward)
    for values in columns:
        complete = known & np.isfinite(values)
        if complete.sum() >= 0.9 * known.sum():  # an occasional blank is a fault; a usual one is an absent event
            known = complete
    rows = np.flatnonzero(known)
    if len(rows) <= _SAMPLE_ROWS:
        return rows
    rng = np.random.default_rng(0)
    picked = [rng.choice(rows, _SAMPLE_ROWS, replace=False)]
    for values in columns:
        filled = np.nan_to_num(values[rows])
        usual = np.median(filled[:: len(rows) // 1000])
        unusual = rows[filled != usual]
        picked.append(unusual[:: max(1, len(unusual) // 20)])
    return np.unique(np.concatenate(picked))
