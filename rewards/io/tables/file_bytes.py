"""A file's bytes or text, unpacked if it is compressed, and never more than fits in memory.

Text is UTF-8, UTF-16 or Windows-1252. Most text in another code page, such as Windows-1251 or GBK, is taken for
Windows-1252, with a note: its numbers are right, but its words are garbled.
"""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa

from rewards.core.errors import RewardError
from rewards.core.files import decode_as, encoding_of
from rewards.core.notes import Note

MAX_TEXT_BYTES = 2**30
ZIP = b"PK\x03\x04"  # what a zip file starts with
WINDOWS_1252 = Note(
    "windows-1252",
    "The file is not UTF-8, and was read as Windows-1252. If its words look garbled, save it as UTF-8.",
)
_CHUNK_BYTES = 2**24
_PEEK_BYTES = 4096


class _Compression(NamedTuple):
    name: str
    signature: bytes  # a pattern
    suffix: str
    open: Callable[[BinaryIO], Any]


_COMPRESSIONS = (
    _Compression("gzip", rb"\x1f\x8b", ".gz", gzip.open),
    _Compression("bzip2", rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", ".bz2", bz2.open),
    _Compression("xz", rb"\xfd7zXZ\x00", ".xz", lzma.open),
    _Compression("Zstandard", rb"\x28\xb5\x2f\xfd", ".zst", lambda file: pa.CompressedInputStream(file, "zstd")),
)
COMPRESSED_SUFFIXES = tuple(compression.suffix for compression in _COMPRESSIONS)


def is_compressed(path: Path) -> bool:
    """Whether the file is compressed by gzip, bzip2, xz or Zstandard, whatever its name."""
    with path.open("rb") as raw:
        return _compression_of(raw) is not None


class Unpacking:
    """An open file, which gives what it unpacks to if it is compressed. Damage is a `RewardError`."""

    def __init__(self, raw: BinaryIO, compression: _Compression | None) -> None:
        self.raw = raw
        self._compression = compression
        self._stream = compression.open(raw) if compression else raw

    def read(self, count: int) -> bytes:
        """The next `count` bytes, or fewer at the end."""
        try:
            return bytes(self._stream.read(count))
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            if self._compression is None or getattr(error, "errno", None):
                raise
            message = f"the {self._compression.name} file is cut short or damaged."
            raise RewardError(message, code="unreadable") from None


@contextmanager
def unpacked(path: Path) -> Iterator[Unpacking]:
    """Open a file, compressed or not, to read it from start to end."""
    with path.open("rb") as raw:
        yield Unpacking(raw, _compression_of(raw))


def has_signature(path: Path, *signatures: bytes) -> bool:
    """Whether the file starts with one of these as it is stored, without unpacking."""
    with path.open("rb") as file:
        return file.read(max(map(len, signatures))).startswith(signatures)


def first_bytes(path: Path, count: int) -> bytes:
    """The start of a file of any size."""
    with unpacked(path) as file:
        return file.read(count)


def all_bytes(path: Path) -> bytes:
    """The whole file. One that holds or unpacks to over `MAX_TEXT_BYTES` is an error."""
    _check_size(path.stat().st_size)
    data = bytearray()
    with unpacked(path) as file:
        while chunk := file.read(_CHUNK_BYTES):
            data += chunk
            _check_size(len(data))
    return bytes(data)


def read_text(path: Path) -> str:
    """The whole file as text. An empty one is an error."""
    return text_and_notes(path)[0]


def text_and_notes(path: Path) -> tuple[str, tuple[Note, ...]]:
    """`read_text`, and a note if the encoding was assumed."""
    data = all_bytes(path)
    encoding = encoding_of(data)
    text = decode_as(data, encoding)
    if not text.strip():
        raise RewardError("the file is empty.", code="missing-data")
    return text, (WINDOWS_1252,) if encoding == "cp1252" else ()


def first_text(path: Path) -> str:
    """The start of a file, good only for looking for ASCII in it, whatever its encoding."""
    return first_bytes(path, _PEEK_BYTES).replace(b"\0", b"").decode("ascii", errors="ignore")


def zip_members(path: Path) -> list[zipfile.ZipInfo]:
    """What a zip file holds. Nothing, if it is damaged or no zip file."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return []


def _compression_of(raw: BufferedReader) -> _Compression | None:
    """For a file that is open at its start, and stays there."""
    start = raw.peek(10)[:10]
    return next((known for known in _COMPRESSIONS if re.match(known.signature, start)), None)


def _check_size(size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise RewardError(
            "a file of this kind may hold up to 1 GiB. A step table in UTF-8 CSV, JSON Lines or Parquet has no limit.",
            code="too-large",
        )
