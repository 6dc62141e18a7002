"""Reading text, and writing so that a failure never leaves half a file or replaces one unasked."""

import codecs
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from rewards.core.errors import RewardError, located, quoted

# Where the app's own files are: inside the package once installed, else the checkout.
_PACKAGE = Path(__file__).resolve().parent.parent
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app" / "app.py").exists() else _PACKAGE.parent
HOME_VARIABLE = "REWARD_DESK_HOME"  # where to keep uploads and caches, in place of the user's own folders

Stamp = tuple[int, int, int] | None  # None for a file that is gone

_MAX_DEPTH = 32  # of a path that a file or an upload names
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]  # "utf-16" has a byte order mark
# Control codes that logs hold, as in a terminal's colours. chardet is shown spaces, or it would call them binary.
# The other codes stay: by those it knows scripts such as Arabic and Devanagari in UTF-16.
_CONTROL_CODES = b"\x01\x02\x03\a\b\v\f\x0f\x18\x1a\x1b\x1c\x1d\x1e\x1f\x7f"
_AS_SPACES = bytes.maketrans(_CONTROL_CODES, b" " * len(_CONTROL_CODES))


def decode(data: bytes) -> str:
    r"""The text that `data` holds in UTF-8, UTF-16 or Windows-1252, without a byte order mark. Other bytes raise.

    >>> decode(b"caf\xc3\xa9"), decode(b"caf\xe9")
    ('café', 'café')
    """
    return decode_as(data, encoding_of(data))


def encoding_of(data: bytes) -> str:
    """Python's name for the encoding that `decode` reads `data` in."""
    import chardet  # not charset-normalizer, which takes some valid UTF-8, such as "Δt → 2", for Windows-1252

    # Every byte is examined, since a log's only accent may be on its last line.
    found = chardet.detect(
        data.translate(_AS_SPACES), include_encodings=_ENCODINGS, max_bytes=len(data) + 1, no_match_encoding=None
    )
    if found["encoding"] is None:
        cause = "it has NUL bytes" if b"\0" in data else "it is not UTF-8 or Windows-1252"
        raise RewardError(f"this is not text: {cause}.", code="unreadable")
    return codecs.lookup(found["encoding"]).name


def decode_as(data: bytes, encoding: str) -> str:
    """The text that `data` holds in a known encoding. Bytes that don't fit it raise, and so does a NUL."""
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        cause = f"byte {error.start + 1:,} is not valid {error.encoding.upper()}"
        raise RewardError(f"the text is cut short or damaged: {cause}.", code="unreadable") from None
    if "\0" in text:
        raise RewardError("this is not text: it has NUL bytes.", code="unreadable")
    return text


def inside(folder: Path, name: str) -> Path:
    """The path in `folder` that a file's own contents call `name`. One that would leave the folder raises.

    Only the name is judged: a symbolic link in the folder is its owner's, since uploads and archives bring none.

    >>> inside(Path("run"), "media/table.json").as_posix()
    'run/media/table.json'
    >>> inside(Path("run"), "../table.json")
    Traceback (most recent call last):
    rewards.core.errors.RewardError: '../table.json' names a file outside the log, which is never read.
    """
    written = PureWindowsPath(name)  # which takes either slash, and knows drives
    if "\0" in name or any(part == ".." or _is_anchor(part) for part in written.parts):
        raise RewardError(f"{quoted(name, 200)} names a file outside the log, which is never read.", code="not-allowed")
    if len(written.parts) > _MAX_DEPTH:
        raise RewardError(f"{quoted(name)} is over {_MAX_DEPTH} folders deep.", code="too-large")
    return folder.joinpath(*written.parts)


def legible(name: str) -> str:
    r"""A file's name as text that can be stored. Bytes that are not UTF-8, as from an older system, become escapes.

    >>> print(legible("caf\udce9.csv"))
    caf\xe9.csv
    """
    return os.fsencode(name).decode(errors="backslashreplace")


def _is_anchor(part: str) -> bool:
    """Whether joining `part` to a path starts afresh from a root or a drive, on any system."""
    return bool(PureWindowsPath(part).anchor)


def stamp_of(path: Path) -> tuple[int, int, int]:
    """Changes when the file does, even if its size and date are put back."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def stamp(path: Path) -> Stamp:
    """The same, for a file that may be gone."""
    try:
        return stamp_of(path)
    except OSError:
        return None


def refuse_existing(path: Path) -> None:
    """Raise unless `path` is free: absent, or an empty folder."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise RewardError("it already exists. Choose another name, or ask to overwrite it.", code="already-exists")


@contextmanager
def atomic(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path to write a file or folder at; it becomes `path` only if the block succeeds.

    An error raised in the block gets `path` as its place.
    """
    with located(str(path)):
        target = path.resolve()
        if not overwrite:
            refuse_existing(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=f".{target.name}-", dir=target.parent))
        new, old = scratch / "new", scratch / "old"
        try:
            yield new
            if new.is_dir() and target.is_dir():  # a rename can't replace a folder that holds anything
                target.rename(old)
            new.replace(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
            shutil.rmtree(scratch, ignore_errors=True)
