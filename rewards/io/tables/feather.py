"""Feather, which is Arrow's IPC file format, and Arrow's stream format. Both are read whole."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from rewards.core.errors import RewardError
from rewards.io.options import Options
from rewards.io.tables.sheet import Sheet
from rewards.io.tables.table_format import TableFormat
from rewards.io.tables.tidying import tidied


def _read(kind: str, open_reader: Callable[[Any], Any], path: Path, options: Options) -> Sheet:
    try:
        with pa.OSFile(os.fsencode(path)) as file:
            table = open_reader(file).read_all()
        table.validate(full=True)  # the format has no checksum, and reading checks none of its offsets
        columns = [column.cast(_plain_type(column.type)) for column in table.columns]
        names = table.column_names
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise RewardError(f"the {kind} is cut short or damaged ({str(error).strip()}).", code="unreadable") from None
    except TypeError:  # from pandas' interval type, once the process has loaded it
        raise RewardError(
            "Arrow can't read back a column of categories that are intervals, as from pd.cut. Save it as text.",
            code="unsupported",
        ) from None
    return tidied(pa.table(columns, names))


def _refuse_version_1(path: Path, options: Options) -> Sheet:
    raise RewardError(
        "this is Feather version 1, which Arrow is giving up. Save it again as version 2, or as Parquet.",
        code="unsupported",
    )


def _plain_type(kind: pa.DataType) -> pa.DataType:
    """Polars writes text and bytes as views, which few of Arrow's functions take."""
    if pa.types.is_string_view(kind):
        return pa.string()
    if pa.types.is_binary_view(kind):
        return pa.binary()
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _plain_type(kind.value_type), kind.ordered)
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_plain_type(field.type)) for field in kind])
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(_plain_type(kind.value_type), kind.list_size)
    if pa.types.is_large_list(kind):
        return pa.large_list(_plain_type(kind.value_type))
    return kind


# Not .arrow: Arrow's streams go by it too, and so do Minari's episodes, which have a row more than they have steps.
FEATHER = TableFormat(b"ARROW1\0\0", (".feather",), partial(_read, "Feather file", pa.ipc.open_file), about="Feather 2")
FEATHER_1 = TableFormat(b"FEA1\0\0\0\0", (), _refuse_version_1)
ARROW_STREAM = TableFormat(
    b"\xff\xff\xff\xff", (".arrows",), partial(_read, "Arrow stream", pa.ipc.open_stream), about="Arrow streams"
)
