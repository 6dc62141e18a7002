"""The `rewards score` command that gives a report's numbers, and the spec's file where flags can't say it.

A command names files and no folders, so it is run in the folder that holds them.
"""

import hashlib
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from rewards.core.code import Code
from rewards.core.errors import RewardError, listed
from rewards.core.run.pooling import units
from rewards.core.run.run import Run
from rewards.core.scoring.unexplained import toml_on
from rewards.core.spec.document import with_values
from rewards.core.spec.spec import Spec, presets
from rewards.io.sources import samples
from rewards.reports.offline import constants
from rewards.reports.story.model import knob_edits
from rewards.views.text import file_name
from rewards.workspace.code_reward import code_reward


@dataclass(frozen=True)
class RunSource:
    """How a command names a run: its `paths`, the reader settings, and a sentence on where to get the files."""

    paths: Sequence[str]
    read: Mapping[str, str] = field(default_factory=dict)
    remark: str = ""
    spec_file: Spec | None = None  # the file that --spec named, which a command may name if it can't be offered

    @classmethod
    def of(cls, paths: Sequence[Path], read: Mapping[str, str], remark: str = "") -> Self:
        """For these files or folders. Of the folders above them, it keeps only what tells them apart."""
        sample_names = {path.resolve(): name for name, path in samples().items()}
        paths = [path.resolve() for path in paths]
        folders = [path.parent for path in paths if path not in sample_names]
        common = os.path.commonpath(folders) if folders else ""
        names = [sample_names.get(path) or _path_word(os.path.relpath(path, common)) for path in paths]
        if read.get("join"):
            read = {**read, "join": Path(read["join"]).name}
        return cls(names, read, remark)

    @property
    def files(self) -> list[str]:
        """What the reader must have."""
        paths = [path.removeprefix("./") for path in self.paths if path not in samples()]
        return [*paths, *filter(None, [self.read.get("join")])]


@dataclass(frozen=True)
class SpecDownload:
    """A spec that a command names."""

    name: str
    text: str


@dataclass(frozen=True)
class ScoreCommand:
    """A command: its `words`, and then --set for each knob that is not where it `starts`."""

    words: list[str]
    starts: Mapping[str, float]
    knobs: Mapping[str, float]
    hint: str
    download: SpecDownload | None = None  # in the report
    withheld: SpecDownload | None = None  # needed, and not in the report since it quotes texts

    @property
    def line(self) -> str:
        """For a shell, before any slider moves. web/settings.js writes it again as they do."""
        moved = [f"{name}={value!r}" for name, value in self.knobs.items() if value != self.starts[name]]
        return shlex.join([*self.words, *_flags("--set", moved)])

    def as_data(self) -> dict[str, Any]:
        """For web/settings.js."""
        return {
            "words": self.words,
            "knobs": [(name, self.starts[name], value) for name, value in self.knobs.items()],
            "hint": self.hint,
            "download": self.download and vars(self.download),
        }


