"""Turn columns of text into numbers and flags, without guessing where they are ambiguous."""

import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, quoted
from rewards.core.run.columns import is_text
from rewards.io.options import Options

_BLANK = pa.array(["", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "<na>", "-", "–", "—"])
_TRUE = pa.array(["true", "yes"])
_FALSE = pa.array(["false", "no"])
# A number that only one choice of decimal mark can explain.
_NEEDS = {
    "point": r"^[-+]?(\d*\.(\d{1,2}|\d{4,})|(0|\d{4,})?\.\d{3}|\d{1,3}(,\d{3})+\.\d+|\d*\.\d+e[-+]?\d+)$",
    "comma": r"^[-+]?(\d*,(\d{1,2}|\d{4,})|(0|\d{4,})?,\d{3}|\d{1,3}(\.\d{3})+,\d+|\d*,\d+e[-+]?\d+)$",
}
# One that both can: 1,234 may be a little over 1, or over a thousand.
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
# Any number, once it is formatted with the thousands mark and the decimal mark.
_GROUPED = r"^[-+]?(\d{{1,3}}([{0} '\x{{a0}}\x{{202f}}]\d{{3}})+|\d*)({1}\d*)?(e[-+]?\d+)?$|^[-+]?inf(inity)?$"


def typed(table: pa.Table, options: Options, separator: str | None, ids: set[str], exact: set[str]) -> pa.Table:
    """`table` with each text column that holds only numbers or flags converted. Columns in `ids` stay text.

    `separator` is that of a delimited file, or None for a format such as JSON, which has a decimal point and in which
    the spaces around a text count. They also count in the columns `exact`, unless the file pads every cell.
    """
    mark = options.get("decimal")
    if not mark and separator:
        mark = decimal_mark(table, separator)
    trimmed = _trimmed_texts(table)
    if separator and any(_is_padded(table[name], text) for name, text in trimmed.items() if name not in exact):
        exact = set()
    for name, text in trimmed.items():
        column = pc.if_else(pc.equal(text, ""), None, text)
        converted = None if name in ids else _converted(column, mark or "point")
        if converted is not None:
            column = converted
        elif name in exact or (separator is None and name not in ids):
            column = table[name]
        table = table.set_column(table.column_names.index(name), name, column)
    return table


def are_plain_numbers(text: pa.ChunkedArray) -> bool:
    """Whether each cell is blank, or a number that loses nothing as one. '007', '1,000' and '$5' would."""
    return bool(pc.all(pc.match_substring_regex(text, r"^\s*(-?(0|[1-9]\d{0,14})(\.\d+)?)?\s*$")).as_py())


def _is_padded(written: pa.ChunkedArray, trimmed: pa.ChunkedArray) -> bool:
    """Whether a column's first cells are numbers with spaces around each."""
    has_spaces = pc.all(pc.not_equal(written[:100], trimmed[:100])).as_py()
    return bool(has_spaces) and is_mostly_numbers(trimmed[:100])


def is_mostly_numbers(values: pa.ChunkedArray) -> bool:
    """Whether a column of text is one of numbers that a few cells spoil."""
    number = r"^[-+]?[\d.,]*\d([eE][-+]?\d+)?$"
    return is_text(values.type) and (pc.mean(pc.match_substring_regex(values, number)).as_py() or 0) > 0.5


def _plain(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Lower case, without currency signs, and with any way of writing a minus as '-'."""
    text = pc.replace_substring_regex(pc.utf8_lower(text), r"\s?[$€£]\s?", "")
    text = pc.replace_substring_regex(text, r"^\((.*\d)\)$|^(.*\d)-$", r"-\1\2")
    return pc.replace_substring_regex(text, r"^−", "-")


def _first_match(text: pa.ChunkedArray, pattern: str) -> str | None:
    found = text.filter(pc.match_substring_regex(text, pattern))
    return str(found[0]) if len(found) else None


def _trimmed_texts(table: pa.Table) -> dict[str, pa.ChunkedArray]:
    return {name: pc.utf8_trim_whitespace(table[name]) for name in table.column_names if is_text(table[name].type)}


def decimal_mark(table: pa.Table, separator: str) -> str | None:
    """The file's decimal mark, "point" or "comma", judged by its first rows. None if no number depends on it.

    Raises if a number does, and nothing in the file settles it.
    """
    heads = {name: _plain(text) for name, text in _trimmed_texts(table[:2000]).items()}
    votes = {
        mark: sum(_first_match(text, pattern) is not None for text in heads.values())
        for mark, pattern in _NEEDS.items()
    }
    if votes["point"] != votes["comma"]:
        return max(votes, key=lambda mark: votes[mark])
    for name, text in heads.items():
        value = _first_match(text, _EITHER)
        if value and ("," in value or separator == ";"):
            raise RewardError(
                f"{quoted(value)} in the column {quoted(name)} could be a decimal or have a thousands mark. "
                "Say which: --read decimal=point or --read decimal=comma.",
                code="ambiguous",
            )
    return None


def _converted(text: pa.ChunkedArray, mark: str) -> pa.ChunkedArray | None:
    """The cells as flags or numbers; None if any is neither, nor blank."""
    if mark == "point" and (quick := _cast(text)) is not None:
        return quick
    words = pc.utf8_lower(text)
    blank = pc.or_(pc.is_null(text), pc.is_in(words, _BLANK))
    true, false = pc.is_in(words, _TRUE), pc.is_in(words, _FALSE)
    if pc.all(pc.or_(blank, pc.or_(true, false))).as_py():
        return pc.if_else(blank, None, true)
    digits = pc.if_else(blank, None, pc.if_else(true, "1", pc.if_else(false, "0", _plain(text))))
    thousands, point = (",", r"\.") if mark == "point" else (".", ",")
    if not pc.all(pc.match_substring_regex(digits, _GROUPED.format(thousands, point))).as_py():
        # A comma file can still hold a column written with points, if none could be a thousands mark.
        return None if _first_match(digits, _EITHER) else _cast(digits)
    digits = pc.replace_substring_regex(digits, rf"[{thousands} '\x{{a0}}\x{{202f}}]|^\+", "")
    return _cast(pc.replace_substring(digits, ",", "."))


def _cast(text: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The cells as whole numbers, or else as floats; None if Arrow reads them as neither."""
    for kind in (pa.int64(), pa.float64()):
        try:
            text[:100].cast(kind)  # most failures show here, at little cost
            return text.cast(kind)
        except pa.ArrowInvalid:
            continue
    return None
