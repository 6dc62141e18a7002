"""An Inspect log's header and samples, from a `.eval` zip or from one JSON document.

A log that is still being written gives the samples that it has. If a `.eval` file's samples unpack to over 1 GiB, or
one to over 200 MiB, its summaries are read instead: all the scores, and no completions.
"""

import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from rewards.core.errors import RewardError, located
from rewards.core.files import decode
from rewards.io.readers.llm.signatures import INSPECT_HEADERS
from rewards.io.tables.file_bytes import MAX_TEXT_BYTES, ZIP, first_bytes, read_text
from rewards.io.tables.records import parse_json

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

MAX_UNPACKED_BYTES = MAX_TEXT_BYTES  # of all samples. Past it, their summaries are read instead
MAX_MEMBER_BYTES = 200 * 2**20
_CHUNK_BYTES = 4096  # packed. It bounds what one step can unpack to, whatever size a member claims
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)
_SUMMARIES = "summaries.json"
_DAMAGE = (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, NotImplementedError, UnicodeError, OverflowError)


class InspectFile(NamedTuple):
    """What a log holds, as JSON values."""

    header: Any
    samples: Iterator[tuple[str, Any]]  # each after its place, read as it is asked for
    only_summaries: bool = False  # which have the scores, and no completions


@contextmanager
def opened(path: Path) -> Iterator[InspectFile]:
    """The log in a file, whatever its name."""
    if path.suffix.lower() != ".eval" and first_bytes(path, len(ZIP)) != ZIP:
        log = parse_json(read_text(path))[0]
        yield InspectFile(log, _numbered(log.get("samples") if isinstance(log, dict) else None))
        return
    try:
        with zipfile.ZipFile(path) as archive:
            yield _contents(archive)
    except _DAMAGE as error:
        raise RewardError(f"the Inspect log is cut short or damaged ({error}).", code="unreadable") from None


def _numbered(samples: Any) -> Iterator[tuple[str, Any]]:
    return ((f"sample {number}", it) for number, it in enumerate(samples if isinstance(samples, list) else [], 1))


def _contents(archive: zipfile.ZipFile) -> InspectFile:
    members = {member.filename: member for member in archive.infolist()}  # a sample that was run again comes twice
    header = next((members[name] for name in INSPECT_HEADERS if name in members), None)
    if header is None:
        raise RewardError("it has no header.json, so it is no Inspect log.", code="unreadable")
    samples = [member for name, member in members.items() if name.startswith("samples/") and name.endswith(".json")]
    sizes = [member.file_size for member in samples]
    if sum(sizes) <= MAX_UNPACKED_BYTES and max(sizes, default=0) <= MAX_MEMBER_BYTES:
        return InspectFile(_json(archive, header), ((it.filename, _json(archive, it)) for it in samples))
    if _SUMMARIES not in members:
        raise RewardError("its samples unpack to over 1 GiB, or one of them to over 200 MiB.", code="too-large")
    return InspectFile(_json(archive, header), _numbered(_json(archive, members[_SUMMARIES])), only_summaries=True)


def _json(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    with located(member.filename):
        if member.file_size > MAX_MEMBER_BYTES:
            raise RewardError("it unpacks to over 200 MiB.", code="too-large")
        if member.compress_type not in _METHODS or member.flag_bits & 1:
            raise RewardError("it is encrypted, or packed in a way that Inspect never uses.", code="unreadable")
        data = bytearray()
        with archive.open(member) as file:
            while chunk := file.read(_CHUNK_BYTES):
                data += chunk
        values = parse_json(decode(bytes(data)))
        if len(values) != 1:
            raise RewardError("it should hold one JSON value.", code="unreadable")
        return values[0]
