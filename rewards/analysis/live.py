"""A spec's coefficients as polynomials in some of its live knobs, for solvers that need slopes and roots."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from rewards.core.formula.arrays import Floats
from rewards.core.scoring.scoring import Scores


def live_knobs(scores: Scores) -> list[str]:
    """The live knobs that are in some coefficient, in the spec's order. A muted term's weight is in none."""
    used = {name for _, product in scores.plan.products for name in product.knobs} - scores.plan.fixed_knobs
    return [name for name in scores.spec.knobs if name in used]


class Polynomials:
    """`scores.coefficients` as a function of the knobs `names`. Every other knob keeps its value."""

    def __init__(self, scores: Scores, names: Sequence[str]) -> None:
        knobs, place = scores.spec.knobs, {name: index for index, name in enumerate(names)}
        monomials = scores.monomials()
        self.width = len(scores.coefficients)
        self.start = np.array([knobs[name] for name in names], dtype=np.float64)
        self.columns = np.array([column for column, _, _ in monomials], dtype=np.intp)
        self.constants = np.array(
            [constant * math.prod(knobs[it] for it in used if it not in place) for _, constant, used in monomials]
        )
        factors = [[place[it] for it in used if it in place] for _, _, used in monomials]
        self.degree = max([1, *map(len, factors)])
        # A row for each monomial, filled up with an index one past the knobs, which stands for 1.
        padded = [[*row, *[len(names)] * (self.degree - len(row))] for row in factors]
        self.factors = np.array(padded, dtype=np.intp).reshape(-1, self.degree)

    def at(self, values: Floats) -> Floats:
        products = self.constants * np.append(values, 1.0)[self.factors].prod(axis=1)
        return np.asarray(np.bincount(self.columns, products, self.width), dtype=np.float64)

    def slopes(self, values: Floats) -> Floats:
        """Columns × knobs: how fast each coefficient changes with each knob."""
        count = len(values) + 1
        cells = (self.columns[:, None] * count + self.factors).ravel()
        sums = np.bincount(cells, self._partials(values).ravel(), self.width * count)
        return np.asarray(sums.reshape(self.width, count)[:, :-1], dtype=np.float64)

    def gradient(self, values: Floats, by_column: Floats) -> Floats:
        """`by_column @ slopes(values)`, without building the matrix."""
        parts = self._partials(values) * by_column[self.columns, None]
        return np.asarray(np.bincount(self.factors.ravel(), parts.ravel(), len(values) + 1)[:-1], dtype=np.float64)

    def along(self, knob: int) -> Floats:
        """Columns × powers: each coefficient as a polynomial in one knob, with the others where they start."""
        own = self.factors == knob
        products = self.constants * np.where(own, 1.0, np.append(self.start, 1.0)[self.factors]).prod(axis=1)
        powers = own.sum(axis=1)
        result = np.zeros((self.width, max(1, int(powers.max(initial=1))) + 1))
        np.add.at(result, (self.columns, powers), products)
        return result

    def _partials(self, values: Floats) -> Floats:
        if self.degree == 1:
            return self.constants[:, None]
        others = np.where(np.eye(self.degree, dtype=bool), 1.0, np.append(values, 1.0)[self.factors][:, None, :])
        return np.asarray(self.constants[:, None] * others.prod(axis=2))
