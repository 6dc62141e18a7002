"""The runs and specs that the app can open, each named by a reference that fits in a URL.

A reference is a sample's or preset's name, an absolute path, or `stored:ID/NAME` for an upload or a
simulation, which is kept in the user's data folder so that it survives a reload.
"""

import hashlib
import ipaddress
import json
import os
import re
import secrets
import shutil
import threading
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from itertools import chain, count, islice
from pathlib import Path

from cachetools import LRUCache, cached
from platformdirs import user_data_path

from rewards.core.code import Code
from rewards.core.domains import domains
from rewards.core.errors import RewardError, counted, quoted
from rewards.core.files import HOME_VARIABLE, atomic, inside, stamp_of
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec, presets
from rewards.io.loader import open_path
from rewards.io.sources import locate, samples

OWNERS_WORKSPACE = "local"  # the one workspace of a private server
START_VARIABLE = "REWARD_DESK_START"  # a `CommandLine`, as JSON
_STORED = re.compile(r"stored:(?P<folder>[0-9a-f]{20})/(?P<name>[^/\\\0]+)")
_MOST_STAMPED_FILES = 20_000

_server_address: str | None = None
_typed_joins: set[tuple[str, str]] = set()  # a run's reference, and a file that its owner has joined to it


@dataclass(frozen=True)
class RunRef:
    """A reference to a run, with the reader settings under which it is opened."""

    ref: str
    read: tuple[tuple[str, str], ...] = ()

    @property
    def title(self) -> str:
        return f"Sample: {domains()[self.ref].title}" if self.ref in domains() else Path(self.ref).name

    @property
    def is_stored(self) -> bool:
        """Whether it is an upload or a run that the app made, kept in the user's data folder."""
        return bool(_STORED.fullmatch(self.ref))

    @property
    def join(self) -> str | None:
        """The file that the reader setting `join` names."""
        return dict(self.read).get("join")


@dataclass(frozen=True)
class CommandLine:
    """What the server was started with. Nothing that a viewer does changes it."""

    refs: list[str] = field(default_factory=list)
    read: dict[str, str] = field(default_factory=dict)
    spec: str | None = None  # a reference
    code: str | None = None  # a path
    project: str | None = None  # the folder of named rewards


def start_with(command_line: CommandLine) -> None:
    """Keep the command line where every page finds it."""
    os.environ[START_VARIABLE] = json.dumps(asdict(command_line))


def started_with() -> CommandLine:
    """What the launcher left in the environment. Under a plain `streamlit run`, nothing."""
    return CommandLine(**json.loads(os.environ.get(START_VARIABLE, "{}")))


def home() -> Path:
    """The user's data folder. Each upload, simulation and story has a folder of its own there."""
    return Path(os.environ.get(HOME_VARIABLE) or user_data_path("reward-desk"))


def workspace_folder(name: str) -> Path:
    """Where the workspace of that name is kept."""
    return home() / "workspaces" / name


def is_loopback(host: str) -> bool:
    """Whether a server that listens on `host` can be reached only from its own machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def set_server_address(address: str | None) -> None:
    """Say where the app listens; None for every address. It holds for the whole process, on every thread."""
    global _server_address
    _server_address = address


def is_private() -> bool:
    """Whether only this machine can reach the app. If others can, they may not browse its disk.

    Until `set_server_address` has said otherwise, the app is taken to be shared.
    """
    return _server_address is not None and is_loopback(_server_address)


def ref_for(path: str) -> str:
    """The reference for a sample's name or a path that the user gave."""
    found = locate(path)
    return path if found == samples().get(path) else str(found.resolve())


def first_sample() -> RunRef:
    """The run to show when no other can be opened."""
    return RunRef(next(iter(domains())))


def offered() -> list[RunRef]:
    """The paths named at the start, then the samples."""
    start = started_with()
    named = [RunRef(ref, () if ref in samples() else tuple(start.read.items())) for ref in start.refs]
    return list(dict.fromkeys([*named, *map(RunRef, samples())]))


def stored_runs() -> list[RunRef]:
    """Everybody's uploads and the runs that the app has made, in no order."""
    refs = (_stored_ref(path) for path in home().glob("*/[!.]*") if path.suffix != ".toml")
    return [RunRef(ref) for ref in refs if _STORED.fullmatch(ref)]


def stored_id(ref: str) -> str | None:
    """The name of the folder that holds something stored. None for a sample or a path."""
    stored = _STORED.fullmatch(ref)
    return stored["folder"] if stored else None


def check_allowed(ref: str) -> None:
    """Raise if `ref` is a path that a viewer of this server may not open."""
    if ref not in [offer.ref for offer in offered()] and not is_private():
        raise RewardError(
            f"{quoted(ref)} can't be opened: this server is shared, so it opens only the samples, uploads and "
            "the paths named when it was started.",
            code="not-allowed",
        )


def allow_join(ref: RunRef) -> None:
    """Let `ref` join its file, which was typed into the page. On a shared server this does nothing."""
    if ref.join is not None and is_private():
        _typed_joins.add((ref.ref, ref.join))


def _may_join(ref: RunRef) -> bool:
    """A link may repeat a join that the server's owner asked for, and name no other."""
    return (ref.ref, ref.join) in {*_typed_joins, *((offer.ref, offer.join) for offer in offered() if offer.join)}


