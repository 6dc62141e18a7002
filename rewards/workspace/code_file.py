"""The user's code file, which only the command line can name, followed from save to save."""

import hashlib
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rewards.core.cache import Cache
from rewards.core.code import Code, load_code
from rewards.core.code.loading import CodeError
from rewards.core.errors import RewardError
from rewards.core.files import Stamp, stamp
from rewards.workspace.hosting import server

_MOST_VERSIONS = 8  # kept for baselines. Each holds whatever its file loaded


@dataclass(frozen=True, eq=False)
class Save:
    """The file as it was once saved: its functions, or why it did not load."""

    files: Mapping[Path, Stamp]  # it, and the user's modules that it imports
    code: Code | None = None
    problem: RewardError | None = None

    @property
    def is_stale(self) -> bool:
        """Whether there has been a later save."""
        return any(stamp(path) != was for path, was in self.files.items())


class CodeFile:
    """Each save is run once, for all viewers. `last_good` is the latest code that has scored a run."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.last_good: Code | None = None
        self._latest: Save | None = None
        self._lock = threading.Lock()
        self._versions = Cache(entries=_MOST_VERSIONS, budget=_MOST_VERSIONS)

    def latest(self) -> Save:
        """The file as it stands."""
        with self._lock:
            if self._latest is None or self._latest.is_stale:
                self._latest = self._load()
            return self._latest

    def keep(self, code: Code) -> str:
        """Hold on to one save's functions, and give the name that `version` finds them by, in any process."""
        digests = sorted((name, function.digest) for name, function in code.functions.items())
        name = hashlib.sha256(repr((digests, sorted(code.weights.items()))).encode()).hexdigest()[:12]
        self._versions.put(name, code, 1)
        return name

    def version(self, name: str) -> Code | None:
        """The functions that were kept under `name`. None after a restart, or once newer ones have displaced them."""
        code: Code | None = self._versions.get(name)
        return code

    def _load(self) -> Save:
        files = {self.path: stamp(self.path)}
        try:
            code = load_code(self.path)
        except RewardError as error:
            files |= error.files if isinstance(error, CodeError) else {}
            message = str(error).replace(str(self.path), self.path.name)  # a visitor need not see its folder
            return Save(files, problem=RewardError(message, code=error.code))
        return Save(files | dict(code.files), code)


def named() -> CodeFile | None:
    """The file that was named when the server started, if any."""
    path = server.started_with().code
    return None if path is None else _code_file(path)


@cache
def _code_file(path: str) -> CodeFile:
    return CodeFile(Path(path))
