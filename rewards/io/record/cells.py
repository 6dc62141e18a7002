"""The values that one signal had on some steps, sorted by their form and made into Arrow arrays."""

import array
from collections.abc import Sequence
from operator import attrgetter
from types import NoneType
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rewards.io.tables.arrays_file import MAX_WIDTH, list_column

# What a column holds. A "vector" has a column for each element, and so may vary in length. A tuple is an array's shape.
Form = Literal["number", "text", "vector"] | tuple[int, ...]
Values = Sequence[Any] | NDArray[Any]  # one for each step. An array has a row for each
_WHOLE_TYPES = frozenset({bool, np.bool_, int, np.int64, np.int32})
_SHAPE = attrgetter("shape")


def by_form(values: Values, splits_vectors: bool) -> dict[Form, Values]:
    """For each form among `values`, the commonest first, `values` with None in place of those of other forms.

    >>> by_form(["n/a", 1.0, None, 2], splits_vectors=True)
    {'number': [None, 1.0, None, 2], 'text': ['n/a', None, None, None]}
    """
    if isinstance(values, np.ndarray):
        return {_form_of(values[0], splits_vectors): values}
    kinds = set(map(type, values))
    if kinds <= {NoneType}:
        return {}
    if not any(issubclass(kind, str | np.ndarray) for kind in kinds):
        return {"number": values}
    if kinds == {np.ndarray} and len(set(map(_SHAPE, values))) == 1:
        return {_form_of(values[0], splits_vectors): values}
    rows: dict[Form, list[int]] = {}
    for row, value in enumerate(values):
        if value is not None:
            rows.setdefault(_form_of(value, splits_vectors), []).append(row)
    # Of two as common, the later goes first: it is a first step's value that is apt to be a placeholder.
    forms = sorted(rows, key=lambda form: (len(rows[form]), rows[form][-1]), reverse=True)
    return {form: _only(values, rows[form]) for form in forms}


def described(form: Form) -> str:
    """A form in a sentence, such as "an array of 4 × 3"."""
    if isinstance(form, tuple):
        return f"an array of {' × '.join(map(str, form))}"
    return f"a vector of up to {MAX_WIDTH}" if form == "vector" else f"a {form}"


def suffix(form: Form) -> str:
    """What is added to a signal's name for its values of a form other than its first."""
    return f"_shape{'x'.join(map(str, form))}" if isinstance(form, tuple) else f"_{form}"


def numbers(values: Values) -> tuple[pa.Array, bool]:
    """A column of flags, of integers, or else of floats with NaN for None, and whether no number was too large."""
    try:
        if type(values[0]) in _WHOLE_TYPES and _WHOLE_TYPES.issuperset(map(type, values)):
            whole = np.array(values)
            if _stays_whole(whole):
                return pa.array(whole), True
        return pa.array(as_floats(values)), True
    except OverflowError:
        limit = int(np.finfo(np.float64).max)
        fitting = [None if isinstance(value, int) and abs(value) > limit else value for value in values]
        return pa.array(np.array(fitting, np.float64)), False


def as_floats(values: Values) -> NDArray[np.float64]:
    """Numbers as an array, with NaN for None."""
    try:
        return np.frombuffer(array.array("d", values))  # several times as fast as NumPy on its own scalars
    except TypeError:
        return np.array(values, np.float64)


def texts(values: Values) -> tuple[pa.Array, bool]:
    """A column of texts, and whether each was valid Unicode."""
    written = [None if value is None else str(value) for value in values]
    try:
        return pa.array(written, pa.string()), True
    except UnicodeError:
        return pa.array([text and valid_text(text) for text in written], pa.string()), False


def valid_text(text: str) -> str:
    """`text` with U+FFFD for each lone surrogate, which UTF-8 can't hold."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def elements(vectors: Values) -> list[pa.Array]:
    """A column for each position in `vectors`, with NaN where one is None or ends sooner."""
    return [pa.array(column) for column in np.ascontiguousarray(_stacked(vectors).T)]


def arrays(values: Values) -> pa.Array:
    """A column of fixed-size lists, nested for two dimensions. None becomes NaN throughout."""
    return list_column(_stacked(values))


def _stacked(values: Values) -> NDArray[Any]:
    """Arrays that differ at most in their length, as one. Floats are in single precision if that holds them exactly."""
    if isinstance(values, np.ndarray) or (NoneType not in set(map(type, values)) and len(set(map(len, values))) == 1):
        whole = np.asarray(values)
        return whole if _stays_whole(whole) else whole.astype(_float_type({whole.dtype}), copy=False)
    given = {row: value for row, value in enumerate(values) if value is not None}
    shape = max(map(_SHAPE, given.values()))
    padded = np.full((len(values), *shape), np.nan, _float_type({value.dtype for value in given.values()}))
    for row, value in given.items():
        padded[row, : len(value)] = value
    return padded


def _stays_whole(values: NDArray[Any]) -> bool:
    """Whether they are kept as flags or integers, which users' functions index with. Another part may need floats."""
    return values.dtype.kind == "b" or (values.dtype.kind == "i" and -(2**53) < values.min() <= values.max() < 2**53)


def _float_type(dtypes: set[np.dtype[Any]]) -> type[np.floating[Any]]:
    return np.float32 if all(np.can_cast(dtype, np.float32) for dtype in dtypes) else np.float64


def _form_of(value: Any, splits_vectors: bool) -> Form:
    if not isinstance(value, np.ndarray):
        return "text" if isinstance(value, str) else "number"
    return "vector" if splits_vectors and value.ndim == 1 and len(value) <= MAX_WIDTH else value.shape


def _only(values: Values, rows: list[int]) -> list[Any]:
    kept: list[Any] = [None] * len(values)
    for row in rows:
        kept[row] = values[row]
    return kept
