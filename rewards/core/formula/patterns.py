"""The array forms of the operations that search texts. Arrow is slow to load, so this is imported on first use.

Patterns run in RE2, so their time grows no faster than the text.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.formula.texts import as_texts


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


def _arrow(texts: Any) -> pa.Array:
    return pa.array(as_texts(texts).ravel(), pa.large_string())


def _numbers(values: pa.Array, shape: tuple[int, ...]) -> Any:
    return values.cast(pa.float64()).to_numpy(zero_copy_only=False).reshape(shape)
