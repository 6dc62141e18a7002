"""A zip or a tar as the folder that it holds.

We write each member ourselves, as a plain file below a new temporary folder. So no link is ever made, and no name
leads out of that folder. Sizes are checked before anything is written for them.

The folder goes once it is read, or when the process ends if the run has frames or stays on disk. So every command
unpacks a large archive again. An archive inside another is not opened, nor is a zip with a password or one packed in
another way than deflate or LZMA. A link or a device is refused if it has a log's suffix, and else named in a note.
"""

import lzma
import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rewards.core.errors import RewardError, listed, located, quoted
from rewards.core.files import inside, legible, stamp_of
from rewards.core.notes import Note
from rewards.core.run import storage
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.io.folders import has_log_suffix, is_hidden, is_one_log
from rewards.io.reader import Source, reader_of_path
from rewards.io.tables.file_bytes import ZIP, first_bytes, has_signature, unpacked
from rewards.io.tables.formats import is_zipped_table

MAX_MEMBERS = 20_000
MAX_BYTES = 4 * 2**30  # once unpacked
MAX_GROWTH = 200  # times the archive's own size, for what unpacks to more than `ALWAYS_UNPACKED_BYTES`
ALWAYS_UNPACKED_BYTES = 2**28
_CHUNK_BYTES = 2**14  # small, since zipfile unpacks all that it reads of LZMA, whatever size the member declares
_MAX_READ_BYTES = 2**20  # of a tar at once
_HUB_NAME = re.compile(r"\w[\w.-]{0,95}(/\w[\w.-]{0,95})?", re.ASCII)
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA)
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, ValueError, RuntimeError)


class _Member(NamedTuple):
    name: str
    open: Callable[[], Any] | None  # None for a link, a device or the like


class _Unpacked(NamedTuple):
    archive: tuple[Path, tuple[int, ...]]  # its path and stamp
    folder: TemporaryDirectory[str]
    links: list[str]

    @property
    def root(self) -> Path:
        return Path(self.folder.name).resolve() / self.archive[0].name


# What a run goes on reading, such as steps that stay on disk or frames, is kept until the process ends.
_in_use: list[_Unpacked] = []


def is_archive(path: Path) -> bool:
    """Whether a file is a zip or a tar, whatever its name, and is not itself a log or a table, as npz is."""
    start = first_bytes(path, 265)
    is_tar = start[257:] in (b"ustar\x0000", b"ustar  \0")
    if not is_tar and not (_is_zip(path) and not is_zipped_table(path)):
        return False
    return reader_of_path(path, "file") is None


def read_archive(source: Source, read: Callable[[Source], Run]) -> Run:
    """The run that `read` makes of what the archive holds. Messages name a member as if the archive were a folder."""
    with located(source.shown):
        held = _unpack(source.path.resolve())
    root = held.root
    try:
        _refuse_model_folders(root, source.shown)
        top = _top_of(root)
        shown = legible(str(Path(source.shown, top.relative_to(root))))
        run = read(replace(source, files={top: shown}, boundary=root))
        if (run.frames or not run.in_memory) and held not in _in_use:
            _in_use.append(held)
    except RewardError as error:
        _rename_in(error, str(root), source.shown)
        raise
    finally:
        if held not in _in_use:
            held.folder.cleanup()
    notes = [note._replace(text=note.text.replace(str(root), source.shown)) for note in run.coded_notes]
    if held.links:
        notes.append(Note("files-left-out", f"Left out, as links, which are never followed: {listed(held.links, 6)}."))
    return run.replace(notes=notes, origin=run.origin.replace(str(root), source.shown), name=source.name)


def _is_zip(path: Path) -> bool:
    return has_signature(path, ZIP, b"PK\x05\x06")  # the second starts an empty one


def _unpack(archive: Path) -> _Unpacked:
    state = archive, stamp_of(archive)
    if kept := next((held for held in _in_use if held.archive == state and held.root.exists()), None):
        return kept
    held = _Unpacked(state, TemporaryDirectory(prefix="reward-desk-", ignore_cleanup_errors=True), [])
    root = held.root
    allowed = min(MAX_BYTES, max(ALWAYS_UNPACKED_BYTES, MAX_GROWTH * archive.stat().st_size))
    try:
        root.mkdir()
        with closing(_zip_members(archive, allowed) if _is_zip(archive) else _tar_members(archive, allowed)) as members:
            for member in members:
                _write(member, root, held.links)
    except BaseException as error:
        held.folder.cleanup()
        if isinstance(error, _DAMAGE) and not isinstance(error, RewardError):
            raise RewardError(f"the archive is cut short or damaged ({error}).", code="unreadable") from None
        raise
    return held


