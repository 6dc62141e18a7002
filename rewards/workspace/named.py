"""Rewards that users have saved under a name: plain spec files, in the project folder or in a viewer's workspace.

Their references are `project:STEM` and `named:WORKSPACE/STEM`. Whoever has a reference can read that reward.
Only `NamedRewards` writes.
"""

import hashlib
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cachetools import LRUCache, cached

from rewards.core.code import Code
from rewards.core.errors import RewardError, located, quoted
from rewards.core.files import Stamp, stamp
from rewards.core.run import storage
from rewards.core.run.run import Run
from rewards.core.scoring.features import check_signals
from rewards.core.scoring.unexplained import toml_on, with_unexplained
from rewards.core.spec import document
from rewards.core.spec.spec import Spec
from rewards.workspace import library, reward_files
from rewards.workspace.hosting import data_folder, server
from rewards.workspace.library import RunRef
from rewards.workspace.reward_files import MOST_REWARDS, folded

_PROJECT, _WORKSPACE = "project:", "named:"
_REF = re.compile(r"(?:project:|named:(?P<workspace>[\w-]{1,64})/)(?P<stem>[^./\\\0][^/\\\0]{0,249})")
_WRITING = threading.Lock()  # so that no other tab comes between a check and its write


def is_named(ref: str) -> bool:
    """Whether a reward's reference is that of a named one."""
    return ref.startswith((_PROJECT, _WORKSPACE))


def is_in_project(ref: str) -> bool:
    return ref.startswith(_PROJECT)


def project() -> Path | None:
    """The folder that was named when the server started, if any."""
    folder = server.started_with().project
    return None if folder is None else Path(folder)


def project_ref(path: str) -> str | None:
    """The reference of a file, if it is one of the project's rewards."""
    folder = project()
    return _PROJECT + Path(path).stem if folder and Path(path) in reward_files.reward_paths(folder) else None


def path_of(ref: str) -> Path:
    """Where a named reward's file is, or was."""
    found = _REF.fullmatch(ref)
    if found is None:
        raise RewardError(f"{quoted(ref)} is not the reference of a named reward.", code="bad-value")
    stem, workspace = found["stem"], found["workspace"]
    if workspace is not None and folded(workspace) == server.OWNERS_WORKSPACE and not server.is_private():
        cause = f"the reward {quoted(stem)} belongs to this server's owner, and the server is now shared."
        raise RewardError(cause, code="not-allowed")
    folder = project() if workspace is None else data_folder.workspace_folder(workspace) / "rewards"
    if folder is None:
        cause = f"the reward {quoted(stem)} is in a project folder. Start Reward Desk with --project DIR to use it."
        raise RewardError(cause, code="not-found")
    return folder / f"{stem}.toml"


def name_of(ref: str) -> str:
    """What the user calls a named reward."""
    try:
        path = path_of(ref)
    except RewardError:
        return ref.rpartition("/")[2].removeprefix(_PROJECT)
    return reward_files.name_of(path if path.exists() else _last_seen(path))


def open_reward(ref: str, run: Run, code: Code | None = None) -> Spec:
    """A named reward, to score `run` with. If its file has a fault, it is as a page last showed it."""
    path = path_of(ref)
    if _last_seen(path).exists() and fault_of(ref, run, code) and not _fault(_last_seen(path), run, code):
        path = _last_seen(path)
    return with_unexplained(run, _on_disk(path, code))


def open_file(ref: str, code: Code | None = None) -> Spec:
    """A named reward's file as it stands. Raises if it is broken or gone."""
    return _on_disk(path_of(ref), code)


def fault_of(ref: str, run: Run, code: Code | None = None) -> RewardError | None:
    """Why a reward's file can't score `run` as it stands, if it can't. If it is gone, the code is `not-found`."""
    return _fault(path_of(ref), run, code)


def is_as_on_disk(ref: str, spec: Spec) -> bool:
    """Whether a reward's file still holds `spec`."""
    return _holds(path_of(ref), spec)


