"""What a reader is, and the list of them all.

Readers are named as "module:name" and imported on first use, since a stored run opens in less time than that takes.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal

from rewards.core.domains import domains
from rewards.core.errors import RewardError
from rewards.io.readers import curves, datasets, llm

if TYPE_CHECKING:
    from rewards.core.run.parts.workers import Cluster
    from rewards.io.building import Log
    from rewards.io.options import Options
    from rewards.io.tables.sheet import Sheet

# The first that matches reads the log. The domains' readers come after these, and the step table last.
_READERS = ("rewards.io.record.parts:RECORDING", *llm.READERS, *datasets.READERS, *curves.READERS)
_STEP_TABLE = "rewards.io.readers.step_table:STEP_TABLE"

# What a reader is shown: a folder as a whole, a file's bytes, or the table in a file of any table format.
Scope = Literal["folder", "file", "table"]
# The order in which settings are listed: which column plays a part, how the log was made, how cells are written.
Topic = Literal["column", "log", "notation"]


@dataclass(frozen=True)
class Source:
    """What a reader is asked about: a folder, a file or several, and for a reader of tables the table in them."""

    files: Mapping[Path, str] = field(default_factory=dict)  # what messages call each. A DataFrame has none
    name: str = ""  # for the run
    parsed: Sheet | None = None
    cluster: Cluster | None = None
    boundary: Path | None = None  # the upload or archive that it came in, outside which nothing may be read

    def may_read(self, path: Path) -> bool:
        """Whether a reader that looks beside or above its log, as for a trainer's settings, may look at `path`."""
        return self.boundary is None or path.resolve().is_relative_to(self.boundary.resolve())

    @property
    def path(self) -> Path:
        """The folder or file, or the first of several."""
        return next(iter(self.files))

    @property
    def shown(self) -> str:
        """What messages call `path`."""
        return self.files[self.path]

    @property
    def sheet(self) -> Sheet:
        assert self.parsed is not None, "only a reader whose scope is 'table' is given one"
        return self.parsed


@dataclass(frozen=True)
class ReaderSetting:
    """A key of `--read KEY=VALUE`. One such as "weight.TERM" stands for all that start with "weight."."""

    about: str
    choices: tuple[str, ...] = ()  # none if it takes any value
    topic: Topic = "log"


@dataclass(frozen=True)
class Reader:
    """One format of log: how to tell it, and how to make a `Log` of it. Only the first three fields are needed."""

    name: str
    matches: Callable[[Source], bool]  # asked of every log that is opened, so it is quick and imports nothing more
    read: Callable[[Source, Options], Log]
    scope: Scope = "table"
    settings: Mapping[str, ReaderSetting] = field(default_factory=dict)
    about: str = ""  # its line in the manual. A refusal has none, nor has a reader that another's line covers

    ahead_of: str | None = None  # the name of an earlier reader that it is tried before
    declined_by: tuple[str, ...] = ()  # settings that show that the user means another format
    claims: Callable[[Source, Options], bool | None] | None = None  # by the settings; None leaves it to `matches`
    text_columns: tuple[str, ...] = ()  # stay text in a text file that matches, even where they look like numbers

    # What it makes of a folder:
    joins_files: bool = False  # its files are one log, and not a log each to compare
    suffixes: tuple[str, ...] = ()  # files that count as logs even if damaged, besides those of the table formats
    subfolder: str | None = None  # where its trainer keeps the logs, inside an output folder
    companions: tuple[str, ...] = ()  # files that its trainer writes beside them, which are no logs
    vouches_for: Callable[[Source], bool] | None = None  # whether a JSON file is surely a log, if not as `matches`


def on_first_use(function: str) -> Callable[[Source, Options], Log]:
    """A reader's `read`, given as "module:name", for one whose module is slow to import."""
    return lambda source, options: resolve_name(function)(source, options)


def refusal(name: str, matches: Callable[[Source], bool], advice: str, declined_by: tuple[str, ...] = ()) -> Reader:
    """A reader for a table that is easily taken for a log, but is none. It raises `advice`."""

    def refuse(source: Source, options: Options) -> Log:
        raise RewardError(advice, code="unsupported")

    return Reader(name, matches, refuse, declined_by=declined_by, vouches_for=lambda _: False)


@cache
def all_readers() -> tuple[Reader, ...]:
    """Every reader, in the order in which they are tried. The last takes any table."""
    of_domains = [entry for domain in domains().values() for entry in domain.readers]
    ordered: list[Reader] = []
    for entry in (*_READERS, *of_domains, _STEP_TABLE):
        reader: Reader = resolve_name(entry)
        if reader.ahead_of is None:
            ordered.append(reader)
        else:
            ordered.insert([earlier.name for earlier in ordered].index(reader.ahead_of), reader)
    return tuple(ordered)


def readers(scope: Scope) -> list[Reader]:
    """The readers of one scope, in the order in which they are tried."""
    return [reader for reader in all_readers() if reader.scope == scope]


def reader_of_path(path: Path, scope: Literal["folder", "file"]) -> Reader | None:
    """The reader that takes a whole folder, or a file that is no table. None if there is none."""
    source = Source({path: str(path)})
    return next((reader for reader in readers(scope) if reader.matches(source)), None)


def reader_of_table(source: Source, options: Options) -> Reader:
    """The first reader that the settings choose, or that matches the source's table and is not ruled out by them."""
    return next(reader for reader in readers("table") if _takes(reader, source, options))


def _takes(reader: Reader, source: Source, options: Options) -> bool:
    claim = reader.claims(source, options) if reader.claims else None
    if claim is not None:
        return claim
    return options.keys().isdisjoint(reader.declined_by) and reader.matches(source)
