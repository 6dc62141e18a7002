"""Faster ways to the same values, where no value is missing: `Op.shortcut`.

A flag that is known on every row is kept as booleans, and a tier's row as a small integer. A flag that holds
everywhere shrinks to one value, so that the checks for missing values cost a complete column one pass.

Only numbers shrink so: an array has to keep its shape.

Each function takes an operation's arguments in any of these forms. It gives None where the general way is needed.
"""

from functools import reduce
from itertools import accumulate
from typing import Any

import numpy as np

from rewards.core.formula.tiers import MATCHES

_INT8_VALUES = 128  # from 0 up


def finite(x: Any) -> Any:
    """Whether `x` is a number."""
    if x.ndim > 1:
        return np.isfinite(x)
    flags = np.True_ if _is_whole(x) else np.isfinite(x)
    return np.True_ if flags.all() else flags


def true(x: Any) -> Any:
    """Whether `x` is a number other than 0."""
    return x if _is_flag(x) else np.isfinite(x) & (x != 0)


def opposite(x: Any) -> Any:
    """`not x`."""
    return ~x if _is_flag(x) else None


def logic(decisive: bool, *args: Any) -> Any:
    """`or` if one true value is `decisive`, and `and` if one false value is."""
    if _any_array(*args) or not all(map(_is_complete, args)):
        return None
    flags = [arg if _is_flag(arg) else arg != 0 for arg in args]
    if any(not flag.ndim and flag == decisive for flag in flags):
        return np.bool_(decisive)
    varying = [flag for flag in flags if flag.ndim]
    if not varying:
        return np.bool_(not decisive)
    return reduce(np.logical_or if decisive else np.logical_and, varying)


def where(test: Any, a: Any, b: Any) -> Any:
    """`a if test else b`."""
    if not _is_flag(test) or _any_array(test, a, b):
        return None
    if not test.ndim:
        return a if test else b
    if b.ndim or b != 0:
        return np.where(test, a, b)
    if not a.ndim and a == 1:
        return test
    if _is_flag(a):
        return test & a
    # Multiplying the bits has no branch to mispredict, and turns NaN and infinity to 0 as well.
    return (np.asarray(a, dtype=np.float64).view(np.int64) * test).view(np.float64)


def compare(test: np.ufunc, a: Any, b: Any) -> Any:
    """A comparison as NumPy makes it, without the pass that spreads missing values."""
    return test(a, b) if _is_complete(a) and _is_complete(b) else None


def equal(a: Any, b: Any) -> Any:
    """`a == b`. A tier's row is compared with a row number without being turned into floats."""
    if _is_whole(a) and not b.ndim and b in range(_INT8_VALUES):
        return a == int(b)
    return compare(np.equal, a, b)


def power(base: Any, exponent: Any) -> Any:
    """`base ** exponent` for a fixed exponent other than 0, under which a missing base stays missing by itself."""
    if exponent.ndim or not np.abs(np.float64(exponent)) > 0:
        return None
    return np.square(base, dtype=np.float64) if exponent == 2 else np.power(base, exponent, dtype=np.float64)


def row(comparisons: tuple[str, ...], x: Any, *thresholds: Any) -> Any:
    """The index of the first row of a tier table that `x` matches."""
    if not 0 < len(thresholds) < _INT8_VALUES - 1 or _any_array(x) or not _is_complete(x):
        return None
    misses = (~MATCHES[comparison](x, threshold) for comparison, threshold in zip(comparisons, thresholds, strict=True))
    return reduce(np.add, (unmatched.view(np.int8) for unmatched in accumulate(misses, np.logical_and)))


def _any_array(*args: Any) -> bool:
    return any(arg.ndim > 1 for arg in args)


def _is_flag(values: Any) -> bool:
    return bool(values.dtype.kind == "b")


def _is_whole(values: Any) -> bool:
    return bool(values.dtype.kind != "f")


def _is_complete(values: Any) -> bool:
    return _is_whole(values) or not np.isnan(values.min())