def open_run(ref: RunRef) -> Run:
    """The run, shared by every viewer, and read again if its files have changed."""
    path = _run_path(ref)
    shown_name = ref.title if ref.is_stored else str(path)
    return _load(path, ref.read, shown_name, _may_join(ref), stamp(ref))


def stamp(ref: RunRef) -> tuple[tuple[int, ...], ...]:
    """A value that changes when the run's files do. It is empty if they are gone."""
    try:
        path = _run_path(ref)
        files = sorted(islice(path.rglob("[!.]*"), _MOST_STAMPED_FILES)) if path.is_dir() else [path]
        if ref.join and _may_join(ref):
            files.append(Path(ref.join).expanduser())
        return tuple(stamp_of(file) for file in files if file.is_file())
    except (RewardError, OSError):
        return ()


def open_spec(ref: str, code: Code | None = None) -> Spec:
    """A preset, or the spec in an uploaded or allowed file, which may call `code`. Messages leave out its folder."""
    if ref in presets():
        return _preset(ref)
    path = Path(ref) if ref == started_with().spec else _path(ref, locate_log=False)
    return replace(Spec.load(path, code=code), source=path.name)


def store_file(name: str, data: bytes) -> str:
    """Keep one uploaded file, and give its reference."""
    return store_files({name: data})


def store_files(files: Mapping[str, bytes] | Iterable[tuple[str, bytes]], owner: str = "") -> str:
    """Keep an upload, and give its reference. Several files become a folder.

    The same files get the same reference, but each `owner` gets a copy of their own.
    """
    contents: dict[str, bytes] = {}
    for name, data in files.items() if isinstance(files, Mapping) else files:
        contents[_unused_name(safe_name(name), contents)] = data
    if len(contents) == 1:
        return _store(next(iter(contents)), contents, owner, as_folder=False)
    return _store(f"{len(contents)} files", contents, owner, as_folder=True)


def store_folder(files: Mapping[str, bytes], owner: str = "") -> str:
    """Keep an uploaded folder, and give its reference. A file's name is its path, from the folder's own name on."""
    paths = {inside(Path(), name): data for name, data in files.items()}
    tops = {path.parts[0] if len(path.parts) > 1 else "" for path in paths}
    top = tops.pop() if len(tops) == 1 else ""
    contents = {path.relative_to(top).as_posix(): data for path, data in paths.items()}
    return _store(safe_name(top or counted(len(contents), "file")), contents, owner, as_folder=True)


def _store(title: str, contents: Mapping[str, bytes], owner: str, *, as_folder: bool) -> str:
    digest = hashlib.sha256(owner.encode())
    for name, data in contents.items():
        digest.update(name.encode(errors="replace") + hashlib.sha256(data).digest())
    path = home() / digest.hexdigest()[:20] / title
    if not path.exists():
        with atomic(path) as scratch:
            for name, data in contents.items():
                file = scratch / name if as_folder else scratch
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)
    return _stored_ref(path)


def store_run(name: str, run: Run) -> str:
    """Keep a run that the app has made, and give its reference, which is new each time."""
    path = home() / secrets.token_hex(10) / safe_name(name)
    run.save(path)
    return _stored_ref(path)


def discard(ref: str) -> None:
    """Delete the app's copy of an upload."""
    if stored := _STORED.fullmatch(ref):
        shutil.rmtree(home() / stored["folder"], ignore_errors=True)


def path_of(ref: str) -> Path:
    """Where a sample, something stored or an allowed path is on the disk."""
    return samples().get(ref) or _path(ref, locate_log=False)


def safe_name(name: str) -> str:
    """An upload's name as one that any file system takes, that names no other folder, and that is not hidden."""
    return re.sub(r'[\x00-\x1f\ud800-\udfff/\\:*?"<>|]', "_", name)[-100:].lstrip(".") or "upload"


def _unused_name(name: str, taken: Iterable[str]) -> str:
    """Files from different folders may share a name. The mark goes in front, since readers go by how a name ends."""
    lowered = {other.lower() for other in taken}
    marked = (f"({number}) {name}" for number in count(2))
    return next(candidate for candidate in chain([name], marked) if candidate.lower() not in lowered)


def _stored_ref(path: Path) -> str:
    return f"stored:{path.parent.name}/{path.name}"


def _run_path(ref: RunRef) -> Path:
    return samples().get(ref.ref) or _path(ref.ref, locate_log=True)


def _path(ref: str, *, locate_log: bool) -> Path:
    if stored := _STORED.fullmatch(ref):
        name = stored["name"]
        path = home() / stored["folder"] / name
        if name.startswith(".") or not path.exists():
            raise RewardError(f"{quoted(name)} is not stored on this machine. Upload it again.", code="not-found")
        return path
    check_allowed(ref)
    return locate(ref) if locate_log else Path(ref)


@cached(LRUCache(8), condition=threading.Condition())
def _load(path: Path, read: tuple[tuple[str, str], ...], shown_name: str, may_join: bool, _stamp: object) -> Run:
    """The stamp is only part of the cache's key. Viewers who ask at once wait for one reading."""
    return open_path(path, dict(read), shown_name, may_join=may_join, is_upload=path.parent.parent == home())


@cached(LRUCache(32), lock=threading.Lock())
def _preset(name: str) -> Spec:
    return Spec.load(name)
