"""A story as data, and as a TOML file. It names no path, so opening one reads nothing else from the disk."""

import tomllib
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomlkit
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rewards.core.errors import RewardError, located, quoted, suggest
from rewards.core.files import decode
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec, presets

FORMAT = 1
MAX_BYTES, MAX_SCENES, MAX_SLIDERS = 5_000_000, 50, 3
View = Literal["ranking", "parts", "goal", "replay", "changes", "ceiling", "groups", "findings"]


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


def knob_edits(start: Spec, spec: Spec) -> dict[str, float] | None:
    """The knobs that turn `start` into `spec`; None if they differ in more than knobs and muted buckets."""
    if (start.knobs.keys(), start.program.buckets, start.unexplained_id) != (
        spec.knobs.keys(),
        spec.program.buckets,
        spec.unexplained_id,
    ):
        return None
    knobs = {knob: value for knob, value in spec.knobs.items() if start.knobs[knob] != value}
    return knobs if start.set(knobs).mute(spec.model.mute) == spec else None


class Reward(_Model):
    """A spec: the run's own, a preset or one written out, and then its edits."""

    preset: str | None = None
    toml: str | None = None
    unexplained: bool = False  # `toml` is an edit of a log's own spec, and keeps that log's unexplained reward
    set: dict[str, float] = {}
    mute: list[str] | None = None

    @classmethod
    def of(cls, spec: Spec, run: Run) -> Self:
        """The shortest way to write `spec` down."""
        starts = {None: run.own_spec} | {name: Spec.load(name) for name in presets() if name == spec.source}
        for name, start in starts.items():
            if start and (knobs := knob_edits(start, spec)) is not None:
                return cls(
                    preset=name, set=knobs, mute=None if spec.model.mute == start.model.mute else spec.model.mute
                )
        return cls(toml=spec.to_toml(), unexplained=spec.unexplained_id is not None, mute=spec.model.mute or None)

    def unedited(self, run: Run) -> Spec:
        if self.toml is not None and self.preset is not None:
            raise RewardError("a reward has either a 'preset' or 'toml', not both.")
        if self.toml is not None:
            return replace(
                Spec.parse(self.toml, "its reward"), unexplained_id=run.unexplained_id if self.unexplained else None
            )
        if self.preset is not None and self.preset not in presets():
            raise RewardError(f"there is no preset {quoted(self.preset)}.{suggest(self.preset, presets())}")
        return run.spec if self.preset is None else Spec.load(self.preset)

    def edited(self, spec: Spec) -> Spec:
        return spec.set(self.set).mute(spec.model.mute if self.mute is None else self.mute)


class Scene(_Model):
    view: View
    title: Annotated[str, Field(max_length=200)] = ""
    caption: Annotated[str, Field(max_length=2000)] = ""
    sliders: Annotated[list[str], Field(max_length=MAX_SLIDERS)] = []
    episode: str | None = None
    agent: str | None = None
    step: int | None = None
    beside_episode: str | None = None
    beside_agent: str | None = None
    heat: str | None = None
    signals: Annotated[list[str], Field(max_length=6)] = []
    policy: str | None = None
    by: str | None = None
    per: str | None = None
    reward: Reward = Reward()
    baseline: Reward | None = None  # default: `reward`, so that a slider shows what it has changed


class Story(_Model):
    format: Literal[1] = 1
    title: Annotated[str, Field(max_length=200)] = "Untitled story"
    labels: dict[str, str] = {}  # plainer names for terms and knobs
    about: dict[str, str] = {}  # what each behaviour does
    scenes: Annotated[list[Scene], Field(min_length=1, max_length=MAX_SCENES)]

    @classmethod
    def load(cls, source: str | Path) -> Self:
        """Read a shipped story by name, or a file."""
        path = shipped().get(str(source)) or Path(source).expanduser()
        with located(str(source)):
            if not path.exists():
                raise RewardError(f"there is no such file or shipped story.{suggest(str(source), shipped())}")
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        return cls.parse(data, str(source))

    @classmethod
    def parse(cls, data: bytes, source: str) -> Self:
        with located(source):
            if len(data) > MAX_BYTES:
                raise RewardError(f"a story may have up to {MAX_BYTES:,} bytes. Is this a log?")
            text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
            try:
                fields = tomllib.loads(text)
            except (ValueError, RecursionError) as error:
                raise RewardError(f"this is not valid TOML: {error}.") from None
            if isinstance(version := fields.get("format"), int) and version > FORMAT:
                cause = f"this story is in format {version}, and this version reads up to {FORMAT}."
                raise RewardError(f"{cause} Upgrade Reward Desk.")
            if "terms" in fields:
                raise RewardError("this is a spec, not a story. A story has [[scenes]].")
            return cls.checked(fields)

    @classmethod
    def checked(cls, fields: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise RewardError(_explain(error)) from None

    def with_scenes(self, scenes: list[Scene]) -> Self:
        return self.checked({**dict(self), "scenes": scenes})

    def labelled(self, spec: Spec) -> Spec:
        """`spec` with the story's plainer names for its terms and params."""
        entries = {
            (section, name): {**fields, "label": self.labels[name]}
            for section in (("terms", "params") if self.labels else ())
            for name, fields in spec.entries(section).items()
            if name in self.labels
        }
        return spec.with_entries(entries) if entries else spec

    def to_toml(self) -> str:
        fields = {"format": FORMAT, **self.model_dump(exclude_defaults=True)}
        for reward in (scene.get(key, {}) for scene in fields["scenes"] for key in ("reward", "baseline")):
            if "toml" in reward:
                reward["toml"] = tomlkit.string(reward["toml"], multiline=True)
        return tomlkit.dumps(fields)


@cache
def shipped() -> dict[str, Path]:
    """Each domain's story about its sample run."""
    files = (Path(__file__).parents[2] / "domains").glob("*/story.toml")
    return {path.parent.name: path for path in sorted(files)}


def _explain(error: ValidationError) -> str:
    fault = min(error.errors(), key=lambda it: it["type"] != "extra_forbidden")  # a misspelt key is also missing
    keys = list(fault["loc"])
    in_scene = keys[0] == "scenes" and len(keys) > 1
    place = [f"scene {int(keys[1]) + 1}"] if in_scene else []
    place += [".".join(map(str, rest))] if (rest := keys[2 * in_scene :]) else []
    limits = fault.get("ctx", {})
    model = Story if not in_scene else Scene if len(keys) == 3 else Reward
    causes = {
        "extra_forbidden": f"unknown key.{suggest(str(keys[-1]), model.model_fields)}",
        "missing": "this key is required.",
        "too_short": "a story needs at least one.",
        "too_long": f"there may be at most {limits.get('max_length')}.",
        "string_too_long": f"it may have up to {limits.get('max_length')} characters.",
    }
    wanted = {"string_type": "text in quotes", "model_type": "a table"}.get(fault["type"])
    other = f"it should be {wanted or fault['msg'].removeprefix('Input should be ')}, not {quoted(fault['input'])}."
    return f"{', '.join(place)}: {causes.get(fault['type'], other)}"
