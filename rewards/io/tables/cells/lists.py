"""Arrays that are written out in cells: as JSON, or as Python, NumPy and torch print them."""

import re
from collections.abc import Container

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.run.columns import is_text

_FIRST_ELEMENT = r"""["']?[-+]?\.?\d|\]|(-?inf|nan|null|none|true|false)\b|np\.|(array|tensor)\("""
_IN_TUPLE = r"(-?\d[\d.e+-]*|-?inf|nan|none|(np\.|tensor)[^,]*|true|false)"
# A tuple needs its comma and space, since (1,5) may be an accountant's -1.5.
_START = rf"^(\[[\s\[(]*({_FIRST_ELEMENT})|(array|tensor)\(|\(+{_IN_TUPLE}(, |,\))|\(\)$)"
BLANKS = pa.array(["", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "<na>", "-", "–", "—"])
_SCALAR = r"(?:np\.)?(?:float|u?int|bool)\d*_?\(([^()]*)\)"
_ARRAY = r"(?:array|tensor)\((\[[^()]*\]|[^(),]*)[^()\[\]]*\)"
_VECTOR = r"^\[[^\[\]]*\]$"
_MATRIX = r"^\[\s*(\[[^\[\]]*\]\s*)+\]$"
_FLAGS = pa.array(["true", "false"])
_MISSING = pa.array(["null", "none"])
_PROBED_ROWS = 100
# Ids stay as they are written. A vector reward is split by the step table, which names a row that spoils it.
NEVER_ARRAYS = re.compile(
    r"(ep|episode|agent|group|policy|env)([ _-]?(id|index|idx|number|name))?|seed|rewards?|(.*[/.])?vector_reward",
    re.IGNORECASE,
)


def with_lists_parsed(table: pa.Table, as_text: Container[str] = ()) -> pa.Table:
    """`table` with a list column for each text column whose cells are all arrays or blank, but for `as_text`.

    >>> with_lists_parsed(pa.table({"torques": ["[0.5 -1. ]", "", "[2, 3]"]})).to_pydict()
    {'torques': [[0.5, -1.0], None, [2.0, 3.0]]}
    """
    for position, name in enumerate(table.column_names):
        if name in as_text or NEVER_ARRAYS.fullmatch(name) or not looks_like_lists(table[name]):
            continue
        if (lists := parsed_lists(table[name])) is not None:
            table = table.set_column(position, name, lists)
    return table


def looks_like_lists(column: pa.ChunkedArray) -> bool:
    """Whether it is text, of which most of the first cells that aren't blank start as an array of numbers does."""
    if not is_text(column.type):
        return False
    filled = _tidy(column[:_PROBED_ROWS]).drop_null() or _tidy(column).drop_null()[:_PROBED_ROWS]
    return (pc.mean(pc.match_substring_regex(filled, _START)).as_py() or 0) > 0.5


def may_be_arrays(words: pa.ChunkedArray) -> bool:
    """Whether every cell that is not null starts as an array of numbers does. They are trimmed and in lower case."""
    return bool(pc.all(pc.match_substring_regex(words, _START)).as_py())


def parsed_lists(column: pa.ChunkedArray) -> pa.Array | None:
    """The cells as lists, or lists of lists, of flags or numbers. None if any is neither such an array nor blank."""
    cells = _tidy(column).combine_chunks()
    if pc.any(pc.match_substring(cells, "(")).as_py():
        cells = pc.replace_substring_regex(pc.replace_substring_regex(cells, _SCALAR, r"\1"), _ARRAY, r"\1")
        cells = pc.replace_substring(pc.replace_substring(cells, "(", "["), ")", "]")
    if _has_decimal_commas(cells):
        return None
    cells = pc.replace_substring(cells, ",", " ")
    if pc.all(pc.match_substring_regex(cells, _VECTOR), min_count=0).as_py():
        return _vectors(cells)
    if not pc.all(pc.match_substring_regex(cells, _MATRIX)).as_py():
        return None
    rows = pc.split_pattern(pc.ascii_rtrim(cells, "] \t\r\n"), "]")
    vectors = _vectors(rows.flatten())
    return None if vectors is None else pa.ListArray.from_arrays(rows.offsets, vectors, mask=rows.is_null())


def _tidy(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """In lower case and trimmed, with null for a blank."""
    cells = pc.ascii_lower(pc.utf8_trim_whitespace(column))
    return pc.if_else(pc.is_in(cells, BLANKS), None, cells)


def _has_decimal_commas(cells: pa.Array) -> bool:
    """In [0,5 1,5] it is the spaces that part the numbers, and so the commas can't."""
    with_commas = cells.filter(pc.match_substring_regex(cells, r"\d,\d"))
    return bool(pc.any(pc.match_substring_regex(with_commas, r"\d\s+-?\d")).as_py())


def _vectors(cells: pa.Array) -> pa.Array | None:
    """Cells of numbers between spaces, as lists."""
    bare = pc.ascii_trim(cells, "[] \t\r\n")
    words = pc.ascii_split_whitespace(pc.if_else(pc.equal(bare, ""), None, bare))
    elements = _elements(words.flatten())
    if elements is None:
        return None
    lengths = pc.list_value_length(words).fill_null(0).to_numpy()
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(lengths)), elements, mask=cells.is_null())


def _elements(words: pa.Array) -> pa.Array | None:
    """Flags, whole numbers or floats; None if a word is none of them."""
    words = pc.if_else(pc.is_in(words, _MISSING), None, words)
    is_flag = pc.is_in(words, _FLAGS)
    if is_flag.true_count:
        is_true = pc.equal(words, "true")
        if is_flag.true_count + words.null_count == len(words):
            return is_true
        words = pc.if_else(is_flag, pc.if_else(is_true, "1", "0"), words)
    for kind in (pa.int64(), pa.float64()):
        try:
            words[:_PROBED_ROWS].cast(kind)  # most failures show here, at little cost
            return words.cast(kind)
        except pa.ArrowInvalid:
            continue
    return None
