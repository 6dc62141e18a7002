"""The user's stories in the data folder. Each edit is a file, and one that an edit has replaced is kept for a while."""

import os
import time
from contextlib import suppress
from pathlib import Path

from rewards.core.errors import RewardError, quoted
from rewards.reports.story.model import Story
from rewards.workspace import library

KEPT_DAYS = 30
_FILE, _MARK = "story.toml", ".replaced"  # the mark's date is when its version was last used


def store(story: Story) -> str:
    """Keep a version, and give its reference. Replaced versions that nobody has used for a while are deleted."""
    ref = library.store_file(_FILE, story.to_toml().encode())
    revive(ref)
    for mark in library.home().glob(f"*/{_MARK}"):
        with suppress(FileNotFoundError):  # another viewer was first
            if time.time() - mark.stat().st_mtime > KEPT_DAYS * 86_400:
                library.discard(_ref(mark))
    return ref


def load(ref: str) -> Story:
    """Read a version. If it is a replaced one, that counts as a use of it."""
    path = library.path_of(ref)
    if not path.is_file():
        raise RewardError(f"{quoted(path.name)} is not a story.", code="unreadable")
    with suppress(OSError):
        os.utime(path.with_name(_MARK))
    return Story.parse(path.read_bytes(), path.name)


def retire(ref: str) -> None:
    """Mark a version that a later one has replaced."""
    with suppress(RewardError):
        if (path := library.path_of(ref)).name == _FILE:
            path.with_name(_MARK).touch()


def revive(ref: str) -> None:
    """Undo `retire`."""
    with suppress(RewardError):
        library.path_of(ref).with_name(_MARK).unlink(missing_ok=True)


def latest() -> list[str]:
    """The reference of the last version of each story, newest first."""
    files = [file for file in library.home().glob(f"*/{_FILE}") if not file.with_name(_MARK).exists()]
    files.sort(key=lambda file: -file.stat().st_mtime)
    return [_ref(file) for file in files]


def _ref(file: Path) -> str:
    return f"stored:{file.parent.name}/{_FILE}"
