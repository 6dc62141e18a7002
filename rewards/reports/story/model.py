"""A story as data, and as a TOML file. It names no path, so opening one reads nothing else from the disk."""

import hashlib
import secrets
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomlkit
from pydantic import Field, PrivateAttr, ValidationError

from rewards.analysis.comparing import MAX_REWARDS
from rewards.core.code import Code
from rewards.core.domains import domains
from rewards.core.errors import RewardError, located, quoted, suggest
from rewards.core.files import decode
from rewards.core.run.run import Run
from rewards.core.spec.program import knob_keys
from rewards.core.spec.schema import StrictModel
from rewards.core.spec.spec import Spec, presets
from rewards.core.toml_text import parse_toml
from rewards.reports.story import versions
from rewards.workspace.drafts import supplied

FORMAT = 2
MAX_BYTES, MAX_SCENES, MAX_SLIDERS = 5_000_000, 50, 3
View = Literal["ranking", "parts", "goal", "replay", "changes", "ceiling", "groups", "findings", "compare"]
Role = Literal["current", "before"]
MAX_TITLE, MAX_CAPTION, MAX_FILTER = 200, 2000, 2000


def knob_edits(start: Spec, spec: Spec) -> dict[str, float] | None:
    """The knobs that turn `start` into `spec`; None if they differ in more than knobs and muted buckets."""
    if (
        start.knobs.keys() != spec.knobs.keys()
        or start.program.buckets != spec.program.buckets
        or start.unexplained_id != spec.unexplained_id
    ):
        return None
    knobs = {knob: value for knob, value in spec.knobs.items() if start.knobs[knob] != value}
    return knobs if start.set(knobs).mute(spec.model.mute) == spec else None


class Reward(StrictModel):
    """A spec: the run's own, a preset or one written out, and then its edits."""

    preset: str | None = None
    toml: str | None = None
    name: Annotated[str, Field(max_length=300)] | None = None  # of a `toml` that has none in it
    unexplained: bool = False  # `toml` is an edit of a log's own spec, and keeps that log's unexplained reward
    set: dict[str, float] = Field(default={})
    mute: list[str] | None = None
    functions: dict[str, str] = Field(default={})  # the fingerprint of each that `toml` called when it was written down
    as_logged: bool = False  # with those, each term paid what the run's own term of its name does
    role: Role | None = None  # it was the reward in use: "current" is to keep up with that, and "before" is to stay
    _code: Code | None = PrivateAttr(default=None)  # for its formulas to call. No file can name any
    _latest: Code | None = PrivateAttr(
        default=None
    )  # the code as it stands, of which `_code` may be an earlier version

    @classmethod
    def of(cls, spec: Spec, run: Run) -> Self:
        """The shortest way to write `spec` down."""
        starts: dict[str | None, Spec | None] = {None: run.own_spec}
        if spec.source in presets():
            starts[spec.source] = Spec.load(spec.source)
        for preset, start in starts.items():
            if start and (knobs := knob_edits(start, spec)) is not None:
                mute = None if spec.model.mute == start.model.mute else spec.model.mute
                return cls(preset=preset, set=knobs, mute=mute)
        moved = {name: spec.knobs[name] for name, (_, was) in knob_keys(spec.model).items() if spec.knobs[name] != was}
        written = cls(
            toml=spec.to_toml(),
            set=moved,  # which its text has too, but only this tells a slide to say "adjusted"
            name=None if spec.model.name else spec.name[:300],
            unexplained=spec.unexplained_id is not None,
            mute=spec.model.mute or None,
            functions=versions.called_by(spec),
            as_logged=bool(spec.program.calls) and versions.pays_as_logged(spec, run),
        )
        return written.with_code(spec.code)

    def with_code(self, code: Code | None) -> Self:
        """The same reward, whose spec may call `code`, or the earlier version of it that it was made with."""
        copy = self.model_copy()
        found = versions.find(self.functions, code, self._code) if code and self.functions else None
        copy._code, copy._latest = found or code, code
        return copy

    def as_role(self, role: Role | None) -> Self:
        """The same reward in another role."""
        return self.model_copy(update={"role": role})

    def with_latest_code(self) -> Self:
        """The same reward, as if it had been made with the code as it stands."""
        offered = versions.offered_by(self._latest) if self._latest else {}
        functions = {name: offered.get(name, was) for name, was in self.functions.items()}
        return self.model_copy(update={"functions": functions, "as_logged": False}).with_code(self._latest)

    @property
    def outdated(self) -> list[str]:
        """Its functions that have changed since it was made."""
        return versions.changed_in(self._latest, self.functions) if self._latest else []

    def lost_on(self, run: Run) -> list[str]:
        """The `outdated` functions if it has to call them as they now stand, having nothing else to go by."""
        return self.outdated if self._lacks_its_version and not self.stand_in(run) else []

    def stand_in(self, run: Run) -> Spec | None:
        """The run's own reward, if that takes the place of functions that are gone."""
        if not (self.as_logged and self.toml and self._lacks_its_version):
            return None
        logged = versions.logged_like(Spec.parse(self.toml, "its reward"), run)
        # A knob of a function may have been set since, and the log can't follow that.
        fits = logged and not self.mute and self.set.keys() <= logged.knobs.keys()
        return logged if fits else None

    @property
    def _lacks_its_version(self) -> bool:
        return self._code is not None and bool(versions.changed_in(self._code, self.functions))

    def on(self, run: Run) -> Spec:
        """The spec with its edits."""
        return self.edited(self.unedited(run))

    def unedited(self, run: Run) -> Spec:
        """The spec that the edits start from."""
        if self.toml is not None and self.preset is not None:
            raise RewardError("a reward has either a 'preset' or 'toml', not both.", code="bad-spec")
        if logged := self.stand_in(run):
            return logged
        if self.toml is not None:
            unexplained_id = run.unexplained_id if self.unexplained else None
            spec = replace(Spec.parse(self.toml, "its reward"), unexplained_id=unexplained_id)
            source = self.name or "Unnamed"
            if self._code and spec.absent_functions:
                spec, source = spec.with_code(self._code), self.name or Path(self._code.name).stem
            return spec if spec.model.name else replace(spec, source=f"{source}.toml")
        if self.preset is None:
            return supplied(run.spec, self._code)
        if self.preset not in presets():
            hint = suggest(self.preset, presets())
            raise RewardError(f"there is no preset {quoted(self.preset)}.{hint}", code="not-found")
        return Spec.load(self.preset)

    def edited(self, spec: Spec) -> Spec:
        """`spec` with these knobs set and these buckets muted."""
        return spec.set(self.set).mute(spec.model.mute if self.mute is None else self.mute)


