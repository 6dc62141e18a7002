"""A step table's columns: their special names, how a name finds one, and their values as numbers."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rewards.core.errors import RewardError, quoted
from rewards.core.formula.arrays import Floats

KEYS = ("episode", "step", "agent", "group")
UNEXPLAINED_COLUMN = "__unexplained__"  # the column that holds the logged reward minus the score of the run's own spec
# Among Hunt's probes, the users' functions that a row lacks the inputs for, with spaces between. They give it no value.
SKIPPED_FUNCTIONS = "probe_skips"
HUNTED_KEY = "hunted_key"  # which behaviour played an episode that a hunt added; blank for a recorded one
LENGTH = "episode_length"  # where a row is a whole episode, how many steps it had
_OF_TRANSITION = re.compile(r"((next_)?observation|action|next_ob)s?/")  # a key of `info` outranks such a field


def is_numeric(kind: pa.DataType) -> bool:
    """Whether formulas can read a column of this type. Flags count, and so does a column that is all blank."""
    tests = (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean, pa.types.is_decimal)
    return any(test(kind) for test in tests) or pa.types.is_null(kind)


def is_text(kind: pa.DataType) -> bool:
    """Whether it is either of Arrow's string types."""
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def is_list(kind: pa.DataType) -> bool:
    """Whether it is any of Arrow's list types."""
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def flat_columns(table: pa.Table) -> pa.Table:
    """A struct's fields as columns 'outer/inner', with plain types and without pandas' index."""
    waiting = list(zip(table.column_names, table.columns, strict=True))
    names, columns = [], []
    while waiting:
        name, column = waiting.pop(0)
        if pa.types.is_dictionary(column.type):  # a cast would fail on categories such as the intervals of pd.cut
            column = pa.chunked_array([chunk.dictionary_decode() for chunk in column.chunks], column.type.value_type)
        if isinstance(column.type, pa.BaseExtensionType):
            column = _as_lists(column)
        if pa.types.is_struct(column.type):
            inner_names = [f"{name}/{field.name}" for field in column.type]
            waiting[:0] = zip(inner_names, column.flatten(), strict=True)
        elif not name.startswith("__index_level_"):
            names.append(name)
            columns.append(column.cast(pa.string()) if is_text(column.type) else column)
    return pa.Table.from_arrays(columns, names)


def _as_lists(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow's tensors, and the arrays of Hugging Face's datasets, as nested lists. Any other type stays as it is."""
    kind = column.type
    if not pa.types.is_nested(kind.storage_type) or pa.types.is_struct(kind.storage_type):
        return column
    stored = pa.chunked_array([chunk.storage for chunk in column.chunks], kind.storage_type)
    if not isinstance(kind, pa.FixedShapeTensorType) or len(kind.shape) < 2:
        return stored
    flat = stored.combine_chunks()
    size = flat.type.list_size
    order = np.arange(size).reshape(kind.shape).transpose(kind.permutation or range(len(kind.shape)))
    places = (flat.offset + np.arange(len(flat)))[:, None] * size + order.ravel()
    lists = flat.values.take(places.ravel())
    for length in reversed(order.shape[1:]):
        lists = pa.FixedSizeListArray.from_arrays(lists, length)
    return pa.chunked_array([pa.FixedSizeListArray.from_arrays(lists, order.shape[0], mask=flat.is_null())])


@lru_cache(maxsize=4096)
def leaf(column: str) -> str:
    """The last part of a nested column's name. 'speed (m/s)' and 'gain_0.5' are not nested."""
    return re.sub(r"^([A-Za-z_][\w-]*(/(?=.)|\.(?=\D)))+", "", column)


def find_column(name: str, columns: Sequence[str]) -> str | None:
    """The column that `name` means: itself, or the only one that differs by nesting or letter case."""
    if name in columns:
        return name
    if name == "logged" and "reward" in columns:  # as results call it, and as the log may have
        return "reward"
    spellings: list[Callable[[str], str]] = [lambda column: column.replace(".", "/"), leaf]
    for spell in spellings:
        matches = [column for column in columns if spell(column).lower() == name.replace(".", "/").lower()]
        matches = [column for column in matches if not _OF_TRANSITION.match(column)] or matches
        if len(matches) > 1:
            raise RewardError(
                f"'{name}' could be the column {' or '.join(map(quoted, matches))}. "
                f'Say which under [signals], as in {name} = {{ column = "{matches[0]}" }}.',
                code="ambiguous",
            )
        if matches:
            return matches[0]
    return None


def as_numbers(values: pa.ChunkedArray, column: str, first_row: int = 0) -> Floats:
    """`values` as floats with NaN for blanks, or an error that shows the first that is not a number.

    `column` and `first_row`, the number of rows in the file before these, are for that message.
    """
    if is_numeric(values.type):
        if not pa.types.is_decimal(values.type) and not values.null_count:
            return np.asarray(values.to_numpy(), dtype=np.float64)  # floats in one chunk are not copied
        return np.asarray(pc.cast(values, pa.float64(), safe=False).to_numpy(), dtype=np.float64)
    cause = "it holds lists" if pa.types.is_nested(values.type) else _why_not_numbers(values, first_row)
    raise RewardError(f"the column {quoted(column)} should hold numbers, but {cause}.", code="bad-value")


def first_non_number(values: pa.ChunkedArray) -> int | None:
    """The first row whose value is neither blank nor spells a number, if there is one."""
    for row, value in enumerate(values.to_pylist()):
        try:
            float(str(value or 0).replace(",", "."))
        except ValueError:
            return row
    return None


def _why_not_numbers(values: pa.ChunkedArray, first_row: int) -> str:
    if (row := first_non_number(values)) is not None:
        return f"data row {first_row + row + 1} has {quoted(values[row].as_py())}"
    filled = values.drop_null()
    return f"holds text such as {quoted(filled[0] if len(filled) else '')}"


def check_key(values: pa.ChunkedArray, name: str, first_row: int = 0) -> None:
    """Raise unless `values` can be the key column `name`. Only a group may be blank."""
    if pa.types.is_nested(values.type) and name != "step":
        raise RewardError(f"the column '{name}' should hold ids, but holds lists.", code="bad-value")
    if name != "group" and (values.null_count or pa.types.is_floating(values.type)):
        first_blank = pc.index(pc.is_null(values, nan_is_null=True), True).as_py()
        if first_blank >= 0:
            raise RewardError(f"data row {first_row + first_blank + 1} has no {name}.", code="missing-data")


def as_ids(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Ids as text."""
    if not pa.types.is_integer(values.type):
        try:
            return values.cast(pa.string())
        except pa.ArrowNotImplementedError:
            raise RewardError(f"ids must be numbers or text, not {values.type}.", code="bad-value") from None
    # Writing a number takes longer than copying one that is written.
    runs = pc.run_end_encode(values.combine_chunks())
    written = pa.RunEndEncodedArray.from_arrays(runs.run_ends, runs.values.cast(pa.string()))
    return pa.chunked_array([pc.run_end_decode(written)])


def with_keys(table: pa.Table) -> pa.Table:
    """`table` with an `episode` column, and ids as text."""
    if not len(table):
        raise RewardError("there are no rows.", code="missing-data")
    if "episode" not in table.column_names:
        table = table.add_column(0, "episode", pa.repeat("0", len(table)))
    for index, name in enumerate(table.column_names):
        if name in KEYS:
            check_key(table[name], name)
            if name != "step":
                table = table.set_column(index, name, as_ids(table[name]))
    return table
