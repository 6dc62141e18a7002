"""A reward as data."""

from __future__ import annotations

import math
import os
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from numbers import Real
from pathlib import Path
from types import MappingProxyType
from typing import Any

from rewards.core.code import Code, load_code
from rewards.core.code.supplied import Functions
from rewards.core.domains import domains
from rewards.core.errors import RewardError, located, quoted, suggest
from rewards.core.files import atomic, decode
from rewards.core.notebook import as_html
from rewards.core.spec import document
from rewards.core.spec.of_code import check_spelling, spec_text
from rewards.core.spec.pickled_code import packed, unpacked
from rewards.core.spec.places import key_place
from rewards.core.spec.program import Program, compile_spec, knob_keys, row_knob
from rewards.core.spec.schema import ADJUSTMENT, UNEXPLAINED, Key, SpecError, SpecFile, TierRow, validate
from rewards.core.toml_text import parse_toml

MAX_BYTES = 1_000_000
_TOO_LARGE = f"a spec may have up to {MAX_BYTES:,} bytes."
CodeSource = Code | str | os.PathLike[str] | Functions  # loaded code, a Python file, or functions


@cache
def presets() -> dict[str, Path]:
    """The built-in specs by name: every TOML file in a domain's `presets` folder."""
    files = [path for domain in domains().values() for path in domain.folder.glob("presets/*.toml")]
    return {path.stem: path for path in sorted(files, key=lambda path: path.stem)}


def spec_bytes(path: Path) -> bytes:
    """The contents of a spec's file. One that is too large for a spec is refused unread."""
    if path.stat().st_size > MAX_BYTES:
        raise RewardError(f"{_TOO_LARGE} Is this a log?", code="too-large")
    return path.read_bytes()


