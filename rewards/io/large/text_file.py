"""A large CSV or JSON Lines file as Parquet parts, converted a block at a time and kept for the next opening."""

import math
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from rewards.core import progress
from rewards.core.errors import RewardError, quoted
from rewards.core.files import decode, decode_as, encoding_of, stamp_of
from rewards.core.notes import Note
from rewards.core.run.columns import is_numeric, is_text
from rewards.core.run.parts import disk_cache
from rewards.io.large.stored import NeedsMemory
from rewards.io.options import Options
from rewards.io.tables.array_notes import array_dimensions
from rewards.io.tables.cells.dicts import DICT_NAMES
from rewards.io.tables.file_bytes import WINDOWS_1252, first_text, is_compressed, unpacked
from rewards.io.tables.formats import TEXT, format_of
from rewards.io.tables.records import check_width
from rewards.io.tables.sheet import Sheet
from rewards.io.tables.text import TextBlock, TextTable, is_json
from rewards.io.tables.texts import with_chats_as_text

_MB = 2**20
LARGE_BYTES = 96 * _MB
BLOCK_BYTES = 16 * _MB
_LONGEST_ROW = 64 * _MB
_QUOTED_CELL = re.compile(rb'"(?<![^\n,;\t|]")(?:[^"]++|"")*+(?:"|\Z)')
_FILLED = re.compile(rb'[^\s,;|"]')
_CONVERSION = 4  # raise it when the same file would give other parts
_PACKING_RATIO = 4  # about how many times smaller compression makes a log


class _RawBlock(NamedTuple):
    """Whole rows of a file."""

    data: bytes
    lines_before: int
    bytes_read: int  # of the file as it is stored
    is_last: bool


def head_of_large(path: Path, options: Options) -> Sheet | None:
    """The first rows of a large text file that has a row a line; None for any other file."""
    if path.stat().st_size * (_PACKING_RATIO if is_compressed(path) else 1) <= LARGE_BYTES:
        return None
    try:
        if format_of(path) is not TEXT:
            return None
        with closing(_blocks(path, min(BLOCK_BYTES, _MB))) as blocks:
            block = next(blocks, None)
        if block is None or b"\n" not in block.data or b"\0" in block.data:
            return None
        text = decode(block.data)
        table, _ = TextTable(options).read(text, is_last=block.is_last)
    except RewardError:
        return None  # reading it whole will work, or say why not
    has_a_row_a_line = not is_json(text) or len(table) == sum(1 for line in text.split("\n") if line.strip())
    return Sheet(table) if has_a_row_a_line and len(table) else None


def converted(path: Path, options: Options) -> tuple[list[Path], Sheet]:
    """The Parquet parts of a text file, in order, and its sheet with no table. The parts are kept in the cache.

    Raises `NeedsMemory` if its blocks can't be read apart.
    """
    used = {key: options[key] for key in ("episode", "agent", "decimal") if key in options}
    cache = disk_cache.DiskCache(path.resolve(), stamp_of(path), used)
    parts, facts = cache.kept_folder(f"parts-{_CONVERSION}", lambda folder: _Conversion(path, used, folder).run())
    notes = tuple(Note(code, text) for code, text in facts["notes"])
    sheet = Sheet(pa.table({}), comment=facts["comment"], written_lists=tuple(facts["lists"]), notes=notes)
    return parts, replace(sheet, undecided=facts["undecided"])


