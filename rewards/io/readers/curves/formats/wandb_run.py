"""The history in a W&B run's own file, run-ID.wandb."""

import json
import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from rewards.core.errors import RewardError, listed
from rewards.core.notes import Note
from rewards.io.options import Options
from rewards.io.readers.curves.formats.damage import BrokenRecord
from rewards.io.readers.curves.formats.records import history_of, numbers_in
from rewards.io.readers.curves.formats.wandb_messages import record_class
from rewards.io.readers.curves.series import History

SIGNATURE = b":W&B\xe1\xbe"  # a version byte follows
TABLES = "files/media/table"
_BLOCK = 32768
_HEADER = struct.Struct("<IHB")  # of a piece: its checksum, length and type
_WHOLE, _FIRST, _MIDDLE, _LAST = range(1, 5)
_NOT_FINITE = ("NaN", "Infinity", "-Infinity")


def read_wandb(path: Path, options: Options) -> History:
    """The numbers that the run logged, as far as the file is sound. Notes name its tables and other media."""
    from google.protobuf.message import DecodeError

    name, records, notes = "", [], []
    tables: dict[str, None] = {}
    media: dict[str, None] = {}
    try:
        for offset, data in _records(path):
            try:
                record = record_class().FromString(data)
                values = _values(record.history.item)
            except (DecodeError, ValueError, TypeError, RecursionError):
                raise BrokenRecord(offset) from None
            name = str(record.run.display_name) or name
            for key in _media_in(values):
                is_table = str(values.get(f"{key}/_type")).startswith(("table", "incremental-table"))
                (tables if is_table else media)[key] = None
                values = {other: value for other, value in values.items() if not other.startswith(f"{key}/")}
            if values:
                records.append(numbers_in(values))
    except BrokenRecord as broken:
        notes.append(broken.note(path, records[-1].get("_step", len(records)) if records else None))
    if tables:
        text = f"The run also logged tables: {listed(tables)}. To score their rows, open {TABLES} in the run's folder."
        notes.append(Note("tables-beside", text))
    if media:
        notes.append(Note("curves-left-out", f"Left out, as they are not scalars: {listed(media, 5)}."))
    return replace(history_of(records, options, notes), run=name)


def _values(items: Any) -> dict[str, Any]:
    """What one call of `log` gave, with nested names as 'outer/inner'."""
    values: dict[str, Any] = {}
    for item in items:
        key = item.key + "/".join(item.nested_key)
        if text := item.value_json or item.json:
            value = json.loads(text)
            values[key] = float(value) if value in _NOT_FINITE else value
        elif item.HasField("number") or item.HasField("integer"):
            values[key] = item.number or item.integer
        if isinstance(values.get(key), dict):
            values |= {f"{key}/{inner}": value for inner, value in values.pop(key).items()}
    return values


def _media_in(values: dict[str, Any]) -> list[str]:
    return [key.removesuffix("/_type") for key in values if key.endswith("/_type")]


def _records(path: Path) -> Iterator[tuple[int, bytes]]:
    """Each record with its offset. The file is a LevelDB log: blocks of pieces, one or more a record."""
    with path.open("rb") as file:
        start = file.read(len(SIGNATURE) + 1)
        if not start.startswith(SIGNATURE) or len(start) == len(SIGNATURE):
            raise BrokenRecord(0)
        if start[-1] != 0:
            raise RewardError(f"it is in version {start[-1]} of W&B's format, and only 0 is read.", code="newer-format")
        pieces: list[bytes] = []
        offset = 0
        while True:
            if (room := -file.tell() % _BLOCK) < _HEADER.size:
                file.read(room)
            if not pieces:
                offset = file.tell()
            header = file.read(_HEADER.size)
            if not header and not pieces:
                return
            if len(header) < _HEADER.size:
                raise BrokenRecord(offset, is_cut_short=True)
            checksum, length, kind = _HEADER.unpack(header)
            data = file.read(length)
            if len(data) < length:
                raise BrokenRecord(offset, is_cut_short=True)
            expected = (_MIDDLE, _LAST) if pieces else (_WHOLE, _FIRST)
            if kind not in expected or zlib.crc32(data, zlib.crc32(header[-1:])) != checksum:
                raise BrokenRecord(offset)
            pieces.append(data)
            if kind in (_WHOLE, _LAST):
                yield offset, b"".join(pieces)
                pieces = []