@dataclass(frozen=True, eq=False, repr=False)
class Spec:
    """An immutable reward. Get one from `Spec.load`, `Spec.parse` or `run.spec`; edits return a new one.

    >>> Spec.parse('terms.pace = { formula = "speed", weight = 2 }', "walk.toml")
    <Spec 'walk': 1 terms in 1 buckets>
    """

    source: str  # what messages call it
    program: Program
    _text: str  # as it was parsed
    _values: dict[str, float]  # the knobs, which may have moved since
    # Marks a log's own spec, and its edits, as the one that carries that log's unexplained reward.
    unexplained_id: str | None = None

    @classmethod
    def load(cls, source: str | os.PathLike[str], code: CodeSource | None = None) -> Spec:
        """Read a preset by name, or a TOML file. `code` is a Python file, or functions, for its formulas to call.

        >>> _ = Path("walk.toml").write_text('terms.pace = { formula = "speed", weight = 2 }')
        >>> Spec.load("walk.toml").knobs["pace"]
        2.0
        """
        name = os.fspath(source)
        path = presets().get(name) or Path(name).expanduser()
        with located(name):
            if not path.exists():
                raise RewardError(f"there is no such file or preset.{suggest(name, presets())}", code="not-found")
            if path.suffix == ".py":
                cause = "this is code, not a spec. Give it with --code, or in Python to Spec.from_code()."
                raise RewardError(cause, code="bad-spec")
            data = spec_bytes(path)
        return cls.parse(data, name, code)

    @classmethod
    def parse(cls, text: str | bytes, source: str = "spec", code: CodeSource | None = None) -> Spec:
        """Read TOML text. `source` names it in messages, and `code` is as for `load`.

        >>> Spec.parse('terms.pace = { formula = "speed", weight = 2 }').knobs["pace"]
        2.0
        """
        if len(text) > MAX_BYTES:
            raise RewardError(_TOO_LARGE, code="too-large", place=source)
        if isinstance(text, bytes):
            with located(source):
                text = decode(text)
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if not text.strip():
            raise RewardError("the spec is empty.", code="bad-spec", place=source)
        supplied = None if code is None else _as_code(code)
        try:
            model = validate(parse_toml(text))
            program = compile_spec(model, supplied)
            values = {name: value for name, (_, value) in knob_keys(program.model).items()}
            if unlisted := [name for name in program.model.functions if name not in model.functions]:
                text = document.with_functions(text, unlisted)  # so that, once saved, it says what it needs
            return cls(source, program, text, values)
        except SpecError as error:
            raise RewardError(str(error), code=error.code, place=key_place(source, text, error.key)) from None
        except (ValueError, RecursionError) as error:
            cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
            raise RewardError(f"this is not valid TOML: {cause}.", code="bad-spec", place=source) from None

    @classmethod
    def from_functions(cls, functions: Functions, weights: Mapping[str, float] | None = None) -> Spec:
        """A reward with a term for each function, under its name. Numeric defaults are knobs, and a weight is 1.

        >>> def pace(speed, limit=3):
        ...     return speed.clip(max=limit)
        >>> dict(Spec.from_functions([pace], weights={"pace": 2}).knobs)
        {'pace': 2.0, 'pace.limit': 3.0, 'discount': 1.0}
        """
        return cls.from_code(Code.of(functions, weights))

    @classmethod
    def from_code(cls, code: Code | str | os.PathLike[str]) -> Spec:
        """The reward that a Python file stands for: a term for each public function, or for each in its `WEIGHTS`.

        A name there that is no function pays the run's signal of that name.

        >>> _ = Path("walk.py").write_text("def pace(speed, limit=3): return speed.clip(max=limit)")
        >>> Spec.from_code("walk.py")
        <Spec 'walk': 1 terms in 1 buckets>
        """
        supplied = _as_code(code)
        check_spelling(supplied)
        return cls.parse(spec_text(supplied), supplied.name, supplied)

    @property
    def code(self) -> Code | None:
        """The functions that were supplied for its formulas to call, if any were."""
        return self.program.code

    @property
    def stands_for_code(self) -> bool:
        """Whether it was made from its code alone, with no spec's file."""
        return self.code is not None and self.source == self.code.name

    @property
    def absent_functions(self) -> list[str]:
        """The functions that it calls and whose code was not supplied. Without them it can't be scored."""
        return list(dict.fromkeys(item.data.name for item in self.program.calls if item.data.supplied is None))

    def with_code(self, code: CodeSource | None) -> Spec:
        """A copy that calls other code, such as its file after an edit.

        A function's knob keeps its value if that was moved from the old default, and goes if the argument is gone.
        """
        supplied = None if code is None else _as_code(code)
        dropped: dict[Key, None] = {}
        for name, written in tomllib.loads(self._current_text).get("functions", {}).items():
            if self.code and supplied and name in self.code.functions and name in supplied.functions:
                old, new = self.code.functions[name].defaults, supplied.functions[name].defaults
                outdated = (it for it, value in written.items() if it not in new or old.get(it) == value != new[it])
                dropped |= {("functions", name, argument): None for argument in outdated}
        text = document.with_values(self._current_text, dropped) if dropped else self._current_text
        return replace(Spec.parse(text, self.source, supplied), unexplained_id=self.unexplained_id)

    def current(self) -> Spec:
        """Itself, unless a function given in Python has come to use other values, as in a notebook."""
        code = self.code and self.code.current()
        return self if code is self.code else self.with_code(code)

    @property
    def model(self) -> SpecFile:
        """The file as it was parsed. Current numbers are in `knobs`."""
        return self.program.model

    @property
    def name(self) -> str:
        """The `name` in its file, or else the file's own.

        >>> Spec.parse('terms.pace.formula = "speed"', "specs/walk.toml").name
        'walk'
        """
        if self.model.name:
            return self.model.name
        path = Path(self.source)
        if path.name == "spec.toml" and path.parent.name:  # a run's own is always spec.toml, so its folder says more
            return path.parent.name
        return path.stem

    @property
    def knobs(self) -> Mapping[str, float]:
        """Every number that a slider moves, by name. A term's name stands for its weight.

        >>> dict(Spec.parse('terms.pace = { formula = "speed", weight = 2 }').knobs)
        {'pace': 2.0, 'discount': 1.0}
        """
        return MappingProxyType(self._values)

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        """Safe limits on one step's reward; None where there is none.

        >>> Spec.parse('terms.pace = { formula = "clip(speed, -1, 3)", weight = 2 }').bounds
        (-2.0, 6.0)
        """
        return self.program.step_bounds(self._values)

    def set(self, knobs: Mapping[str, float]) -> Spec:
        """A copy with some knobs changed.

        >>> spec = Spec.parse('terms.pace = { formula = "speed", weight = 2 }')
        >>> spec.set({"pace": 5}).knobs["pace"], spec.knobs["pace"]
        (5.0, 2.0)
        """
        for name, value in knobs.items():
            if name not in self._values:
                cause = f"there is no knob {quoted(name)}.{suggest(str(name), self._values)}"
                raise RewardError(cause, code="unknown-name", place=self.source)
            if not isinstance(value, Real) or not math.isfinite(value):
                raise RewardError(f"the knob '{name}' needs a finite number, not {quoted(value)}.", code="bad-value")
            if name == "discount" and not 0 <= value <= 1:
                raise RewardError(f"the discount must be from 0 to 1, not {value:g}.", code="bad-value")
        return replace(self, _values=self._values | {name: float(value) for name, value in knobs.items()})

    def mute(self, buckets: Iterable[str]) -> Spec:
        """A copy in which exactly these buckets pay nothing.

        >>> spec = Spec.parse('terms.pace = { formula = "clip(speed, -1, 3)", bucket = "motion" }')
        >>> spec.mute(["motion"]).bounds
        (0.0, 0.0)
        """
        names = [buckets] if isinstance(buckets, str) else list(buckets)
        known = list(self.program.buckets)
        if self.unexplained_id:
            known.append(UNEXPLAINED)
        for name in names:
            if name == ADJUSTMENT:
                cause = f"'{name}' is what 'total' changes, and can't be muted."
                raise RewardError(cause, code="unsupported", place=self.source)
            if name not in known:
                cause = f"there is no bucket {quoted(name)}.{suggest(name, known)}"
                raise RewardError(cause, code="unknown-name", place=self.source)
        muted = [name for name in known if name in names]
        return self if muted == self.model.mute else self._with_values({("mute",): muted or None})

    def with_choice(self, key: str, value: str | None) -> Spec:
        """A copy with another `outcome` or `advantage` rule."""
        return self if value == getattr(self.model, key) else self._with_values({(key,): value})

    def with_read(self, settings: Mapping[str, str]) -> Spec:
        """A copy whose [read] table also has these settings."""
        return self._with_values({("read",): {**self.model.read, **settings}}) if settings else self

    def entries(self, section: str) -> dict[str, dict[str, Any]]:
        """The `terms`, `params`, `tiers` or `signals` as they would be written, with their current numbers."""
        model = self.model if self._current_text is self._text else validate(tomllib.loads(self._current_text))
        return {name: entry.model_dump(exclude_unset=True) for name, entry in getattr(model, section).items()}

    def with_entries(self, entries: Mapping[tuple[str, str], Mapping[str, Any] | None]) -> Spec:
        """A copy with each (section, name) set to new fields, or removed by None."""
        return self._with_text(document.with_entries(self._current_text, entries))

    def rows(self, table: str) -> list[TierRow]:
        """A tier table's rows, with their current numbers."""
        if table not in self.model.tiers:
            cause = f"there is no tier table {quoted(table)}.{suggest(table, self.model.tiers)}"
            raise RewardError(cause, code="unknown-name", place=self.source)
        parts = ("threshold", "value")
        return [
            row.model_copy(update={part: self._values[row_knob(table, row.id, part)] for part in parts})
            for row in self.model.tiers[table].rows
        ]

    def with_rows(self, table: str, rows: Sequence[TierRow]) -> Spec:
        """A copy with a tier table's rows added to, removed or reordered."""
        if list(rows) == self.rows(table):
            return self
        if len({row.id for row in rows}) < len(rows):
            raise RewardError(f"two rows of '{table}' have the same id.", code="bad-spec", place=self.source)
        return self._with_text(document.with_rows(self._current_text, table, rows))

    def to_toml(self) -> str:
        """The spec's file with its current numbers, comments and all.

        >>> spec = Spec.parse('terms.pace = { formula = "speed", weight = 2 }  # per m/s')
        >>> spec.set({"pace": 0.5}).to_toml()
        'terms.pace = { formula = "speed", weight = 0.5 }  # per m/s'
        """
        if UNEXPLAINED not in self.model.mute:
            return self._current_text
        # That bucket belongs to a log, and a file has none.
        muted = [name for name in self.model.mute if name != UNEXPLAINED]
        return document.with_values(self._current_text, {("mute",): muted or None})

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write `to_toml()` to a file. One that exists is replaced only with `overwrite`.

        >>> Spec.parse('terms.pace.formula = "speed"').save("pace.toml")
        >>> Path("pace.toml").read_text()
        'terms.pace.formula = "speed"'
        """
        with atomic(Path(path), overwrite=overwrite) as scratch:
            scratch.write_text(self.to_toml(), encoding="utf-8")

    def place(self, key: Key) -> str:
        """Where `key` is, for a message. In a spec made from code, a term is where its function is."""
        if self.code and self.stands_for_code:
            function = self.code.functions.get(str(key[1])) if len(key) > 1 else None
            return function.place if function else self.source
        return key_place(self.source, self._text, key)

    @cached_property
    def _current_text(self) -> str:
        """`_text` with the knobs' current numbers."""
        written = knob_keys(self.model)
        moved = {key: self._values[name] for name, (key, was) in written.items() if self._values[name] != was}
        return document.with_values(self._text, moved) if moved else self._text

    def _with_values(self, values: Mapping[Key, Any]) -> Spec:
        return self._with_text(document.with_values(self._current_text, values))

    def _with_text(self, text: str) -> Spec:
        return replace(Spec.parse(text, self.source, self.code), unexplained_id=self.unexplained_id)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Spec):
            return False
        if self._values != other._values or self.unexplained_id != other.unexplained_id:
            return False
        if (self.program.calls or other.program.calls) and self.code != other.code:
            return False
        return self._text == other._text or self._current_text == other._current_text

    def __hash__(self) -> int:
        return hash(frozenset(self._values.items()))

    def __getstate__(self) -> dict[str, Any]:
        """Pickles end up in users' checkpoints, so they hold the text, and none of the classes that it compiles to."""
        state = {"source": self.source, "_text": self._text, "_values": self._values, "gap_id": self.unexplained_id}
        if self.code is None:
            return state
        # With every knob written, it keeps its numbers if the file's defaults change, or the file is gone.
        knobs = {key: self._values[name] for name, (key, _) in knob_keys(self.model).items() if key[0] == "functions"}
        return state | {"code": packed(self.code), "full_text": document.with_values(self._current_text, knobs)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        code = unpacked(state["code"]) if "code" in state else None
        text = state["_text"] if code else state.get("full_text", state["_text"])
        parsed = Spec.parse(text, state["source"], code)
        values = {name: state["_values"].get(name, value) for name, value in parsed.knobs.items()}
        Spec.__init__(self, state["source"], parsed.program, text, values, state["gap_id"])

    def __deepcopy__(self, memo: object) -> Spec:
        return self  # Gymnasium copies a wrapper's arguments each time that `env.spec` is built

    def __repr__(self) -> str:
        return f"<Spec {self.name!r}: {len(self.model.terms)} terms in {len(self.program.buckets)} buckets>"

    def _repr_html_(self) -> str:
        return as_html("of_spec", self)


Reward = Spec | str | os.PathLike[str] | Functions  # what the Python API takes as a reward


def as_spec(reward: Reward) -> Spec:
    """A spec from itself, a preset's name, a TOML file, or one or more functions. A name never runs code."""
    if isinstance(reward, Spec):
        return reward.current()
    if isinstance(reward, str | os.PathLike):
        return Spec.load(reward)
    if callable(reward) or isinstance(reward, Iterable):
        return Spec.from_functions(reward)
    cause = f"a reward is a Spec, a preset's name, a TOML file or functions, not {quoted(reward)}."
    raise RewardError(cause, code="bad-value")


def _as_code(code: CodeSource) -> Code:
    if isinstance(code, Code):
        return code
    return load_code(code) if isinstance(code, str | os.PathLike) else Code.of(code)
