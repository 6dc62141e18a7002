"""The table formats, and any file of one as a sheet. A file of any format may be compressed."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from rewards.core.errors import RewardError
from rewards.core.run.parquet import read_parquet
from rewards.io.options import Options
from rewards.io.tables.arrays_file import is_npz, read_npy, read_npz
from rewards.io.tables.feather import ARROW_STREAM, FEATHER, FEATHER_1
from rewards.io.tables.file_bytes import (
    COMPRESSED_SUFFIXES,
    ZIP,
    all_bytes,
    first_bytes,
    has_signature,
    is_compressed,
    text_and_notes,
)
from rewards.io.tables.loose.bare_numbers import as_csv
from rewards.io.tables.loose.printed import printed_sheet
from rewards.io.tables.sheet import Sheet
from rewards.io.tables.table_format import TableFormat
from rewards.io.tables.text import sheet_of_text
from rewards.io.tables.tidying import tidied
from rewards.io.tables.workbook import is_workbook, read_workbook


def _read_text(path: Path, options: Options, as_text: Collection[str] = (), is_dataset: bool = False) -> Sheet:
    text, notes = text_and_notes(path)
    printed = None if is_dataset else printed_sheet(text, options)
    sheet = printed or sheet_of_text(
        text if is_dataset else as_csv(text), options, as_text=as_text, is_dataset=is_dataset
    )
    return replace(sheet, notes=notes + sheet.notes)


def _refuse_old_workbook(path: Path, options: Options) -> Sheet:
    raise RewardError(
        "this is an old Office file, such as .xls, or one with a password. Save it as .xlsx or CSV, with none.",
        code="unsupported",
    )


PARQUET = TableFormat(b"PAR1", (".parquet",), lambda path, _: tidied(read_parquet(path)), about="Parquet")
XLSX = TableFormat(ZIP, (".xlsx", ".xlsm"), read_workbook, holds=is_workbook, about="Excel, with the extra `xlsx`")
NPZ = TableFormat(ZIP, (".npz",), lambda path, _: read_npz(path), about="NumPy archives")
# It has no suffix, since an .npy file in a folder is more likely to be weights.
NPY = TableFormat(b"\x93NUMPY", (), lambda path, _: read_npy(path), about="One NumPy array, but not in a folder")
TEXT = TableFormat(
    b"",
    (".csv", ".tsv", ".json", ".jsonl", ".ndjson"),
    _read_text,
    about="CSV, JSON, JSON Lines, and what a training loop printed",
)

FORMATS = (
    PARQUET,
    XLSX,
    NPZ,
    NPY,
    FEATHER,
    FEATHER_1,
    ARROW_STREAM,
    TableFormat(b"\xd0\xcf\x11\xe0", (), _refuse_old_workbook),
    TEXT,  # last, as it has no signature
)


def format_of(path: Path) -> TableFormat:
    """The format of a file, or of what it unpacks to. Any compressed zip file counts as npz."""
    start = first_bytes(path, max(len(known.signature) for known in FORMATS))
    return next(known for known in FORMATS if start.startswith(known.signature) and known.holds(path))


def read_sheet(path: Path, options: Options) -> Sheet:
    """The table in a file, whatever the file's name."""
    table_format = format_of(path)
    if table_format is TEXT or not is_compressed(path):
        return table_format.read(path, options)
    with TemporaryDirectory() as folder:  # a binary format is not read from start to end
        unpacked = Path(folder) / path.name
        unpacked.write_bytes(all_bytes(path))
        return format_of(unpacked).read(unpacked, options)


def read_dataset(path: Path, options: Options, as_text: Collection[str]) -> Sheet:
    """`read_sheet` for a table that is no log. In a text file, answers and the columns `as_text` stay as written."""
    if format_of(path) is TEXT:
        return _read_text(path, options, as_text, is_dataset=True)
    if format_of(path) is XLSX:
        return read_workbook(path, options, as_text=as_text, is_dataset=True)
    return read_sheet(path, options)


def is_table_file(path: Path) -> bool:
    """Whether a file that was found in a folder is taken for a table. Excel's ~$ files only say that one is open."""
    suffix = path.suffix.lower()
    is_known = suffix in COMPRESSED_SUFFIXES or any(suffix in known.suffixes for known in FORMATS)
    return is_known and not path.name.startswith("~$")


def is_zipped_table(path: Path) -> bool:
    """Whether a zip file is one table, a workbook or NumPy's arrays, and so no archive of files."""
    return is_workbook(path) or is_npz(path)


def is_parquet(path: Path) -> bool:
    """Whether a file is Parquet and not compressed, so that it can be read a piece at a time."""
    return has_signature(path, PARQUET.signature)