def keep_copy(ref: str, spec: Spec) -> Spec | None:
    """Remember that a page shows a reward's file as `spec`, so that edits of it outlast that file.

    Gives the version that was shown before, if that was another.
    """
    path, earlier = path_of(ref), None
    if _holds(path, spec) and not _holds(_last_seen(path), spec):
        with suppress(RewardError):
            earlier = _on_disk(_last_seen(path), spec.code)
        with suppress(RewardError):
            reward_files.write(_last_seen(path), spec.to_toml(), overwrite=True)
    return earlier


def read_under(ref: RunRef, spec: Spec) -> RunRef:
    """The run's reference, with the reader settings of the spec's [read] table laid over its own."""
    read = dict(ref.read) | spec.model.read
    return ref if read == dict(ref.read) or not _takes_settings(ref) else RunRef(ref.ref, tuple(read.items()))


def file_text(ref: RunRef, run: Run, spec: Spec) -> str:
    """A file with which `--spec` gives the numbers that `spec` gives on this run, as it was read."""
    text = toml_on(run, spec)
    read = {key: value for key, value in ref.read if key != "join" and spec.model.read.get(key) != value}
    if not read or not _takes_settings(ref):
        return text
    if not spec.model.read:
        return document.with_values(text, {("read",): read})
    return document.with_values(text, {("read", key): value for key, value in read.items()})


@dataclass(frozen=True)
class NamedRewards:
    """The named rewards of one viewer: the project's, and those in the folder of their `workspace`.

    New ones go to the project if there is one. But visitors of a shared server only read it.
    """

    workspace: Path

    @property
    def saves_to_project(self) -> bool:
        return project() is not None and server.is_private()

    @property
    def refs(self) -> list[str]:
        """Each folder's rewards in the order of their names, broken ones too."""
        return [prefix + path.stem for prefix, path in self._files()]

    @property
    def stamps(self) -> dict[str, Stamp]:
        """For each of `refs`, a value that changes when its file does."""
        return {prefix + path.stem: stamp(path) for prefix, path in self._files()}

    @property
    def left_out(self) -> int:
        """How many files are past the limit of their folder, and so not among `refs`."""
        return sum(max(0, len(reward_files.reward_paths(at)) - MOST_REWARDS) for at in self._folders.values())

    def may_change(self, ref: str) -> bool:
        """Whether this viewer may save over, rename or delete a reward."""
        return self.saves_to_project if is_in_project(ref) else ref.startswith(self._own_prefix)

    def unused_name(self, wanted: str) -> str:
        """`wanted`, with a number after it if it is taken."""
        taken = {folded(name_of(ref)) for ref in self.refs}
        wanted = wanted[: reward_files.MOST_CHARACTERS - 4].strip()
        names = [wanted, *(f"{wanted} {number}" for number in range(2, len(taken) + 2))]
        return next(name for name in names if folded(name) not in taken)

    def add(self, name: str, text: str) -> str:
        """Save a spec's text under a new name, and give its reference."""
        prefix = _PROJECT if self.saves_to_project else self._own_prefix
        folder = self._folders[prefix]
        with _WRITING:
            name = self._new_name(name)
            if len(reward_files.reward_paths(folder)) >= MOST_REWARDS:
                raise RewardError(f"there is room for {MOST_REWARDS} rewards. Delete one first.", code="too-large")
            path = reward_files.free_path(folder, name)
            reward_files.write(path, _with_name(text, name))
        return prefix + path.stem

    def save(self, ref: str, text: str, seen: Spec) -> None:
        """Write over a reward's file, unless that is no longer what the user has `seen`. One that is gone returns."""
        path = self._own_path(ref)
        with _WRITING:
            if path.exists() and not _holds(path, seen):
                cause = (
                    "it has changed on disk, so it was not saved over. Save again once you see that, or use Save as."
                )
                raise RewardError(cause, code="already-exists", place=path.name)
            reward_files.write(path, text, overwrite=True)

    def rename(self, ref: str, name: str) -> str:
        """Give a reward's file another name, and give its new reference."""
        path = self._own_path(ref)
        with _WRITING:
            name = self._new_name(name, instead_of=ref)
            text = _with_name(reward_files.read(path), name)
            new_path = reward_files.free_path(path.parent, name, replacing=path)
            with located(path.name):
                path.rename(new_path)
            reward_files.write(new_path, text, overwrite=True)
        return ref.removesuffix(path.stem) + new_path.stem

    def delete(self, ref: str, seen: Stamp) -> None:
        """Remove a reward's file, unless it has changed since it had the stamp `seen`."""
        path = self._own_path(ref)
        with _WRITING, located(path.name):
            if path.exists() and stamp(path) != seen:
                raise RewardError("it has just changed on disk, so it was not deleted.", code="already-exists")
            path.unlink(missing_ok=True)

    @property
    def _own_prefix(self) -> str:
        return f"{_WORKSPACE}{self.workspace.name}/"

    @property
    def _folders(self) -> dict[str, Path]:
        """By what their references start with."""
        folder = project()
        return ({} if folder is None else {_PROJECT: folder}) | {self._own_prefix: self.workspace / "rewards"}

    def _files(self) -> list[tuple[str, Path]]:
        folders = self._folders.items()
        return [(prefix, path) for prefix, at in folders for path in reward_files.reward_paths(at)[:MOST_REWARDS]]

    def _own_path(self, ref: str) -> Path:
        if not self.may_change(ref):
            whose = "the project folder of a shared server" if is_in_project(ref) else "another viewer's workspace"
            cause = f"{quoted(name_of(ref))} is in {whose}, which you can only read. Save it under a new name."
            raise RewardError(cause, code="not-allowed")
        return path_of(ref)

    def _new_name(self, typed: str, instead_of: str | None = None) -> str:
        name = reward_files.tidy_name(typed)
        for ref in self.refs:
            if ref != instead_of and folded(name_of(ref)) == folded(name):
                raise RewardError(f"there is already a reward called {quoted(name_of(ref))}.", code="already-exists")
        return name


