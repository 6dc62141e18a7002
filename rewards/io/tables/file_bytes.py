"""A file's bytes or text, unpacked if it is gzipped, and never more than fits in memory."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from rewards.core.errors import RewardError
from rewards.core.files import decode

MAX_TEXT_BYTES = 2**30
_CHUNK_BYTES = 2**24
_PEEK_BYTES = 4096


def is_gzipped(path: Path) -> bool:
    """Whether the file is gzipped, whatever its name."""
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


@contextmanager
def gzip_errors() -> Iterator[None]:
    """Turn what gzip raises for a damaged file into a `RewardError`."""
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise RewardError("the gzip file is cut short or damaged.", code="unreadable") from None


def first_bytes(path: Path, count: int) -> bytes:
    """The start of a file of any size."""
    with gzip_errors(), _opened(path) as file:
        return file.read(count)


def all_bytes(path: Path) -> bytes:
    """The whole file. One that holds or unpacks to over `MAX_TEXT_BYTES` is an error."""
    _check_size(path.stat().st_size)
    data = bytearray()
    with gzip_errors(), _opened(path) as file:
        while chunk := file.read(_CHUNK_BYTES):
            data += chunk
            _check_size(len(data))
    return bytes(data)


def read_text(path: Path) -> str:
    """The whole file as text. An empty one is an error."""
    text = decode(all_bytes(path))
    if not text.strip():
        raise RewardError("the file is empty.", code="missing-data")
    return text


def first_text(path: Path) -> str:
    """The start of a file, good only for looking for ASCII in it, whatever its encoding."""
    return first_bytes(path, _PEEK_BYTES).replace(b"\0", b"").decode(errors="ignore")


def _opened(path: Path) -> BufferedIOBase:
    return gzip.open(path) if is_gzipped(path) else path.open("rb")


def _check_size(size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise RewardError(
            "a file of this kind may hold up to 1 GiB. A step table in UTF-8 CSV, JSON Lines or Parquet has no limit.",
            code="too-large",
        )
