"""A spec's coefficients as polynomials in some of its live knobs, for solvers that need slopes and roots.

Returns are `scores.matrix @ scores.coefficients`. A knob is live if it changes only the coefficients.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from rewards.core.formula.arrays import Floats
from rewards.core.scoring.scoring import Scores


def live_knobs(scores: Scores) -> list[str]:
    """The live knobs that are in some coefficient, in the spec's order. A muted term's weight is in none."""
    used = {name for _, product in scores.plan.products for name in product.knobs} - scores.plan.fixed_knobs
    return [name for name in scores.spec.knobs if name in used]


class Polynomials:
    """`scores.coefficients` as a function of the knobs `names`. Every other knob keeps its value.

    `moved` gives other values to knobs that are not live.

    Each coefficient is a sum of monomials, and each monomial is a constant times some knobs. The methods take
    `values` with one number for each of `names`.

    | attribute | holds |
    |---|---|
    | `start` | the knobs' values in the spec |
    | `width` | the number of coefficients |
    | `degree` | the most knobs in one monomial, and at least 1 |
    | `columns` | for each monomial, the coefficient that it adds to |
    | `constants` | for each monomial, its constant, with the other knobs multiplied in |
    | `factors` | monomials × `degree`: indices into `names`, filled up with `len(names)`, which stands for 1 |
    """

    def __init__(self, scores: Scores, names: Sequence[str], moved: Mapping[str, float] | None = None) -> None:
        knobs = scores.spec.knobs
        monomials = scores.monomials()
        if moved:  # the unexplained reward comes after the plan's own
            monomials[: len(scores.plan.products)] = scores.plan.monomials({**knobs, **moved})
        index_of = {name: index for index, name in enumerate(names)}
        columns, constants, factors = [], [], []
        for column, constant, multipliers in monomials:
            columns.append(column)
            constants.append(constant * math.prod(knobs[name] for name in multipliers if name not in index_of))
            factors.append([index_of[name] for name in multipliers if name in index_of])
        self.start = np.array([knobs[name] for name in names], dtype=np.float64)
        self.width = len(scores.coefficients)
        self.degree = max([1, *map(len, factors)])
        self.columns = np.array(columns, dtype=np.intp)
        self.constants = np.array(constants)
        ones = [len(names)] * self.degree
        self.factors = np.array([row + ones[len(row) :] for row in factors], dtype=np.intp).reshape(-1, self.degree)

    def at(self, values: Floats) -> Floats:
        """The coefficients when the knobs have these values."""
        monomials = self.constants * self._factor_values(values).prod(axis=1)
        return np.asarray(np.bincount(self.columns, monomials, self.width), dtype=np.float64)

    def slopes(self, values: Floats) -> Floats:
        """Coefficients × knobs: how fast each coefficient changes with each knob, at `values`."""
        count = len(values) + 1  # the last stands for 1, and is dropped
        cells = (self.columns[:, None] * count + self.factors).ravel()
        sums = np.bincount(cells, self._partials(values).ravel(), self.width * count)
        return np.asarray(sums.reshape(self.width, count)[:, :-1], dtype=np.float64)

    def gradient(self, values: Floats, by_column: Floats) -> Floats:
        """`by_column @ slopes(values)`, without building the matrix."""
        parts = self._partials(values) * by_column[self.columns, None]
        by_knob = np.bincount(self.factors.ravel(), parts.ravel(), len(values) + 1)
        return np.asarray(by_knob[:-1], dtype=np.float64)

    def along(self, knob: int) -> Floats:
        """Coefficients × powers from 0 up: each as a polynomial in `names[knob]`, with the others at `start`."""
        is_knob = self.factors == knob
        rest = self.constants * np.where(is_knob, 1.0, self._factor_values(self.start)).prod(axis=1)
        powers = is_knob.sum(axis=1)
        result = np.zeros((self.width, int(powers.max(initial=1)) + 1))
        np.add.at(result, (self.columns, powers), rest)
        return result

    def _factor_values(self, values: Floats) -> Floats:
        return np.append(values, 1.0)[self.factors]

    def _partials(self, values: Floats) -> Floats:
        """Monomials × factors: the derivative by each factor, which is the constant times the other factors."""
        if self.degree == 1:
            return self.constants[:, None]
        others = np.where(np.eye(self.degree, dtype=bool), 1.0, self._factor_values(values)[:, None, :])
        return np.asarray(self.constants[:, None] * others.prod(axis=2))
