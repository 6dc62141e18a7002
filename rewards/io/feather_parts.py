"""Feather files that are parts of one log. They are copied to Parquet, so that the same rules join them."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from rewards.core.errors import located
from rewards.core.run.run import Run
from rewards.io.combine import file_labels
from rewards.io.large.parted_logs import read_parts
from rewards.io.options import Options
from rewards.io.reader import Source
from rewards.io.tables.feather import FEATHER
from rewards.io.tables.file_bytes import has_signature
from rewards.io.tables.formats import is_parquet


def read_any_parts(source: Source, options: Options, shown: str) -> Run | None:
    """`read_parts`, for several Feather files too. Their run is held in memory, as that of one such file is."""
    with located(shown):
        are_feather = len(source.files) > 1 and not source.cluster and all(map(_is_feather, source.files))
    if not are_feather:
        return read_parts(dict(source.files), options, source.name, shown, source.cluster)
    with TemporaryDirectory(prefix="reward-desk-", ignore_cleanup_errors=True) as folder:
        copies = {}
        for (file, called), label in zip(source.files.items(), file_labels(source.files), strict=True):
            copy = Path(folder, label)  # a part is also known by its name and its folder's
            with located(called):
                table = FEATHER.read(file, options).table
                copy.parent.mkdir(parents=True, exist_ok=True)
                try:
                    pq.write_table(table, copy, compression="none")
                except pa.ArrowException:  # a type that Parquet lacks
                    return None
            copies[copy] = called
        run = read_parts(copies, options, source.name, shown, None)
        return run if run is None or run.in_memory else run.replace(steps=pa.concat_tables(run.store.tables()))


def could_be_part(path: Path) -> bool:
    """Whether a file is of a format whose files may be joined as parts."""
    return is_parquet(path) or _is_feather(path)


def _is_feather(path: Path) -> bool:
    return has_signature(path, FEATHER.signature)