def _write(member: _Member, root: Path, links: list[str]) -> None:
    path = inside(root, member.name)
    parts = path.relative_to(root).parts
    if member.open is None:
        if has_log_suffix(path) or path.name == storage.SPEC:
            cause = f"{quoted(member.name)} is a link, which is never followed. Pack the file itself."
            raise RewardError(cause, code="not-allowed")
        if not any(map(is_hidden, parts)):
            links.append(legible("/".join(parts)))
        return
    if "__MACOSX" in parts or path.name.startswith("._"):  # macOS's notes on each file, under that file's suffix
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with member.open() as packed, path.open("xb") as file:
            shutil.copyfileobj(packed, file, _CHUNK_BYTES)
    except (FileExistsError, NotADirectoryError):
        raise RewardError(f"it has two members in the place of {quoted(member.name)}.", code="ambiguous") from None
    except OSError as error:
        cause = f"{quoted(member.name)} can't be unpacked into the temporary folder: {error.strerror or error}."
        raise RewardError(cause, code="file-system") from None


def _check_limits(members: int, size: int, allowed: int) -> None:
    if members > MAX_MEMBERS:
        raise RewardError(f"an archive may have up to {MAX_MEMBERS:,} members. Unpack it first.", code="too-large")
    if size > allowed:
        limit = f"{MAX_BYTES / 2**30:g} GiB" if size > MAX_BYTES else f"{MAX_GROWTH} times its own size"
        raise RewardError(f"an archive may unpack to {limit} at most. Unpack it first.", code="too-large")


def _zip_members(path: Path, allowed: int) -> Generator[_Member]:
    """zipfile gives no more of a member than the size that it declares."""
    with zipfile.ZipFile(path) as archive:
        entries = archive.infolist()
        _check_limits(len(entries), sum(entry.file_size for entry in entries), allowed)
        for entry in entries:
            if entry.filename.endswith(("/", "\\")):
                continue
            if entry.flag_bits & 1:
                raise RewardError("the archive needs a password. Unpack it first.", code="unsupported")
            if entry.compress_type not in _ZIP_METHODS:
                cause = f"{quoted(entry.filename)} is packed in another way than deflate or LZMA. Unpack it first."
                raise RewardError(cause, code="unsupported")
            is_link = stat.S_ISLNK(entry.external_attr >> 16)
            yield _Member(entry.filename, None if is_link else partial(archive.open, entry))


def _tar_members(path: Path, allowed: int) -> Generator[_Member]:
    with unpacked(path) as file:
        stream = _TarStream(file.read, allowed)
        with tarfile.open(fileobj=stream, mode="r:") as archive:  # type: ignore[call-overload]
            size = 0
            for count, entry in enumerate(archive, 1):
                size += abs(entry.size)
                _check_limits(count, size, allowed)
                if not entry.isdir():
                    yield _Member(entry.name, partial(archive.extractfile, entry) if entry.isfile() else None)
        stream.check_end()


class _TarStream:
    """A tar's bytes, as tarfile reads them. It would trust a header of any length, and end quietly at a damaged one."""

    def __init__(self, read: Callable[[int], bytes], allowed: int) -> None:
        self._read, self._allowed = read, allowed
        self._position = 0
        self._last_read = b""

    def tell(self) -> int:
        return self._position

    def seekable(self) -> bool:
        return True

    def seek(self, position: int) -> None:
        """Forwards only."""
        if position < self._position:
            raise tarfile.ReadError("its members overlap")
        while self._position < position and self.read(min(position - self._position, _MAX_READ_BYTES)):
            pass

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _MAX_READ_BYTES:
            raise tarfile.ReadError("a header is too long")
        _check_limits(0, self._position, self._allowed)
        self._last_read = self._read(size)
        self._position += len(self._last_read)
        return self._last_read

    def check_end(self) -> None:
        """A tar ends in blocks of zeros. Reading on to the last also checks a compressed one's checksum."""
        if len(self._last_read) < tarfile.BLOCKSIZE:
            raise tarfile.ReadError("it has no end")
        while self._last_read:
            if any(self._last_read):
                raise tarfile.ReadError("a header is not valid")
            self.read(_CHUNK_BYTES)


def _top_of(root: Path) -> Path:
    """Past any folders that hold nothing but one more folder, or one file."""
    while root.is_dir() and not storage.is_run(root):
        entries = [path for path in root.iterdir() if not is_hidden(path.name)]
        if len(entries) != 1 or is_one_log(root):
            break
        root = entries[0]
    return root


def _refuse_model_folders(root: Path, shown: str) -> None:
    """A spec may name a reward model by its folder. That would be outside the archive."""
    for file in root.rglob(storage.SPEC):
        try:
            signals = Spec.load(file).model.signals.values()
        except RewardError:
            continue  # whatever reads it will say so
        for model in filter(None, (signal.model for signal in signals)):
            if not _HUB_NAME.fullmatch(model) or Path(model).exists():
                raise RewardError(
                    f"a spec in an archive may name a model on the hub, but not the folder {quoted(model, 200)}. "
                    "If you trust it, unpack it first.",
                    code="not-allowed",
                    place=str(Path(shown, file.relative_to(root))),
                )


def _rename_in(error: RewardError, old: str, new: str) -> None:
    """For a reader that names a file by its path, and not by what it was told to call it."""
    error.args = (str(error).replace(old, new),)
    error.cause = error.cause.replace(old, new)
    error.place = error.place and error.place.replace(old, new)
