"""The ways to read a column of text as flags, numbers or arrays.

A reading fits a column if it fits each cell on its own. So it fits a large file just when it fits each block of it.

- Missing: nothing, NA, N/A, #N/A, nan, null, None or -. A formula's error, such as #DIV/0!, is missing with a note.
- A flag: true and false, yes and no, Y and N, or T and F, in any case.
- A number: 1250.5, 1,250.5, 1.250,5, 1 250,5, $5, (5) for -5, tensor(0.5, device='cuda:0') or np.float32(0.5).
"""

import re
from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import listed, quoted
from rewards.core.notes import Note
from rewards.core.run.columns import is_text
from rewards.io.tables.cells.lists import BLANKS, may_be_arrays, parsed_lists


class CellType(Enum):
    """In order of preference."""

    BLANK = auto()
    YES_NO = auto()  # flags, which may be Y and N
    TRUE_FALSE = auto()  # or T and F
    POINT = auto()  # numbers with a decimal point
    COMMA = auto()
    VECTORS = auto()
    MATRICES = auto()


class BadCells(NamedTuple):
    """The cells of a column that were meant to hold a value, and count as missing."""

    row: int  # of the first, from 0
    text: str
    number: int


_TRUE, _FALSE = ["true", "yes"], ["false", "no"]
_LETTERS = {CellType.YES_NO: ("y", "n"), CellType.TRUE_FALSE: ("t", "f")}
_USUAL_BLANKS = pa.array(["nan", "NaN", "None", "null", "NA"])
_PROBED_ROWS = 50
# A formula that failed: #DIV/0!, #NAME?, #WERT!, LibreOffice's Err:502, or the ##### of a narrow column.
_ERROR_VALUE = r"^(#[\pL¡¿][\pL/0_ ]*[!?]|err:\d+|#{3,}|#nv|-?nan\(ind\)|-?1\.#(ind|qnan)0*)$"
# A number as torch, NumPy, JAX or TensorFlow prints it, in lower case.
_PRINTED = r"^(?:\w+\.)?(?:tensor|array|(?:float|u?int|bool)\d*_?)\(\s*([-+\w.]+)\s*(?:,.*)?\)$|^np\.(true|false)_$"
_SPACES = r" '\x{a0}\x{202f}"
_MARKS = {CellType.POINT: (",", r"\."), CellType.COMMA: (r"\.", ",")}  # of thousands, and of decimals
_ID_NAME = re.compile(r"seed|hash|entropy|(^|[^a-z])(uu|u)?id$|^(env|policy|run|task|trial)$", re.IGNORECASE)


class Cells:
    """A column of text, or a block of one. `fits` has the readings that explain every cell: none, if it `is_id`."""

    def __init__(self, name: str, written: pa.ChunkedArray, *, is_id: bool = False) -> None:
        trimmed = pc.utf8_trim_whitespace(written)
        self.name = name
        self.text = pc.if_else(pc.equal(trimmed, ""), None, trimmed)
        self.bad: BadCells | None = None
        self.fits: dict[CellType, pa.ChunkedArray | pa.Array] = {}
        if not is_id and not self._read_plain_numbers():
            self._read_any()
        if self._has_ids_too_long():
            self.fits.clear()

    @property
    def ambiguous_number(self) -> str | None:
        """The first cell such as 1,234 or 1.234, if both decimal marks fit the column."""
        if not {CellType.POINT, CellType.COMMA} <= self.fits.keys():
            return None
        point, comma = self.fits[CellType.POINT], self.fits[CellType.COMMA]
        differing = [] if point is comma else self.text.filter(pc.not_equal(_floats(point), _floats(comma)))
        return str(differing[0]) if len(differing) else None

    def _read_plain_numbers(self) -> bool:
        """The quick way, for the commonest column: numbers as a program writes them, and blanks."""
        text = self.text
        if pc.any(is_blank := pc.is_in(text, _USUAL_BLANKS)).as_py():
            text = pc.if_else(is_blank, None, text)
        mark, other, numbers = CellType.POINT, CellType.COMMA, _cast(text)
        if numbers is None and not pc.any(pc.match_substring(text, ".")).as_py():
            mark, other, numbers = other, mark, _cast(pc.replace_substring(text, ",", "."))
        if numbers is None or numbers.null_count == len(numbers) or pc.any(pc.is_nan(numbers)).as_py():
            return False
        self.fits[mark] = numbers
        by_other = numbers if pa.types.is_integer(numbers.type) else _numbers(text, other)
        if by_other is not None:
            self.fits[other] = by_other
        return True

    def _read_any(self) -> None:
        if not _readings(_words(self.text[:_PROBED_ROWS])[0]):  # most text shows here, at little cost
            return
        words, is_error = _words(self.text)
        self.fits = _readings(words)
        if errors := pc.sum(is_error).as_py():
            row = pc.index(is_error, True).as_py()
            self.bad = BadCells(row, str(self.text[row]), errors)

    def _has_ids_too_long(self) -> bool:
        """As floats, seeds past 2**63 would merge with their neighbours."""
        if not self.fits or not _ID_NAME.search(self.name):
            return False
        long = self.text.filter(pc.match_substring_regex(self.text, r"^-?\d{19,}$"))
        return any(len(cell) > 20 or not -(2**63) <= int(cell) < 2**63 for cell in pc.unique(long).to_pylist())


