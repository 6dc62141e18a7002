"""Reading text, and writing so that a failure never leaves half a file or replaces one unasked."""

import math
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rewards.core.errors import RewardError, located

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

# Where the app's own files are: inside the package once installed, else the checkout.
_PACKAGE = Path(__file__).resolve().parent.parent
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app" / "app.py").exists() else _PACKAGE.parent
HOME_VARIABLE = "REWARD_DESK_HOME"  # where to keep uploads and caches, in place of the user's own folders

# In order of preference, for bytes that are valid in several. "utf_16" is either byte order, with its mark.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "utf_16_le"]
_ASCII_PAIR = re.compile(r"[\t-~]{2}")


def decode(data: bytes) -> str:
    r"""The text that `data` holds in UTF-8, UTF-16 or Windows-1252, without a byte order mark. Other bytes raise.

    >>> decode(b"caf\xc3\xa9"), decode(b"caf\xe9"), decode(b"c\0a\0f\0\xe9\0")
    ('café', 'café', 'café')
    """
    from charset_normalizer import from_bytes

    # The library reads the bytes in each encoding in which they are valid. Its verdict on how much a reading looks
    # like prose (`threshold`, `best`) is not used: on logs with code or emoji it refuses or garbles valid UTF-8.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, steps=1, threshold=math.inf, preemptive_behaviour=False)
    readings = [reading for match in matches for reading in (match, *match.submatch)]
    readings.sort(key=lambda reading: _ENCODINGS.index(reading.encoding))
    chosen = next(filter(_is_text, readings), None)
    if chosen is None:
        cause = "it has NUL bytes" if b"\0" in data else "it is not UTF-8 or Windows-1252"
        raise RewardError(f"this is not text: {cause}.", code="unreadable")
    return str(chosen)


def _is_text(reading: "CharsetMatch") -> bool:
    """Nearly any bytes are valid as UTF-16 without a mark, but only real text has ASCII characters side by side."""
    text = str(reading)
    return "\0" not in text and (reading.encoding != "utf_16_le" or _ASCII_PAIR.search(text) is not None)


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