@dataclass(frozen=True)
class CommandWriter:
    """Writes the commands of one report. If it `hides_constants`, no download holds a text that a formula quotes."""

    run: Run
    source: RunSource
    hides_constants: bool = False

    def command(self, spec: Spec, per: str | None = None) -> ScoreCommand:
        """The shortest command that scores the run under `spec`, with agents added up as `per` says."""
        command, code = self._shortest(spec, per), self._code_needed(spec)
        if code and code.is_stale:
            needs = f"{Path(code.name).name} has been saved again since. These numbers are of its earlier version."
            return replace(command, hint=f"{command.hint} {needs}")
        return command

    def _shortest(self, spec: Spec, per: str | None) -> ScoreCommand:
        pooling = ["--per", per] if per and per in units(self.run)[1:] else []
        code = self._code_needed(spec)
        code_files = [Path(code.name).name] if code else []
        read = [f"{key}={value}" for key, value in self.source.read.items() if "=" not in value]
        words = ["rewards", "score", *self.source.paths, *_flags("--read", read), *pooling]
        words += _flags("--code", code_files)
        words += _flags("--where", [self.run.where] if self.run.where else [])
        files = [*self.source.files, *code_files]
        is_secret = self.hides_constants and constants.blanked_toml(spec) != spec.to_toml()

        # --read can't say a value with "=" in it, and a spec's [read] table can.
        starts = list(self._starts(spec)) if len(read) == len(self.source.read) else []
        for naming, start in starts:
            if (edits := self._edits(start, spec, is_pooled=bool(pooling))) is not None:
                return ScoreCommand([*words, *naming, *edits], start.knobs, spec.knobs, self._hint(files))
        if is_secret and (start_file := self.source.spec_file):
            start, name = start_file, Path(start_file.source).name
            if (edits := self._edits(start, spec, is_pooled=bool(pooling))) is not None:
                words += [*_flags("--spec", [name]), *edits]
                return ScoreCommand(words, start.knobs, spec.knobs, self._hint([*files, name], withheld=name))

        file = self._file(spec)
        words += ["--spec", file.name]
        if is_secret:
            hint = self._hint([*files, file.name], withheld=file.name)
            return ScoreCommand(words, spec.knobs, spec.knobs, hint, withheld=file)
        return ScoreCommand(words, spec.knobs, spec.knobs, self._hint([*files, file.name]), download=file)

    def _code_needed(self, spec: Spec) -> Code | None:
        """The spec's code, if its formulas or the run's filter call it."""
        is_called = spec.code and any(f"{name}(" in (self.run.where or "") for name in spec.code.functions)
        return spec.code if spec.program.calls or is_called else None

    def _starts(self, spec: Spec) -> Iterator[tuple[list[str], Spec]]:
        """The specs that a reader has without a file, each with the words that name it."""
        if code := self._code_needed(spec):  # --code outranks the run's own spec
            with suppress(RewardError):
                yield [], code_reward(self.run, code)
            return
        if self.run.own_spec is not None:
            yield [], self.run.own_spec
        if spec.source in presets():
            yield ["--spec", spec.source], Spec.load(spec.source)

    def _edits(self, start: Spec, spec: Spec, *, is_pooled: bool) -> list[str] | None:
        """The flags that turn `start` into `spec`, but for knobs; None if there are none that do."""
        if not set(start.model.mute) <= set(spec.model.mute):
            return None
        words = _flags("--mute", [name for name in spec.model.mute if name not in start.model.mute])
        rule = spec.model.advantage
        if rule != start.model.advantage and rule and self.run.groups is not None and not is_pooled:
            words += ["--advantage", rule]
            start = start.with_choice("advantage", rule)
        return words if _score_alike(start, spec) else None

    def _file(self, spec: Spec) -> SpecDownload:
        """`spec` with the run's reader settings in place of its own, under a name that no other version has."""
        read = {key: value for key, value in self.source.read.items() if key != "join"}
        text = toml_on(self.run, spec)
        if spec.model.read != read:
            text = with_values(text, {("read",): read or None})
        return SpecDownload(f"{file_name(spec.name)[:40]}-{hashlib.sha256(text.encode()).hexdigest()[:6]}.toml", text)

    def _hint(self, files: Sequence[str], withheld: str | None = None) -> str:
        sentences = [f"Run it in a folder that holds {listed(files)}." if files else "", self.source.remark]
        if withheld:
            sentences.append(f"Ask the author for {withheld}: it quotes texts that were left out of this report.")
        return " ".join(filter(None, sentences))


def _score_alike(start: Spec, spec: Spec) -> bool:
    """Whether the two differ only in knobs, muted buckets, the audit's lists and the layout of their text."""
    if start.knobs.keys() != spec.knobs.keys() or start.unexplained_id != spec.unexplained_id:
        return False
    if knob_edits(start, spec) is not None:
        return True
    # As JSON, so that the order of terms and of tier rows counts.
    first, second = (
        Spec.parse(it.to_toml(), code=spec.code).model.model_dump_json(exclude={"audit", "mute"})
        for it in (start.set(spec.knobs), spec)
    )
    return first == second


def _flags(flag: str, values: Sequence[str]) -> list[str]:
    """`flag` with each value. One that starts with a dash would be read as a flag of its own.

    >>> _flags("--mute", ["risk", "-x"])
    ['--mute', 'risk', '--mute=-x']
    """
    return [word for value in values for word in ([f"{flag}={value}"] if value.startswith("-") else [flag, value])]


def _path_word(path: str) -> str:
    """A path that is taken for no flag, sample or home folder."""
    return f"./{path}" if path.startswith(("-", "~")) or path in samples() else path
