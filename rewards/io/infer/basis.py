"""Least squares on columns of which some may repeat others, from their products with each other."""

from typing import NamedTuple

import numpy as np

from rewards.core.formula.arrays import Floats

_BLOCK = 96  # columns that are handled at once, so that most of the work is in matrix products


class Basis(NamedTuple):
    """Columns none of which is a combination of the others."""

    kept: list[int]
    whitening: Floats  # the inverse of the Cholesky factor of their products

    def solve(self, products: Floats) -> Floats:
        """The weights that best fit whatever has these products with the kept columns."""
        return self.whitening.T @ (self.whitening @ products)


def basis_of(products: Floats, thresholds: Floats) -> Basis:
    """Each column that lies further than its threshold from the span of those kept before it.

    `products` is the Gram matrix of columns of length 1.

    >>> half = 0.5**0.5  # the third column is the sum of the first two
    >>> basis_of(np.array([[1, 0, half], [0, 1, half], [half, half, 1]]), np.full(3, 1e-6)).kept
    [0, 1]
    """
    count = len(products)
    whitening = np.zeros((count, count))
    kept: list[int] = []
    for start in range(0, count, _BLOCK):
        block, size = slice(start, start + _BLOCK), len(kept)
        inside = whitening[:size, :size] @ products[kept, block]
        new, factor = _cholesky_skipping(products[block, block] - inside.T @ inside, thresholds[block])
        inverse = np.linalg.inv(factor)
        rows = slice(size, size + len(new))
        whitening[rows, :size] = -(inverse @ inside[:, new].T) @ whitening[:size, :size]
        whitening[rows, rows] = inverse
        kept += [start + column for column in new]
    return Basis(kept, whitening[: len(kept), : len(kept)])


def _cholesky_skipping(products: Floats, thresholds: Floats) -> tuple[list[int], Floats]:
    """The columns whose pivot is over its threshold, and the lower Cholesky factor of their products."""
    factor = np.zeros_like(products)
    kept = []
    for column, threshold in enumerate(thresholds):
        outside = products[column:, column] - factor[column:, :column] @ factor[column, :column]
        if outside[0] > threshold**2:
            factor[column:, column] = outside / outside[0] ** 0.5
            kept.append(column)
    return kept, factor[np.ix_(kept, kept)]
