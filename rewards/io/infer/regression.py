"""Find the few columns, and the weights, that add up to a logged reward."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from rewards.core.formula.arrays import Flags, Floats, Ints
from rewards.core.scoring.reconcile import SINGLE_PRECISION, rounding_unit
from rewards.io.infer.basis import Basis, basis_of

_SAMPLE_ROWS = 4000
_MOST = 0.6  # the share of rows that a fit must be exact on, if it can't be on all
_FEW_COLUMNS = 40  # that a search which takes many fits may try
_MANY_COLUMNS = 200  # of which a few are picked out before all are tried together
_TOTAL_NAME = re.compile(r"total|sum", re.IGNORECASE)


@dataclass(frozen=True)
class LinearFit:
    """reward = the sum of weight × column, plus `offset`."""

    weights: dict[str, float]  # by column
    offset: float = 0.0  # a constant on every step, which no column holds
    on_all_rows: bool = field(default=True, repr=False)

    @property
    def has_odd_weights(self) -> bool:
        """Whether most of several weights have more digits than people write."""
        odd = sum(weight != float(f"{weight:.4g}") for weight in self.weights.values())
        return odd > 2 and 2 * odd > len(self.weights)


class Regression:
    """Fits and checks weights for `columns` against `reward`, on a sample of their rows.

    `columns` come in order of preference: of several that would do, the earlier is used. "Exact" means to within
    single precision and the decimals that the log was written with.

    >>> speed, fuel = np.array([1.0, 2, 3, 4, 5]), np.array([0.0, 1, 0, 2, 1])
    >>> Regression({"speed": speed, "fuel": fuel}, 2 * speed - 0.5 * fuel + 1).solve()
    LinearFit(weights={'speed': 2.0, 'fuel': -0.5}, offset=1.0)

    Inside, `x` has a line for each column and then one of ones, and `y` is the reward. A column goes by its index in
    `x`, and a `vector` has a weight for each.
    """

    def __init__(self, columns: dict[str, Floats], reward: Floats) -> None:
        self.names = list(columns)
        self._index = {name: column for column, name in enumerate(columns)}
        self._ones = len(columns)  # the index of the column of ones
        data = _distinct_rows([*columns.values(), np.ones(len(reward)), reward], _sample(columns.values(), reward))
        self.x, self.y = data[:-1], data[-1]
        self._sums = self.x.sum(axis=1)
        self._norms = np.sqrt(np.einsum("ij,ij->i", self.x, self.x))
        self._rounding = rounding_unit(self.y)
        self._bases: dict[tuple[int, ...], tuple[list[int], Floats, Basis]] = {}

    @property
    def digits(self) -> float:
        """In how many decimal digits the rewards differ."""
        decimals = next((count for count in range(6) if np.array_equal(np.round(self.y, count), self.y)), 6)
        return float(np.log10(np.ptp(self.y) * 10**decimals + 1))

    def exact(self, weights: dict[str, float]) -> bool:
        """Whether `weights` give the reward on every row."""
        return bool(self._exact_rows(self._vector(weights)).all())

    def mostly_exact(self, weights: dict[str, float]) -> bool:
        """Whether `weights` give the reward on most of the rows that pay something."""
        return self._are_most(self._exact_rows(self._vector(weights)))

    def offset(self, weights: dict[str, float]) -> float | None:
        """The constant that `weights` miss on every row, unless one of their own columns could be paying it."""
        if len(self.y) <= 2 or any(self.constant(name) for name in weights):
            return None
        vector = self._vector(weights)
        vector[self._ones] = np.median(self.y - vector @ self.x)
        return float(vector[self._ones]) if self._exact_rows(vector).all() else None

    def constant(self, name: str) -> float | None:
        """A column's value, if it has only one."""
        values = self.x[self._index[name]]
        return float(values[0]) if values[0] == values[-1] and (values == values[0]).all() else None

    def share_exact(self, fit: LinearFit) -> float:
        """The share of the rows on which a fit gives the reward."""
        return float(self._exact_rows(self._vector(fit.weights, fit.offset)).mean())

    def missed(self, weights: dict[str, float]) -> float:
        """The share of the reward's size that `weights` leave unexplained."""
        return float(self._errors(self._vector(weights)).sum() / (np.abs(self.y).sum() or 1))

    def copies(self, *, shifted: bool = False) -> list[str]:
        """The columns that are a multiple of the reward; with `shifted`, a multiple plus a constant."""
        y = self.y - self.y.mean() if shifted else self.y
        if not np.ptp(y):  # any constant is a multiple of another
            return []
        factors = self.x[:-1] @ y / (y @ y)
        spreads = self._norms[:-1] ** 2 - (self._sums[:-1] ** 2 / len(y) if shifted else 0)
        found = []
        for column in np.flatnonzero((factors**2 * (y @ y) > 0.99 * spreads) & (factors != 0)).tolist():
            values, factor = self.x[column], factors[column]
            if not np.ptp(values):  # its factor is only rounding
                continue
            errors = np.abs(values - (values.mean() if shifted else 0) - factor * y)
            rounding = rounding_unit(values[:200]) + abs(factor) * self._rounding
            size = np.abs(values)
            if (errors <= SINGLE_PRECISION * (size + size.mean()) + 0.6 * rounding).all():
                found.append(self.names[column])
        return found

    def spare_rows(self, fit: LinearFit) -> int:
        """How many more rows bear a fit out than it has numbers to choose. None do if it is exact only by leniency.

        Large weights widen what counts as exact, so weights of many digits, which can bend a fit to any smooth curve,
        must come much closer. Where a fit holds on only some rows, those that pay alike count once: a flag that is
        mostly set fits a reward that is mostly the same.
        """
        vector = self._vector(fit.weights, fit.offset)
        rows = self._exact_rows(vector)
        paid = self.y[rows]
        spread = np.abs(paid - np.median(paid)).sum()
        allowed = 0.05 * spread
        if fit.has_odd_weights:
            allowed = min(allowed, 1e-4 * spread + self._rounding * len(paid))
        allowed += SINGLE_PRECISION * np.abs(paid).sum()
        if self._errors(vector)[rows].sum() > allowed:
            return 0
        return (len(paid) if fit.on_all_rows else len(np.unique(paid))) - int(np.count_nonzero(vector))

    def solve(self, among: Sequence[str] | None = None) -> LinearFit | None:
        """Weights that are exact on all rows or, where a rare payment was not logged, on most of them.

        Only the columns in `among` are used, if it is given. None if there are no such weights.
        """
        return self.solve_on_all(among) or self.solve_on_most(among)

    def solve_on_all(self, among: Sequence[str] | None = None) -> LinearFit | None:
        """Weights that are exact on every row, with a constant only if they need one."""
        among = self.names if among is None else among
        is_wide = _MANY_COLUMNS < len(among) < len(self.y)
        usable = self._independent((is_wide and self._shortlist(among)) or among)
        everywhere = np.ones(len(self.y), dtype=bool)
        for columns in ([column for column in usable if column != self._ones], usable):
            if len(self.y) > len(columns) and self._exact_rows(vector := self._least_squares(columns)).all():
                return self._simplest(vector, everywhere)
        return None

    def solve_on_most(self, among: Sequence[str] | None = None) -> LinearFit | None:
        """Weights that are exact on most of the rows that pay. Of many columns, the most telling are tried."""
        columns = self._independent(among)
        if len(self.y) < 2 * len(columns) + 4:
            return None
        if len(columns) > _FEW_COLUMNS:
            paid = np.abs(self._least_squares(columns)) * self._norms
            columns = sorted({*np.argsort(-paid)[:_FEW_COLUMNS].tolist(), self._ones} & set(columns))
        vector = self._least_squares(columns, self._best_fitting_rows(columns))
        rows = self._exact_rows(vector)
        return self._simplest(vector, rows) if self._are_most(rows) else None

    def approximate(self, among: Sequence[str]) -> LinearFit | None:
        """Least-squares weights to three digits, for those of `among` that pay more than the fit misses.

        None if there are too few rows to trust.
        """
        columns = [column for column in self._independent(among) if column != self._ones]
        if not columns or len(self.y) < 5 * len(columns):
            return None
        vector = self._least_squares(columns)
        paid, missed = np.abs(vector) * self._norms, np.linalg.norm(self._errors(vector))
        columns = [column for column in columns if paid[column] > missed / 2]
        vector = self._least_squares(columns)
        weights = {self.names[column]: float(f"{vector[column]:.3g}") for column in columns}
        return LinearFit(weights, on_all_rows=False) if weights else None

    def ties(self, terms: Collection[str], others: Collection[str]) -> dict[str, list[str]]:
        """Each of `others` that is a combination of some of `terms`, with those. Many terms are not searched."""
        used = self._columns(terms)
        rest = self._columns(set(others) - set(terms))
        if not rest or not 0 < len(used) < min(len(self.y), _MANY_COLUMNS):
            return {}
        used, _, basis = self._basis(used)
        products = (self.x[used] @ self.x.T)[:, rest] / np.outer(self._norms[used], self._norms[rest])
        outside = 1 - ((basis.whitening @ products) ** 2).sum(axis=0)
        shares = basis.solve(products)
        return {
            self.names[rest[at]]: [self.names[used[term]] for term in np.flatnonzero(np.abs(shares[:, at]) > 1e-4)]
            for at in np.flatnonzero(outside <= self._thresholds(rest) ** 2)
        }

    def _shortlist(self, among: Sequence[str]) -> list[str] | None:
        """A few columns that give the reward, and any that repeat them, picked by how they follow what is missed."""
        columns = np.array(self._columns(among), dtype=int)
        spreads = np.sqrt(np.maximum(self._norms**2 - self._sums**2 / len(self.y), 1e-12 * self._norms**2))[columns]
        picked = {self._ones, *columns[spreads <= 1e-6 * self._norms[columns]].tolist()}  # the constants
        missed = self.y - self.y.mean()
        for _ in range(4):
            following = np.abs(self.x @ missed)[columns] / spreads
            picked |= set(columns[np.argsort(-following)[: _FEW_COLUMNS // 2]].tolist())
            vector = self._least_squares(sorted(picked))
            if self._exact_rows(vector).all():
                names = [self.names[column] for column in sorted(picked - {self._ones})]
                return [*names, *self.ties(names, among)]
            missed = self.y - self._paid(vector)
        return None

    def _columns(self, names: Collection[str]) -> list[int]:
        """Their indexes, less those of columns that are all zero."""
        return sorted(column for name in names if self._norms[column := self._index[name]])

    def _vector(self, weights: dict[str, float], offset: float = 0.0) -> Floats:
        return np.array([*(weights.get(name, 0.0) for name in self.names), offset])

    def _paid(self, vector: Floats) -> Floats:
        used = np.flatnonzero(vector)
        return vector[used] @ self.x[used] if len(used) <= _MANY_COLUMNS else vector @ self.x

    def _errors(self, vector: Floats) -> Floats:
        """How far each row is from its reward."""
        return np.asarray(np.abs(self.y - self._paid(vector)))

    def _exact_rows(self, vector: Floats) -> Flags:
        size = np.abs(self.y)
        for column in np.flatnonzero(vector):
            size += np.abs(vector[column] * self.x[column])
        rounding = self._rounding * (1 + np.abs(vector[:-1]).sum()) * 0.6
        return np.asarray(self._errors(vector) <= SINGLE_PRECISION * (size + size.mean()) + rounding)

    def _are_most(self, rows: Flags) -> bool:
        paying = rows[self.y != 0]  # rows that pay nothing fit too easily
        return bool(len(paying) and paying.mean() >= _MOST)

    def _thresholds(self, columns: list[int]) -> Floats:
        """The share of each column that may lie outside the others' span while it still repeats them."""
        norms = self._norms[columns]
        # In a smaller column, rounding would explain away everything.
        return np.asarray(1e-6 + np.where(self._rounding < norms / 1e3, self._rounding * len(self.y) ** 0.5 / norms, 0))

    def _basis(self, columns: list[int]) -> tuple[list[int], Floats, Basis]:
        """Those of `columns` that repeat no earlier ones, the products of them all at length 1, and their basis."""
        if tuple(columns) not in self._bases:
            if len(columns) > 0.9 * len(self.x):  # to copy them would take longer
                products = (self.x @ self.x.T)[np.ix_(columns, columns)]
            else:
                x = self.x[columns]
                products = x @ x.T
            products /= self._norms[columns]
            products /= self._norms[columns][:, None]
            basis = basis_of(products, self._thresholds(columns))
            kept = [columns[at] for at in basis.kept]
            self._bases[tuple(columns)] = kept, products, basis
            for size in (len(kept), len(kept) - 1):  # a basis serves its own columns, with the ones or without
                start = Basis(basis.kept[:size], basis.whitening[:size, :size])
                self._bases.setdefault(tuple(kept[:size]), (kept[:size], products, start))
        return self._bases[tuple(columns)]

    def _least_squares(self, columns: list[int], row_weights: Floats | Flags | None = None) -> Floats:
        """The vector that fits best with only `columns`."""
        vector = np.zeros(len(self.x))
        if not columns:
            return vector
        if row_weights is not None:
            x = self.x[columns] * row_weights
            scale = np.linalg.norm(x, axis=1)
            scale[scale == 0] = 1
            vector[columns] = np.linalg.lstsq(x.T / scale, self.y * row_weights, rcond=None)[0] / scale
            return vector
        kept, _, basis = self._basis(columns)
        for _ in range(3):  # each pass takes out most of the last one's rounding error
            missed = self.y - self._paid(vector)
            products = self.x[kept] @ missed if len(kept) <= _MANY_COLUMNS else (self.x @ missed)[kept]
            vector[kept] += basis.solve(products / self._norms[kept]) / self._norms[kept]
        return vector

    def _best_fitting_rows(self, columns: list[int]) -> Flags:
        """Reweighted least squares tends to least absolute error, which ignores a minority of rows."""
        x = self.x[columns] / self._norms[columns][:, None]
        errors = np.ones(len(self.y))
        least_error = 1e-9 * (np.abs(self.y).max() or 1)
        for _ in range(30):
            weighted = x / np.maximum(errors, least_error)
            errors = np.abs(self.y - np.linalg.lstsq(weighted @ x.T, weighted @ self.y, rcond=1e-15)[0] @ x)
        return np.asarray(errors <= np.quantile(errors, _MOST))

    def _simplest(self, vector: Floats, rows: Flags) -> LinearFit:
        """A fit that is exact on `rows`, as `vector` is, with as few columns and digits as it needs."""
        vector = self._fewest_digits(self._fewest_columns(vector, rows), rows)
        weights = {self.names[column]: float(vector[column]) for column in np.flatnonzero(vector[:-1])}
        return LinearFit(weights, float(vector[self._ones]), bool(rows.all()))

    def _fewest_columns(self, vector: Floats, rows: Flags) -> Floats:
        """The fit without the columns that it doesn't need. Those that pay little go together, the least first."""
        row_weights = None if rows.all() else rows
        columns = np.flatnonzero(vector).tolist()
        most_paid = {column: np.abs(vector[column] * self.x[column]).max(where=rows, initial=0) for column in columns}
        little = 1e-4 * np.abs(self.y).max() + 10 * self._rounding
        slight = sorted((column for column in columns if most_paid[column] <= little), key=most_paid.__getitem__)
        fewest, most, count = 0, len(slight), len(slight)  # a search for how many can go, which tries all first
        while fewest < most:
            trial = self._least_squares(sorted(set(columns) - set(slight[:count])), row_weights)
            if self._exact_rows(trial)[rows].all():
                fewest, vector = count, trial
            else:
                most = count - 1
            count = (fewest + most + 1) // 2
        return vector

    def _fewest_digits(self, vector: Floats, rows: Flags) -> Floats:
        """`vector` rounded as far as it stays exact on `rows`, and about as close."""
        noise = float(self._errors(vector)[rows].max())
        allowed = 3 * noise + 1e-13 * float(np.abs(self.y).max())
        for digits in range(1, 16):
            rounded = np.array([float(f"{weight:.{digits}g}") for weight in vector.tolist()])
            if self._errors(rounded)[rows].max() <= allowed and self._exact_rows(rounded)[rows].all():
                return rounded
        return vector

    def _independent(self, among: Sequence[str] | None) -> list[int]:
        """Columns none of which is a combination of the others, the ones included. Of a subtotal's, the parts stay."""
        columns = [*self._columns(self.names if among is None else among), self._ones]
        kept, products, basis = self._basis(columns)
        places = {column: at for at, column in enumerate(columns)}
        repeats = sorted(set(columns[:-1]) - set(kept))
        if not repeats or len(kept) >= len(self.y):
            return kept
        shares = basis.solve(products[np.ix_(basis.kept, [places[column] for column in repeats])])
        kept = list(kept)
        for at, column in enumerate(repeats):
            involved = [place for place in np.flatnonzero(np.abs(shares[:, at]) > 1e-4) if kept[place] != self._ones]
            if len(involved) < 2:
                continue
            relation = {kept[place]: shares[place, at] / self._norms[kept[place]] for place in involved}
            subtotal = self._subtotal({**relation, column: -1 / self._norms[column]})
            if subtotal != column:  # the two change places, and the later columns are written over the new set
                place = kept.index(subtotal)
                taken = shares[place] / shares[place, at]
                shares -= np.outer(shares[:, at], taken)
                shares[place], kept[place] = taken, column
        return sorted(kept)

    def _subtotal(self, relation: dict[int, float]) -> int:
        """Which column of a linear relation is the sum of the others: by its name, its weights, and then its size."""
        weights = np.array(list(relation.values()))
        signs = np.sign(weights)
        is_plain_sum = bool(np.allclose(np.abs(weights), abs(weights[0]), rtol=1e-4, atol=0))

        def likeness(column: int) -> tuple[bool, bool, float]:
            named_total = bool(_TOTAL_NAME.search(self.names[column]))
            stands_alone = is_plain_sum and (signs == np.sign(relation[column])).sum() == 1
            return named_total, bool(stands_alone), abs(relation[column]) * self._norms[column]

        return max(relation, key=likeness)


def _sample(columns: Collection[Floats], reward: Floats) -> Ints:
    """Rows spread over the log, and for each column that is rarely unusual some on which it is."""
    known = np.isfinite(reward)
    fewest = max(known.sum() / 2, 2)
    for values in columns:
        complete = known & np.isfinite(values)
        # An occasional blank is a fault; a usual one is an absent event.
        if np.count_nonzero(complete) >= max(min(0.9 * (count := np.count_nonzero(known)), count - 1), fewest):
            known = complete
    rows = np.flatnonzero(known)
    size = max(_SAMPLE_ROWS, 2 * len(columns) + 10)
    if len(rows) <= size:
        return rows
    drawn = np.random.default_rng(0).choice(rows, size, replace=False)
    picked = [drawn]
    for values in columns:
        seen = np.nan_to_num(values[drawn])
        usual = np.sort(seen[:101])[50]  # their median
        if np.count_nonzero(seen != usual) < 100:
            unusual = rows[np.nan_to_num(values[rows]) != usual]
            picked.append(unusual[:: max(1, len(unusual) // 20)])
    return np.unique(np.concatenate(picked))


def _distinct_rows(columns: list[Floats], rows: Ints) -> Floats:
    """A line for each column. A missing value pays 0. Repeated rows say nothing new, and would pass for evidence."""
    data = np.empty((len(columns), len(rows)))
    digests = np.zeros(len(rows), dtype=np.uint64)
    for line, values in zip(data, columns, strict=True):
        np.add(values if len(rows) == len(values) else values[rows], 0.0, out=line)  # which turns -0.0 into 0.0
        if not (np.abs(line) <= 1e100).all():
            line[:] = np.clip(np.nan_to_num(line, posinf=0, neginf=0), -1e100, 1e100)
        digests = (digests ^ line.view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        digests ^= digests >> np.uint64(29)
    firsts = np.unique(digests, return_index=True)[1]
    return data if len(firsts) == len(rows) else data.take(np.sort(firsts), axis=1)
