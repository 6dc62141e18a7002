"""Open and read a Parquet file, with a plain error if it is damaged."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from rewards.core.errors import RewardError


@contextmanager
def open_parquet(path: Path) -> Iterator[pq.ParquetFile]:
    """Yield the open file. Any failure to read it inside the block is reported as damage."""
    parquet = parquet_file(path)
    try:
        with failing_as_damage():
            yield parquet
    finally:
        parquet.close(force=True)


def parquet_file(path: Path) -> pq.ParquetFile:
    """The open file, for a caller that will read it under `failing_as_damage`, and close it with `force`."""
    with path.open("rb"), failing_as_damage():  # the first gives the usual words if it can't be opened
        file = pa.OSFile(os.fsencode(path))
        try:
            return pq.ParquetFile(file, pre_buffer=False, buffer_size=2**16)  # a buffer that stays in the cache
        except BaseException:
            file.close()
            raise


@contextmanager
def failing_as_damage() -> Iterator[None]:
    """Report any failure to read a Parquet file inside the block as damage to it."""
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        cause = f"the Parquet file is cut short or damaged ({str(error).strip()})"
        raise RewardError(cause, code="unreadable") from None


def read_parquet(path: Path, columns: list[str] | None = None, row_group: int | None = None) -> pa.Table:
    """Some columns of one row group; by default, all of all."""
    with open_parquet(path) as parquet:
        return parquet.read(columns) if row_group is None else parquet.read_row_group(row_group, columns)
