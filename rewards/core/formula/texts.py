"""The array forms of the operations on texts. Texts are NumPy arrays of Python objects, with None for a missing one."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

_DECIMAL = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")


def is_text(values: Any) -> bool:
    """Whether an argument of an array form holds texts."""
    return bool(values.dtype == object)


def present(texts: Any) -> Any:
    """`has(t)`."""
    return np.not_equal(texts, np.array(None))


def length(x: Any) -> Any:
    """`len(x)`: a text's characters, or the size of an array's first axis."""
    return np.float64(len(x)) if x.ndim > 1 else _each(len, x)


def words(texts: Any) -> Any:
    """`words(t)`."""
    return _each(lambda text: len(text.split()), texts)


def number(x: Any) -> Any:
    """`number(t)`. A number stays as it is, since a column of answers may have been read as either."""
    return _each(_spelt, x) if is_text(x) else x


def contains(parts: Any, texts: Any) -> Any:
    """`part in t`."""
    return _each(lambda part, text: part in text, parts, texts)


def equal(a: Any, b: Any) -> Any:
    """`a == b`, where at least one is a text. A text that is compared with a number is read as one."""
    if is_text(a) and is_text(b):
        return _each(str.__eq__, a, b)
    a, b = number(a), number(b)
    return np.where(np.isnan(a) | np.isnan(b), np.nan, a == b)


def where(test: Any, a: Any, b: Any) -> Any:
    """`a if test else b`, of texts."""
    return np.where(np.isnan(test), np.array(None), np.where(test != 0, as_texts(a), as_texts(b)))


def _spelt(text: str) -> float:
    found = _DECIMAL.fullmatch(text.strip())
    return float(found[0]) if found else math.nan


def _each(function: Callable[..., float], *args: Any) -> Any:
    """`function` of each row's texts, or NaN where one is missing."""
    columns = np.broadcast_arrays(*map(as_texts, args))
    rows = zip(*(column.ravel().tolist() for column in columns), strict=True)
    results = [math.nan if None in row else function(*row) for row in rows]
    return np.array(results, dtype=np.float64).reshape(columns[0].shape)


def as_texts(values: Any) -> Any:
    """An absent signal comes as a number, and is a missing text."""
    return values if is_text(values) else np.full(values.shape, None)
