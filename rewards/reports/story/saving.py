"""Users' stories on the disk. Each is one file in its author's workspace, edited in place, with its history beside it.

Its reference is `story:ID`. Whoever has that can read the story, and only its own workspace writes it. The first
release kept every version as an upload, `stored:FOLDER/story.toml`. Those are still read, and never written.
"""

import re
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from rewards.core.errors import RewardError, located, quoted
from rewards.core.files import atomic
from rewards.reports.story.model import MAX_BYTES, Story
from rewards.workspace import library
from rewards.workspace.hosting import data_folder

MOST_UNDO = 50
_OWN = re.compile(r"story:(?P<id>[0-9a-f]{20})")
_UPLOAD, _REPLACED = "story.toml", ".replaced"  # a version of the first release, and the mark beside an outdated one
_WRITING = threading.RLock()  # so that no other tab comes between a read and its write


class StoryHistory(BaseModel):
    """The texts that Undo and Redo go to, nearest last, and the reference of the story that this one is a copy of."""

    source: str | None = None
    past: list[str] = []
    future: list[str] = []


def is_saved(ref: str) -> bool:
    """Whether the story is some user's, as opposed to a shipped one or the draft."""
    return ref.startswith(("story:", "stored:"))


@dataclass(frozen=True)
class SavedStories:
    """The stories of the workspace in `workspace_folder`."""

    workspace_folder: Path

    def refs(self) -> list[str]:
        """Its own stories, the last edited first."""
        refs = (f"story:{path.stem}" for path in _newest_first(list(self._folder.glob("*.toml"))))
        return [ref for ref in refs if _OWN.fullmatch(ref)]

    def owns(self, ref: str) -> bool:
        return _OWN.fullmatch(ref) is not None and self._path(ref).is_file()

    def load(self, ref: str) -> Story:
        """Any saved story, of this workspace or another."""
        if self.owns(ref):
            path = self._path(ref)
        elif found := _OWN.fullmatch(ref):
            elsewhere = list(self.workspace_folder.parent.glob(f"*/stories/{found['id']}.toml"))
            if not elsewhere:
                raise RewardError("that story has been deleted, or is on another machine.", code="not-found")
            path = elsewhere[0]
        elif not ref.startswith("stored:") or not (path := library.path_of(ref)).is_file():
            raise RewardError(f"{quoted(ref)} is not a story.", code="unreadable")
        with located(path.name), path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        return _parsed(data, path.name)

    def add(self, story: Story, source: str | None = None) -> str:
        """Keep a new story, perhaps a copy of the one at `source`, and give its reference."""
        ref = f"story:{secrets.token_hex(10)}"
        self._write(ref, story.with_ids().to_toml(), StoryHistory(source=source))
        return ref

    def change(self, ref: str, edit: Callable[[Story], Story]) -> None:
        """Replace one of its stories by what `edit` makes of it as it now stands, which another tab may have edited."""
        with _WRITING:
            before = self.load(ref)
            old, new = before.to_toml(), edit(before).to_toml()
            if new != old:
                history = self.history(ref)
                past = [*history.past, old][-MOST_UNDO:]
                self._write(ref, new, StoryHistory(source=history.source, past=past))

    def restore(self, ref: str, side: Literal["past", "future"]) -> None:
        """Undo or redo one edit, if there is one."""
        with _WRITING:
            history = self.history(ref)
            take_from, leave_in = (history.past, history.future) if side == "past" else (history.future, history.past)
            if take_from:
                leave_in.append(self.load(ref).to_toml())
                self._write(ref, take_from.pop(), history)

    def history(self, ref: str) -> StoryHistory:
        """It is empty for a story that is not this workspace's."""
        if self.owns(ref):
            with suppress(OSError, ValidationError):
                return StoryHistory.model_validate_json(self._path(ref, ".undo.json").read_bytes())
        return StoryHistory()

    def delete(self, ref: str) -> None:
        """Set one of its stories aside, from where `undelete` brings it back."""
        with _WRITING, located("the story"):
            if self.owns(ref):
                self._path(ref).rename(self._path(ref, ".deleted")).touch()

    def last_deleted(self) -> Story | None:
        with suppress(RewardError, OSError):
            for path in self._deleted():
                return _parsed(path.read_bytes(), path.name)
        return None

    def undelete(self) -> str | None:
        """Bring back the story that was deleted last, and give its reference."""
        with _WRITING, located("the story"):
            for path in self._deleted():
                return f"story:{path.rename(path.with_suffix('.toml')).stem}"
        return None

    @property
    def _folder(self) -> Path:
        return self.workspace_folder / "stories"

    def _path(self, ref: str, suffix: str = ".toml") -> Path:
        return self._folder / (ref.removeprefix("story:") + suffix)

    def _deleted(self) -> list[Path]:
        return _newest_first(list(self._folder.glob("*.deleted")))

    def _write(self, ref: str, text: str, history: StoryHistory) -> None:
        """The history goes first, so that a crash between the two loses no text."""
        if len(text.encode()) > MAX_BYTES:
            raise RewardError(f"a story may have up to {MAX_BYTES:,} bytes. Start another.", code="too-large")
        for suffix, content in (".undo.json", history.model_dump_json()), (".toml", text):
            with atomic(self._path(ref, suffix), overwrite=True) as scratch:
                scratch.write_bytes(content.encode())


def of_first_release() -> list[str]:
    """The last version of each story that the first release stored, newest first."""
    files = [file for file in data_folder.home().glob(f"*/{_UPLOAD}") if not file.with_name(_REPLACED).exists()]
    return [f"stored:{file.parent.name}/{_UPLOAD}" for file in _newest_first(files)]


def _newest_first(paths: list[Path]) -> list[Path]:
    dated = []
    for path in paths:
        with suppress(FileNotFoundError):  # another tab has just deleted it
            dated.append((path.stat().st_mtime_ns, path))
    return [path for _, path in sorted(dated, reverse=True)]


@lru_cache(64)
def _parsed(data: bytes, name: str) -> Story:
    return Story.parse(data, name).with_ids()
