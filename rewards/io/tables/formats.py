"""The table formats, and any file of one as a sheet. A file of any format may be gzipped."""

from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from rewards.core.run.storage import read_parquet
from rewards.io.options import Options
from rewards.io.tables.arrays_file import read_npz
from rewards.io.tables.feather import FEATHER
from rewards.io.tables.file_bytes import all_bytes, first_bytes, is_gzipped, read_text
from rewards.io.tables.sheet import Sheet, tidied
from rewards.io.tables.table_format import TableFormat
from rewards.io.tables.text import sheet_of_text

PARQUET = TableFormat(b"PAR1", (".parquet",), lambda path, _: tidied(read_parquet(path)))
NPZ = TableFormat(b"PK\x03\x04", (".npz",), lambda path, _: read_npz(path))
TEXT = TableFormat(
    b"", (".csv", ".tsv", ".json", ".jsonl", ".ndjson"), lambda path, options: sheet_of_text(read_text(path), options)
)

FORMATS = (
    PARQUET,
    NPZ,
    FEATHER,
    TEXT,  # last, as it has no signature
)


def format_of(path: Path) -> TableFormat:
    """The format of a file, or of what it unpacks to."""
    start = first_bytes(path, max(len(known.signature) for known in FORMATS))
    return next(known for known in FORMATS if start.startswith(known.signature))


def read_sheet(path: Path, options: Options) -> Sheet:
    """The table in a file, whatever the file's name."""
    table_format = format_of(path)
    if table_format is TEXT or not is_gzipped(path):
        return table_format.read(path, options)
    with TemporaryDirectory() as folder:  # a binary format is not read from start to end
        unpacked = Path(folder) / path.name
        unpacked.write_bytes(all_bytes(path))
        return table_format.read(unpacked, options)


def read_dataset(path: Path, options: Options, as_text: Collection[str]) -> Sheet:
    """`read_sheet` for a table that is no log. In a text file, answers and the columns `as_text` stay as written."""
    if format_of(path) is TEXT:
        return sheet_of_text(read_text(path), options, as_text=as_text, is_dataset=True)
    return read_sheet(path, options)


def is_table_file(path: Path) -> bool:
    """Whether a file that was found in a folder is taken for a table."""
    suffix = path.suffix.lower()
    return suffix == ".gz" or any(suffix in known.suffixes for known in FORMATS)


def is_parquet(path: Path) -> bool:
    """Whether a file is Parquet and not gzipped, so that it can be read a piece at a time."""
    with path.open("rb") as file:
        return file.read(len(PARQUET.signature)) == PARQUET.signature
