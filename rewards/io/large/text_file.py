"""A large CSV or JSON Lines file as Parquet parts, converted a block at a time and kept for the next opening."""

import gzip
import os
import re
import zlib
from collections.abc import Generator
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
from rewards.io.tables.delimited import layout_of
from rewards.io.tables.sheet import Sheet, decimal_mark_of, is_gzipped, is_json, read_text, sheet_of_text

LARGE_BYTES = 96 * 2**20
BLOCK_BYTES = 24 * 2**20
_QUOTED = re.compile(rb'"(?<![^\n,;\t|]")(?:[^"]++|"")*+(?:"|\Z)')
_PACKED = 4  # about how many times smaller gzip makes a log


def head_of_large(path: Path, options: Options) -> Sheet | None:
    """The first rows of a large text file that has a row a line; None for any other file."""
    if path.stat().st_size * (_PACKED if is_gzipped(path) else 1) <= LARGE_BYTES:
        return None
    try:
        with closing(_blocks(path, min(BLOCK_BYTES, 2**20))) as blocks:
            block, _ = next(blocks)
        text = decode(block)
        sheet = sheet_of_text(text, options)
    except RewardError:
        return None  # reading it whole will work, or say why not
    by_line = not is_json(text) or len(sheet.table) == len(text.strip().split("\n"))
    return sheet if by_line and b"\n" in block and b"\0" not in block else None


def converted(path: Path, options: Options) -> list[Path]:
    used = {key: options.get(key) for key in ("episode", "agent", "decimal")}
    folder = disk_cache.DiskCache(path.resolve(), stamp_of(path), used).path("parts")
    if not folder.is_dir():
        try:
            with atomic(folder, overwrite=True) as scratch:
                scratch.mkdir()
                _convert(path, dict(options), scratch)
        except RewardError as error:
            raise RewardError(str(error).removeprefix(f"{folder}: ")) from None
        disk_cache.prune()
    os.utime(folder)
    return sorted(folder.glob("*.parquet"))


def _convert(path: Path, options: dict[str, str], folder: Path) -> None:
    header, lines, megabytes = "", 0, -(-path.stat().st_size // 2**20)
    for number, (block, read) in enumerate(_blocks(path, BLOCK_BYTES)):
        text, skipped = decode(block), lines - header.count("\n")
        if text.strip():
            if (
                (header or not is_json(text))
                and "decimal" not in options
                and (mark := decimal_mark_of(header + text, skipped))
            ):
                options["decimal"] = mark
            table = sheet_of_text(header + text, options, skipped).table
            # A column that is blank in this block has whatever type the others give it.
            columns = [pa.nulls(len(it)) if it.null_count == len(it) else it for it in table.columns]
            pq.write_table(pa.table(columns, table.column_names), folder / f"{number:06}.parquet", use_dictionary=False)
        if not number and not is_json(text):
            header = text[: layout_of(text)[2]]
        lines += text.count("\n")
        progress.report("Converting, in MB", -(-read // 2**20), megabytes)


def _blocks(path: Path, size: int) -> Generator[tuple[bytes, int]]:
    """Whole rows, and how much of the file is read. In a CSV, a line end between quotes ends no row."""
    quoted, rest = not is_json(read_text(path, 4096)), b""
    with path.open("rb") as raw, gzip.open(raw) if is_gzipped(path) else raw as file:
        while True:
            try:
                data = file.read(size)
            except (EOFError, zlib.error, gzip.BadGzipFile):
                raise RewardError("the gzip file is cut short or damaged.") from None
            if not data:
                break
            data = rest + data
            end = _last_row_end(data) if quoted else data.rfind(b"\n") + 1
            rest = data[end:]
            if len(rest) > 4 * size:
                raise RewardError(f"a row runs on for over {len(rest):,} bytes. Is a quotation mark not closed?")
            if end:
                yield data[:end], raw.tell()
        if rest:
            yield rest, raw.tell()


def _last_row_end(data: bytes) -> int:
    """A quotation mark opens a cell only at its start; elsewhere, as in 5" disk, it is a plain character."""
    end = data.rfind(b"\n") + 1
    for cell in _QUOTED.finditer(data) if b'"' in data else ():
        if cell.start() < end <= cell.end():
            return _last_row_end(data[: cell.start()])
    return end
