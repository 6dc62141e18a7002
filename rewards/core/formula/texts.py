"""The array forms of the operations on texts. Texts are NumPy arrays of Python objects, with None for a missing one.

Patterns run in RE2, through Arrow, so their time grows no faster than the text.
"""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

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
    return np.where(np.isnan(test), np.array(None), np.where(test != 0, _texts(a), _texts(b)))


def matches(pattern: str, texts: Any) -> Any:
    """`matches(t, pattern)`."""
    return _numbers(pc.match_substring_regex(_arrow(texts), pattern), texts.shape)


def count(pattern: str, texts: Any) -> Any:
    """`count(t, pattern)`.

    It adds a character to each match. Arrow's own count starts afresh after a match, so that ^ and \\b match again.
    """
    given = _arrow(texts)
    marked = pc.replace_substring_regex(given, pattern, r"\0.")
    return _numbers(pc.subtract(pc.binary_length(marked), pc.binary_length(given)), texts.shape)


def extract(pattern: str, texts: Any) -> Any:
    """`extract(t, pattern)`. Arrow's own takes only named groups, so the whole text is replaced by the group."""
    given = _arrow(texts)
    matching = pc.if_else(pc.match_substring_regex(given, pattern), given, None)
    found = pc.replace_substring_regex(matching, whole_text_pattern(pattern), r"\1")
    return found.to_numpy(zero_copy_only=False).reshape(texts.shape)


@lru_cache(256)
def whole_text_pattern(pattern: str) -> str:
    """A pattern for all of a text, whose first group is that of `pattern`'s first match, or else that match."""
    try:
        pc.replace_substring_regex(pa.array([""]), pattern, r"\1")
    except pa.ArrowInvalid:  # it has no group
        pattern = f"({pattern})"
    return rf"\A(?s:.*?)(?:{pattern})(?s:.*)"


def pattern_fault(pattern: str) -> str | None:
    """Why RE2 refuses a pattern, if it does."""
    try:
        extract(pattern, np.array([""], dtype=object))
    except pa.ArrowInvalid as error:
        return str(error).removeprefix("Invalid regular expression: ")
    return None


def _spelt(text: str) -> float:
    found = _DECIMAL.fullmatch(text.strip())
    return float(found[0]) if found else math.nan


def _each(function: Callable[..., float], *args: Any) -> Any:
    """`function` of each row's texts, or NaN where one is missing."""
    columns = np.broadcast_arrays(*map(_texts, args))
    rows = zip(*(column.ravel().tolist() for column in columns), strict=True)
    results = [math.nan if None in row else function(*row) for row in rows]
    return np.array(results, dtype=np.float64).reshape(columns[0].shape)


def _texts(values: Any) -> Any:
    """An absent signal comes as a number, and is a missing text."""
    return values if is_text(values) else np.full(values.shape, None)


def _arrow(texts: Any) -> pa.Array:
    return pa.array(_texts(texts).ravel(), pa.large_string())


def _numbers(values: pa.Array, shape: tuple[int, ...]) -> Any:
    return values.cast(pa.float64()).to_numpy(zero_copy_only=False).reshape(shape)