class Scene(StrictModel):
    """One slide: a view of the run under a reward, with its words and sliders. docs/present.md has the fields."""

    id: Annotated[str, Field(max_length=40)] = ""  # what an action names it by, wherever it has moved
    view: View
    title: Annotated[str, Field(max_length=MAX_TITLE)] = ""
    caption: Annotated[str, Field(max_length=MAX_CAPTION)] = ""
    sliders: list[str] = Field(default=[], max_length=MAX_SLIDERS)
    episode: str | None = None
    agent: str | None = None
    step: int | None = None
    beside_episode: str | None = None
    beside_agent: str | None = None
    heat: str | None = None
    signals: list[str] = Field(default=[], max_length=6)
    arrays: Literal["lines", "heat"] | None = None
    path: list[str] | None = None  # two signals, or none for no path. By default the run's usual path, if it has one
    policy: str | None = None
    by: str | None = None
    per: str | None = None
    where: Annotated[str, Field(max_length=MAX_FILTER)] = ""  # its own filter, in place of the page's
    reward: Reward = Reward()
    baseline: Reward | None = None  # default: `reward`, so that a slider shows what it has changed
    rewards: dict[str, Reward] = Field(default={}, max_length=MAX_REWARDS)  # to compare, by name
    outcome: str | None = None  # to align those with, in place of each one's own


class StoryRun(StrictModel):
    """The run that a story was made on. Its `id` is a hash of the run's reference, which may be a path."""

    name: Annotated[str, Field(max_length=300)]
    id: Annotated[str, Field(max_length=40)] = ""

    @classmethod
    def of(cls, run_ref: str, name: str) -> Self:
        """For the run with this reference in the library."""
        return cls(name=name[:300], id=hashlib.sha256(run_ref.encode(errors="replace")).hexdigest()[:16])

    def is_of(self, run_ref: str) -> bool:
        """Whether this is the run with that reference."""
        return self.id == self.of(run_ref, "").id