def _takes_settings(ref: RunRef) -> bool:
    """Whether a run is read from a log. Reader settings don't apply to a sample or another run folder."""
    return not storage.is_run(library.path_of(ref.ref))


def _with_name(text: str, name: str) -> str:
    try:
        return document.with_values(text, {("name",): name})
    except ValueError:
        raise RewardError("its file is not valid TOML. Mend that first.", code="bad-spec") from None


def _fault(path: Path, run: Run, code: Code | None) -> RewardError | None:
    try:
        check_signals(run, _on_disk(path, code))
    except RewardError as error:
        return error
    return None


def _holds(path: Path, spec: Spec) -> bool:
    try:
        return _on_disk(path, spec.code).to_toml().strip() == spec.to_toml().strip()
    except RewardError:
        return False


def _last_seen(path: Path) -> Path:
    return data_folder.home() / "last-seen" / hashlib.sha256(bytes(path)).hexdigest()[:20] / path.name


def _on_disk(path: Path, code: Code | None) -> Spec:
    if not path.is_file():
        raise RewardError(f"there is no reward called {quoted(path.stem)}.", code="not-found")
    parsed = _parsed(path, stamp(path), code)
    if isinstance(parsed, RewardError):
        raise RewardError(parsed.cause, code=parsed.code, place=parsed.place)
    return parsed


@cached(LRUCache(4 * MOST_REWARDS), lock=threading.Lock())
def _parsed(path: Path, _stamp: Stamp, code: Code | None) -> Spec | RewardError:
    """A spec gets the code only if it needs it, since a function of the user's hides a built-in one of its name."""
    try:
        text = reward_files.read(path)
        if code is not None:
            with suppress(RewardError):
                if not (spec := Spec.parse(text, path.name)).absent_functions:
                    return spec
        return Spec.parse(text, path.name, code)
    except RewardError as error:
        return error