class _Conversion:
    """Writes a part for each block, and again for those whose columns turn out to be of another type."""

    def __init__(self, path: Path, options: Options, folder: Path) -> None:
        self._path = path
        self._folder = folder
        self._file = TextTable(options)
        self._blocks: dict[int, TextBlock] = {}
        self._schemas: dict[int, pa.Schema] = {}
        self._dict_columns: set[str] = set()  # that some block has made a column a key of
        self._is_windows_1252: set[bool] = set()  # of each block that is not ASCII

    def run(self) -> dict[str, Any]:
        """Convert the file. Gives what its sheet says beside the table."""
        for number, rows in enumerate(self._reported("Converting, in MB")):
            self._write(number, rows)
        while outdated := {number for number, block in self._blocks.items() if self._file.is_outdated(block)}:
            for number, rows in zip(range(max(outdated) + 1), self._reported("Converting again, in MB"), strict=False):
                if number in outdated:
                    self._write(number, rows)
        kinds = self._agreed_types()
        sheet = self._file.sheet(pa.schema(kinds).empty_table(), self._blocks.values())
        if True in self._is_windows_1252:
            sheet = replace(sheet, notes=(WINDOWS_1252, *sheet.notes))
        return {
            "notes": [note[:2] for note in sheet.notes],
            "comment": sheet.comment,
            "lists": sheet.written_lists,
            "undecided": sheet.undecided,
        }

    def _reported(self, stage: str) -> Iterator[_RawBlock]:
        megabytes = math.ceil(self._path.stat().st_size / _MB)
        for rows in _blocks(self._path, BLOCK_BYTES):
            yield rows
            progress.report(stage, math.ceil(rows.bytes_read / _MB), megabytes)

    def _write(self, number: int, rows: _RawBlock) -> None:
        encoding = encoding_of(rows.data)
        text = decode_as(rows.data, encoding)
        if not rows.data.isascii():
            self._is_windows_1252.add(encoding == "cp1252")
        if len(self._is_windows_1252) > 1:
            raise NeedsMemory("only some of it is UTF-8")
        table, block = self._file.read(text, rows.lines_before, is_last=rows.is_last)
        if self._file.is_outdated(block):  # reading it again would never end
            raise NeedsMemory("its records spell a field in several ways")
        self._blocks[number] = block
        self._dict_columns |= block.readings.keys() - set(table.column_names)
        if len(table):
            table = with_chats_as_text(_without_blank_dicts(table))
            self._schemas[number] = table.schema
            pq.write_table(table, self._folder / f"{number:06}.parquet", use_dictionary=False)

    def _agreed_types(self) -> dict[str, pa.DataType]:
        """A type for each column. What is inside printed dicts and JSON's lists is typed block by block."""
        kinds: dict[str, pa.DataType] = {}
        for schema in dict.fromkeys(self._schemas.values()):
            for field in schema:
                known = kinds.get(field.name, pa.null())
                if pa.types.is_null(known):
                    kinds[field.name] = known = field.type
                if field.name in self._dict_columns or not _go_together(known, field.type):
                    raise NeedsMemory(f"its column {quoted(field.name)} holds values of several kinds")
        check_width(len(kinds))
        return kinds


def _go_together(one: pa.DataType, other: pa.DataType) -> bool:
    if one == other or pa.types.is_null(other) or (is_numeric(one) and is_numeric(other)):
        return True
    return array_dimensions(one) == array_dimensions(other) > 0


def _without_blank_dicts(table: pa.Table) -> pa.Table:
    """Other blocks may show that a column which is blank in this one stands for several."""
    names = [name for name in filter(DICT_NAMES.search, table.column_names) if is_text(table[name].type)]
    return table.drop_columns([name for name in names if table[name].null_count == len(table)])


def _blocks(path: Path, size: int) -> Generator[_RawBlock]:
    """About `size` bytes at a time. Blank rows and a short end join the block before, to keep closing rows whole."""
    held = _RawBlock(b"", 0, 0, is_last=False)
    for data, bytes_read in _whole_rows(path, size):
        if held.data and ((len(data) > size // 2 and _FILLED.search(data)) or len(held.data) > _LONGEST_ROW):
            yield held
            held = _RawBlock(data, held.lines_before + held.data.count(b"\n"), bytes_read, is_last=False)
        else:
            held = held._replace(data=held.data + data, bytes_read=bytes_read)
    if held.data:
        yield held._replace(is_last=True)


def _whole_rows(path: Path, size: int) -> Iterator[tuple[bytes, int]]:
    """Rows, and how much of the file is read. In a CSV, a line end between quotes ends no row."""
    has_quoted_cells = not is_json(first_text(path))
    rest = b""
    with unpacked(path) as file:
        while data := file.read(size):
            data = rest + data
            end = _last_row_end(data) if has_quoted_cells else data.rfind(b"\n") + 1
            rest = data[end:]
            if len(rest) > _LONGEST_ROW:
                raise RewardError(
                    f"a row runs on for over {len(rest):,} bytes. Is a quotation mark not closed?", code="unreadable"
                )
            if end:
                yield data[:end], file.raw.tell()
    if rest:
        yield rest, path.stat().st_size


def _last_row_end(data: bytes) -> int:
    """A quotation mark opens a cell only at its start; elsewhere, as in 5" disk, it is a plain character."""
    end = data.rfind(b"\n") + 1
    cells = list(_QUOTED_CELL.finditer(data)) if b'"' in data else []
    for cell in reversed(cells):
        if cell.start() < end <= cell.end():
            end = data.rfind(b"\n", 0, cell.start()) + 1
        elif cell.end() < end:
            break
    return end