class Story(StrictModel):
    """Scenes in order. A story holds no run's data, and can be shown on any that has what its scenes name."""

    format: Literal[1, 2] = 2
    title: Annotated[str, Field(max_length=MAX_TITLE)] = "Untitled story"
    run: StoryRun | None = None
    labels: dict[str, str] = Field(default={})  # plainer names for terms and knobs
    about: dict[str, str] = Field(default={})  # what each behaviour does
    scenes: Annotated[list[Scene], Field(min_length=1, max_length=MAX_SCENES)]

    @classmethod
    def load(cls, source: str | Path) -> Self:
        """Read a shipped story by name, or a file."""
        path = shipped().get(str(source)) or Path(source).expanduser()
        with located(str(source)):
            if not path.exists():
                hint = suggest(str(source), shipped())
                raise RewardError(f"there is no such file or shipped story.{hint}", code="not-found")
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        return cls.parse(data, str(source))

    @classmethod
    def parse(cls, data: bytes, source: str) -> Self:
        """Read the bytes of a story's file. `source` is what messages call it."""
        with located(source):
            if len(data) > MAX_BYTES:
                raise RewardError(f"a story may have up to {MAX_BYTES:,} bytes. Is this a log?", code="too-large")
            text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
            try:
                fields = parse_toml(text)
            except (ValueError, RecursionError) as error:
                raise RewardError(f"this is not valid TOML: {error}.", code="bad-spec") from None
            if isinstance(version := fields.get("format"), int) and version > FORMAT:
                cause = f"this story is in format {version}, and this version reads up to {FORMAT}."
                raise RewardError(f"{cause} Upgrade Reward Desk.", code="newer-format")
            if "terms" in fields:
                raise RewardError("this is a spec, not a story. A story has [[scenes]].", code="bad-spec")
            return cls.checked(fields)

    @classmethod
    def checked(cls, fields: dict[str, Any]) -> Self:
        """A story with these fields. Raises with the first fault, in plain words."""
        try:
            story = cls.model_validate(fields)
        except ValidationError as error:
            raise _explained(error) from None
        return story.model_copy(update={"format": FORMAT})

    def with_scenes(self, scenes: list[Scene]) -> Self:
        """The same story with other scenes. Raises if there are too many, or none."""
        return self.checked({**dict(self), "scenes": scenes})

    def on(self, run: StoryRun) -> Self:
        """The same story, as one that is about `run`."""
        return self.model_copy(update={"run": run})

    def with_ids(self) -> Self:
        """The same story, in which a scene with no id of its own has its number for one."""
        scenes = []
        taken = {scene.id for scene in self.scenes}
        seen = {""}
        for number, scene in enumerate(self.scenes, 1):
            scene_id = scene.id
            if scene_id in seen:
                scene_id = next(str(free) for free in count(number) if str(free) not in taken | seen)
            seen.add(scene_id)
            scenes.append(scene.model_copy(update={"id": scene_id}))
        return self.with_scenes(scenes)

    def with_added(self, scene: Scene) -> Self:
        """The same story with one more scene at its end, whose id no removed scene has had."""
        return self.with_scenes([*self.scenes, scene.model_copy(update={"id": secrets.token_hex(4)})])

    def index_of(self, scene_id: str) -> int | None:
        """Where the scene with this id is, if it is still there."""
        return next((index for index, scene in enumerate(self.scenes) if scene.id == scene_id), None)

    def with_code(self, code: Code | None) -> Self:
        """The same story, whose rewards may call `code`."""
        if code is None:
            return self
        scenes = []
        for scene in self.scenes:
            baseline = scene.baseline and scene.baseline.with_code(code)
            compared = {name: reward.with_code(code) for name, reward in scene.rewards.items()}
            update = {"reward": scene.reward.with_code(code), "baseline": baseline, "rewards": compared}
            scenes.append(scene.model_copy(update=update))
        return self.with_scenes(scenes)

    def labelled(self, spec: Spec) -> Spec:
        """`spec` with the story's plainer names for its terms and params."""
        if not self.labels:
            return spec
        entries = {
            (section, name): {**fields, "label": self.labels[name]}
            for section in ("terms", "params")
            for name, fields in spec.entries(section).items()
            if name in self.labels
        }
        return spec.with_entries(entries) if entries else spec

    def to_toml(self) -> str:
        """The story's file, without the fields that are at their defaults."""
        fields = {"format": FORMAT, **self.model_dump(exclude_defaults=True)}
        for scene in fields["scenes"]:
            for reward in (scene.get("reward", {}), scene.get("baseline", {}), *scene.get("rewards", {}).values()):
                if "toml" in reward:
                    reward["toml"] = tomlkit.string(reward["toml"], multiline=True)
        return tomlkit.dumps(fields)


@cache
def shipped() -> dict[str, Path]:
    """The file of each domain's story about its sample run, by the domain's name, in alphabetical order."""
    files = {name: domains()[name].folder / "story.toml" for name in sorted(domains())}
    return {name: file for name, file in files.items() if file.exists()}


def _explained(error: ValidationError) -> RewardError:
    """One of pydantic's faults, with its place in the story."""
    # A misspelt key is also a missing one, and the misspelling says more.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    keys = list(fault["loc"])
    last_key = str(keys[-1])
    place = []
    model: type[StrictModel] = StoryRun if keys[0] == "run" and len(keys) > 1 else Story
    if keys[0] == "scenes" and len(keys) > 1:
        place.append(f"scene {int(keys[1]) + 1}")
        keys = keys[2:]
        model = Scene if len(keys) == 1 else Reward
    if keys:
        place.append(".".join(map(str, keys)))
    max_length = fault.get("ctx", {}).get("max_length")
    causes = {
        "extra_forbidden": f"unknown key.{suggest(last_key, model.model_fields)}",
        "missing": "this key is required.",
        "too_short": "a story needs at least one.",
        "too_long": f"there may be at most {max_length}.",
        "string_too_long": f"it may have up to {max_length} characters.",
    }
    plainer_types = {"string_type": "text in quotes", "model_type": "a table"}
    wanted = plainer_types.get(fault["type"], fault["msg"].removeprefix("Input should be "))
    cause = causes.get(fault["type"], f"it should be {wanted}, not {quoted(fault['input'])}.")
    return RewardError(cause, code="bad-spec", place=", ".join(place))
