"""Reading text, and writing so that a failure never leaves half a file or replaces one unasked."""

import codecs
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rewards.core.errors import RewardError, located

# Where the app's own files are: inside the package once installed, else the checkout.
_PACKAGE = Path(__file__).resolve().parent.parent
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app" / "app.py").exists() else _PACKAGE.parent
HOME_VARIABLE = "REWARD_DESK_HOME"  # where to keep uploads and caches, in place of the user's own folders


def decode(data: bytes) -> str:
    """Text from bytes in UTF-8, UTF-16 or a Windows code page."""
    try:
        text = data.decode("utf-8-sig")
        if "\0" not in text:
            return text
    except UnicodeDecodeError:
        pass
    from charset_normalizer import from_bytes

    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data
    match = from_bytes(data, cp_isolation=["utf_16", "utf_16_le"] if wide else ["cp1252"]).best()
    if match is None:
        raise RewardError(f"this is not text: {'it has NUL bytes' if wide else 'it is not UTF-8 or Windows-1252'}.")
    return str(match)


def refuse_existing(path: Path) -> None:
    """Raise unless `path` is free: absent, or an empty folder."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise RewardError("it already exists. Choose another name, or ask to overwrite it.")


@contextmanager
def atomic(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path to write a file or folder at; it becomes `path` only if the block succeeds."""
    with located(str(path)):
        target = path.resolve()
        if not overwrite:
            refuse_existing(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=f".{target.name}-", dir=target.parent))
        new, old = scratch / "new", scratch / "old"
        try:
            yield new
            if new.is_dir() and target.is_dir():
                target.rename(old)
            new.replace(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
            shutil.rmtree(scratch, ignore_errors=True)
