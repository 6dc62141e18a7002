"""A large CSV or JSON Lines file as Parquet parts, converted a block at a time and kept for the next opening."""

import gzip
import math
import os
import re
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from rewards.core import progress
from rewards.core.errors import RewardError
from rewards.core.files import atomic, decode
from rewards.core.run.parts import disk_cache
from rewards.core.run.parts.pieces import stamp_of
from rewards.io.options import Options
from rewards.io.tables.array_notes import array_dimensions
from rewards.io.tables.delimited import layout_of
from rewards.io.tables.file_bytes import first_text, gzip_errors, is_gzipped
from rewards.io.tables.formats import TEXT, format_of
from rewards.io.tables.sheet import Sheet
from rewards.io.tables.text import decimal_mark_of, is_json, sheet_of_text
from rewards.io.tables.texts import with_chats_as_text

_MB = 2**20
LARGE_BYTES = 96 * _MB
BLOCK_BYTES = 16 * _MB
_QUOTED_CELL = re.compile(rb'"(?<![^\n,;\t|]")(?:[^"]++|"")*+(?:"|\Z)')
_CONVERSION = 2  # raise it when the same file would give other parts
_GZIP_RATIO = 4  # about how many times smaller gzip makes a log


def head_of_large(path: Path, options: Options) -> Sheet | None:
    """The first rows of a large text file that has a row a line; None for any other file."""
    if path.stat().st_size * (_GZIP_RATIO if is_gzipped(path) else 1) <= LARGE_BYTES:
        return None
    try:
        if format_of(path) is not TEXT:
            return None
        with closing(_blocks(path, min(BLOCK_BYTES, _MB))) as blocks:
            block, _ = next(blocks)
        text = decode(block)
        sheet = sheet_of_text(text, options)
    except RewardError:
        return None  # reading it whole will work, or say why not
    has_a_row_a_line = not is_json(text) or len(sheet.table) == len(text.strip().split("\n"))
    return sheet if has_a_row_a_line and b"\n" in block and b"\0" not in block else None


def converted(path: Path, options: Options) -> list[Path]:
    """The Parquet parts of a text file, in order. They are written to the cache unless they are there."""
    used = {key: options.get(key) for key in ("episode", "agent", "decimal")}
    folder = disk_cache.DiskCache(path.resolve(), stamp_of(path), used).path(f"parts-{_CONVERSION}")
    if not folder.is_dir():
        try:
            with atomic(folder, overwrite=True) as scratch:
                scratch.mkdir()
                _convert(path, dict(options), scratch, ())
                if spoiled := _partly_lists(scratch):  # read whole, they would be text throughout
                    _convert(path, dict(options), scratch, spoiled)
        except RewardError as error:
            if error.place != str(folder):
                raise
            raise RewardError(error.cause, code=error.code) from None  # the user knows the file, not the cache
        disk_cache.prune()
    os.utime(folder)
    return sorted(folder.glob("*.parquet"))


def _partly_lists(folder: Path) -> list[str]:
    """The columns whose cells are arrays of some dimensions in one part, and something else in another."""
    dimensions: dict[str, set[int]] = {}
    for part in folder.iterdir():
        for field in pq.read_schema(part):
            if not pa.types.is_null(field.type):
                dimensions.setdefault(field.name, set()).add(array_dimensions(field.type))
    return [name for name, found in dimensions.items() if len(found) > 1]


def _convert(path: Path, options: dict[str, str], folder: Path, as_text: Sequence[str]) -> None:
    """Write a part for each block. The first block that shows the decimal mark sets it in `options`."""
    header = ""  # a CSV's first lines, which are put before each later block
    lines = 0
    megabytes = math.ceil(path.stat().st_size / _MB)
    for index, (block, bytes_read) in enumerate(_blocks(path, BLOCK_BYTES)):
        text = decode(block)
        skipped = lines - header.count("\n")
        is_delimited = bool(header) or not is_json(text)
        if text.strip():
            if is_delimited and "decimal" not in options and (mark := decimal_mark_of(header + text, skipped)):
                options["decimal"] = mark
            sheet = sheet_of_text(header + text, options, skipped, as_text=as_text)
            _write_part(with_chats_as_text(sheet.table), folder / f"{index:06}.parquet")
        if index == 0 and is_delimited:
            _, _, header_end = layout_of(text)
            header = text[:header_end]
        lines += text.count("\n")
        progress.report("Converting, in MB", math.ceil(bytes_read / _MB), megabytes)


def _write_part(table: pa.Table, path: Path) -> None:
    """A column that is blank in this part has whatever type the others give it."""
    columns = [pa.nulls(len(column)) if column.null_count == len(column) else column for column in table.columns]
    pq.write_table(pa.table(columns, table.column_names), path, use_dictionary=False)


def _blocks(path: Path, size: int) -> Generator[tuple[bytes, int]]:
    """Whole rows, and how much of the file is read. In a CSV, a line end between quotes ends no row."""
    has_quoted_cells = not is_json(first_text(path))
    rest = b""
    with gzip_errors(), path.open("rb") as raw, gzip.open(raw) if is_gzipped(path) else raw as file:
        while data := file.read(size):
            data = rest + data
            end = _last_row_end(data) if has_quoted_cells else data.rfind(b"\n") + 1
            rest = data[end:]
            if len(rest) > 4 * size:
                raise RewardError(
                    f"a row runs on for over {len(rest):,} bytes. Is a quotation mark not closed?", code="unreadable"
                )
            if end:
                yield data[:end], raw.tell()
        if rest:
            yield rest, raw.tell()


def _last_row_end(data: bytes) -> int:
    """A quotation mark opens a cell only at its start; elsewhere, as in 5" disk, it is a plain character."""
    end = data.rfind(b"\n") + 1
    if b'"' in data:
        for cell in _QUOTED_CELL.finditer(data):
            if cell.start() < end <= cell.end():
                return _last_row_end(data[: cell.start()])
    return end
