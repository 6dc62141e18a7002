"""The array forms of the operations that pick, join or reduce the elements of a step's array.

While a formula is evaluated, the rows are the last axis: a signal of shape (4, 3) is held as (4, 3, rows), a number as
(rows,), and a constant has 1 in place of the rows, or no axis at all. NumPy's broadcasting then lines up one step's
values, so that an operation on elements needs to know nothing of arrays.

A number may stand for a whole array that the run lacks, and so is missing or at its default.
"""

from typing import Any

import numpy as np

from rewards.core.formula.shapes import Index, as_key

_LAST = -2  # the last axis of one step's value


def index(entries: Index, x: Any) -> Any:
    """`x[…]`."""
    return x[as_key(entries)] if x.ndim > len(entries) else x


def stack(*items: Any) -> Any:
    """`[a, b, …]`."""
    return np.stack(np.broadcast_arrays(*map(np.atleast_1d, items)))


def total(x: Any) -> Any:
    """`sum(x)`."""
    return np.einsum("...er->...r", np.atleast_2d(x))  # over a short axis, several times faster than `sum`


def mean(x: Any) -> Any:
    """`mean(x)`."""
    return total(x) / np.atleast_2d(x).shape[_LAST]


def norm(x: Any) -> Any:
    """`norm(x)`."""
    return np.sqrt(total(x * x))


def least(x: Any) -> Any:
    """`min(x)`."""
    return np.atleast_2d(x).min(axis=_LAST)


def greatest(x: Any) -> Any:
    """`max(x)`."""
    return np.atleast_2d(x).max(axis=_LAST)


def any_of(x: Any) -> Any:
    """`any(x)`. One true element settles it, whatever else is missing."""
    truths = np.abs(np.sign(np.atleast_2d(x)))
    return np.where((truths == 1).any(axis=_LAST), 1.0, total(truths))


def all_of(x: Any) -> Any:
    """`all(x)`. One false element settles it."""
    return 1 - any_of(1 - np.abs(np.sign(x)))