def bad_cell_notes(bad: Mapping[str, BadCells]) -> tuple[Note, ...]:
    """A note that names the first bad cell of each column, if there are any."""
    places = [
        f"{quoted(cells.text)} in data row {cells.row + 1:,} of {quoted(name)}"
        + (f" (and {cells.number - 1:,} more in that column)" if cells.number > 1 else "")
        for name, cells in sorted(bad.items())
    ]
    return (Note("bad-cells", f"Can't be read, and so left without a value: {listed(places, 5)}."),) if bad else ()


def are_plain_numbers(text: pa.ChunkedArray) -> bool:
    """Whether each cell is blank, or a number that loses nothing as one. '007', '1,000' and '$5' would."""
    is_plain = pc.match_substring_regex(text, r"^\s*(-?(0|[1-9]\d{0,14})(\.\d+)?)?\s*$")
    return bool(pc.all(is_plain, min_count=0).as_py())


def is_mostly_numbers(values: pa.ChunkedArray) -> bool:
    """Whether a column of text is one of numbers that a few cells spoil."""
    number = r"^[-+]?[\d.,]*\d([eE][-+]?\d+)?$"
    return is_text(values.type) and (pc.mean(pc.match_substring_regex(values, number)).as_py() or 0) > 0.5


def _words(text: pa.ChunkedArray) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """The cells in lower case, with a printed scalar's value alone, and null for blanks and errors. And the errors."""
    words = pc.utf8_lower(text)
    is_error = pc.match_substring_regex(words, _ERROR_VALUE).fill_null(False)
    words = pc.replace_substring_regex(words, _PRINTED, r"\1\2")
    return pc.if_else(pc.or_(is_error, pc.is_in(words, BLANKS)), None, words), is_error


def _readings(words: pa.ChunkedArray) -> dict[CellType, pa.ChunkedArray | pa.Array]:
    """The values, by each reading that fits."""
    if words.null_count == len(words):
        return dict.fromkeys(CellType, pa.nulls(len(words))) | {CellType.BLANK: pa.nulls(len(words), pa.int64())}
    if may_be_arrays(words):
        lists = parsed_lists(words)
        if lists is None:
            return {}
        return {CellType.MATRICES if pa.types.is_list(lists.type.value_type) else CellType.VECTORS: lists}
    found = {reading: _flags(words, *letters) for reading, letters in _LETTERS.items()}
    as_digits = pc.if_else(
        pc.is_in(words, pa.array(_TRUE)), "1", pc.if_else(pc.is_in(words, pa.array(_FALSE)), "0", words)
    )
    plain = _cast(as_digits)
    if plain is not None and pa.types.is_integer(plain.type):
        found |= dict.fromkeys(_MARKS, plain)
    else:
        digits = _plain(as_digits)
        found |= {reading: _numbers(digits, reading) for reading in _MARKS}
    return {reading: values for reading, values in found.items() if values is not None}


def _flags(words: pa.ChunkedArray, true: str, false: str) -> pa.ChunkedArray | None:
    is_blank = pc.is_null(words)
    if not pc.all(pc.or_(is_blank, pc.is_in(words, pa.array([true, false, *_TRUE, *_FALSE])))).as_py():
        return None
    return pc.if_else(is_blank, None, pc.is_in(words, pa.array([true, *_TRUE])))


def _plain(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Lower case, without currency signs, and with any way of writing a minus as '-'."""
    text = pc.replace_substring_regex(pc.utf8_lower(text), r"\s?[$€£¥₹]\s?", "")
    text = pc.replace_substring_regex(text, r"^\((.*\d)\)$|^(.*\d)-$", r"-\1\2")
    return pc.replace_substring_regex(text, r"^−", "-")


def _numbers(digits: pa.ChunkedArray, mark: CellType) -> pa.ChunkedArray | None:
    """The cells as numbers with this decimal mark; None if any is not one."""
    thousands, point = _MARKS[mark]
    whole = rf"[1-9]\d{{0,2}}(({thousands}\d{{3}})+|([{_SPACES}]\d{{3}})+)"
    number = rf"^[-+]?({whole}({point}\d*)?|\d*({point}\d*)?(e[-+]?\d+)?|inf(inity)?)$"
    for cells in (digits[:_PROBED_ROWS], digits):
        if not pc.all(pc.match_substring_regex(cells, number, ignore_case=True), min_count=0).as_py():
            return None
    digits = pc.replace_substring_regex(digits, rf"[{thousands}{_SPACES}]|^\+", "")
    return _cast(pc.replace_substring(digits, ",", "."))


def _floats(numbers: pa.ChunkedArray | pa.Array) -> pa.ChunkedArray | pa.Array:
    return numbers.cast(pa.float64(), safe=False)


def _cast(text: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The cells as whole numbers, or else as floats; None if Arrow reads them as neither."""
    for kind in (pa.int64(), pa.float64()):
        try:
            text[:_PROBED_ROWS].cast(kind)  # most failures show here, at little cost
            numbers = text.cast(kind)
        except pa.ArrowInvalid:
            continue
        is_hexadecimal = kind == pa.int64() and any(pc.any(pc.starts_with(text, it)).as_py() for it in ("0x", "0X"))
        return None if is_hexadecimal else numbers
    return None
