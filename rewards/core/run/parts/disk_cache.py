"""What was worked out from large files, kept on disk. Any of it may be deleted or damaged at any time.

It is filed under the files' paths, sizes and times of change, so a changed file is read again. Everything has a
checksum, which is checked whenever it is opened. If the folder is full or read-only, sums are not kept, and a log that
needs a copy is refused with that cause.
"""

import hashlib
import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
from platformdirs import user_cache_path

from rewards.core.errors import RewardError
from rewards.core.files import HOME_VARIABLE, atomic
from rewards.core.formula.nodes import Node, walk

VERSION = 4  # raise it when the same question would get another answer
MAX_BYTES = 8 * 2**30
_FOLDERS_ALWAYS_KEPT = 2  # the last used, however large
_ENTRY_NAMES = "[0-9a-f]" * 32 + "-*"  # a digest and a name
_CONTENTS = "contents"  # in a folder: each file's checksum, and the writer's facts
_CHUNK_BYTES = 2**20


class KeptFolder(NamedTuple):
    """A folder in the cache, as it was written."""

    files: list[Path]  # by name
    facts: Any  # what its writer returned


def root() -> Path:
    """The folder that holds it all."""
    home = os.environ.get(HOME_VARIABLE)
    return Path(home) / ".cache" if home else user_cache_path("reward-desk")


def digest(*parts: object) -> str:
    """A file name for `parts` that is the same in every process. A node stands for its whole expression."""
    texts = [_expression(part) if isinstance(part, Node) else repr(part) for part in parts]
    return hashlib.sha256(repr([VERSION, *texts]).encode()).hexdigest()[:32]


def _expression(root: Node) -> str:
    numbers = {item: number for number, item in enumerate(walk([root]))}
    return repr([(item.op, item.data, [numbers[arg] for arg in item.args]) for item in numbers])


class DiskCache:
    """Tables by name, for one state of some files. A table that can't be read or written is worked out again."""

    def __init__(self, *identity: object) -> None:
        self.name = digest(*identity)

    def path(self, name: str) -> Path:
        """Where the table or folder of this name is, or would be."""
        return root() / f"{self.name}-{name}"

    def get(self, name: str) -> pa.Table | None:
        """The table, marked as just used; None if it is absent or damaged."""
        data = _read_checked(self.path(name))
        if data is None:
            return None
        _mark_used(self.path(name))
        return pa.ipc.open_stream(data).read_all()

    def put(self, name: str, table: pa.Table) -> None:
        """Keep the table, if the disk allows."""
        with (
            suppress(RewardError),
            atomic(self.path(name), overwrite=True) as scratch,
            _sealed(scratch) as file,
            pa.ipc.new_stream(file, table.schema) as writer,
        ):
            writer.write_table(table)

    def kept(self, name: str, compute: Callable[[], pa.Table]) -> pa.Table:
        """The table of this name, or else `compute()`, which is then kept."""
        table = self.get(name)
        if table is None:
            table = compute()
            self.put(name, table)
            prune()
        return table

    def kept_folder(self, name: str, write: Callable[[Path], Any]) -> KeptFolder:
        """The folder of this name if every byte of it is as written, or else the one that `write` fills.

        `write` returns facts that JSON can hold. Of several processes, one writes and the others wait for it.
        """
        folder = self.path(name)
        kept = _sound_folder(folder)
        if kept is None:
            from filelock import FileLock

            try:
                root().mkdir(parents=True, exist_ok=True)
                with FileLock(folder.with_name(f".{folder.name}.lock")):
                    kept = _sound_folder(folder) or _written_folder(folder, write)
            except OSError as error:
                raise RewardError(
                    f"it needs a working copy, and the cache folder {root()} can't be written: "
                    f"{os.strerror(error.errno) if error.errno else error}. Mend that, or set {HOME_VARIABLE} to "
                    "another folder.",
                    code="file-system",
                ) from None
            prune()
        _mark_used(folder)
        return kept


def _sound_folder(folder: Path) -> KeptFolder | None:
    data = _read_checked(folder / _CONTENTS)
    if data is None:
        return None
    checksums, facts = json.loads(data.to_pybytes())
    with suppress(OSError):
        if all(_checksum_of(folder / name) == checksum for name, checksum in checksums.items()):
            return KeptFolder([folder / name for name in checksums], facts)
    return None


def _written_folder(folder: Path, write: Callable[[Path], Any]) -> KeptFolder:
    """Only for the holder of the lock. Until its list of contents is written, a folder counts as damaged."""
    shutil.rmtree(folder, ignore_errors=True)
    try:
        folder.mkdir()
        facts = write(folder)
        files = sorted(folder.iterdir())
        contents = json.dumps([{file.name: _checksum_of(file) for file in files}, facts])
        with _sealed(folder / _CONTENTS) as file:
            file.write(contents.encode())
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return KeptFolder(files, json.loads(contents)[1])


def _checksum_of(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


class _Checksummed:
    """A file that is being written, and the checksum of what it holds so far."""

    closed = False  # Arrow asks

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.checksum = 0

    def write(self, data: bytes | pa.Buffer) -> None:
        self._file.write(data)
        self.checksum = zlib.crc32(data, self.checksum)


@contextmanager
def _sealed(path: Path) -> Iterator[_Checksummed]:
    """Yield a file to write to, and then end it with its checksum."""
    with path.open("wb") as file:
        yield (contents := _Checksummed(file))
        file.write(_seal(contents.checksum))


def _read_checked(path: Path) -> pa.Buffer | None:
    """What was written to `_sealed`; None if it is absent or damaged."""
    with suppress(OSError), pa.OSFile(os.fsencode(path)) as file:
        data = file.read_buffer(max(0, file.size() - len(_seal(0))))
        return data if file.read() == _seal(zlib.crc32(data)) else None
    return None


def _seal(checksum: int) -> bytes:
    return b"crc:%08x" % checksum


def _mark_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)


def prune() -> None:
    """Drop the longest unused tables beyond the budget. A folder holds a converted log, and counts apart."""
    with suppress(OSError):
        entries = sorted(root().glob(_ENTRY_NAMES), key=lambda entry: -entry.stat().st_mtime)
        used = 0
        for file in filter(Path.is_file, entries):
            used += file.stat().st_size
            if used > MAX_BYTES:
                file.unlink()
        used = 0
        for rank, folder in enumerate(filter(Path.is_dir, entries)):
            used += sum(file.stat().st_size for file in folder.iterdir())
            if used > MAX_BYTES and rank >= _FOLDERS_ALWAYS_KEPT:
                shutil.rmtree(folder)
