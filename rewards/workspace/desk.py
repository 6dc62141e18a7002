"""One viewer's work: the chosen run, the edited spec, its baseline, and how to undo."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from rewards.core.errors import RewardError
from rewards.core.run.pooling import pooled, units
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores, score
from rewards.core.spec.spec import Spec, presets
from rewards.io.options import pairs
from rewards.workspace import drafts, library
from rewards.workspace.drafts import OWN, Draft, Params
from rewards.workspace.library import RunRef

MAX_UNDO = 200
BASE = "base_"
SHARED_KEYS = ("run", "read", "per", *drafts.KEYS, *(BASE + key for key in drafts.KEYS))


@dataclass(frozen=True)
class Setting:
    current: Draft
    baseline: Draft

    @classmethod
    def of(cls, params: Mapping[str, list[str]], run: Run) -> "Setting":
        current = drafts.from_params(params, run)
        if run.own_spec is None and BASE + "spec" not in params:
            baseline = Draft.open(current.ref, run)
        else:
            baseline = drafts.from_params(params, run, BASE)
        for draft in (current, baseline):
            score(run, draft.spec)
        return cls(current, baseline)

    @property
    def params(self) -> Params:
        return drafts.to_params(self.current) | drafts.to_params(self.baseline, BASE)


@dataclass
class RunWork:
    """The work on one run. `setting` is None until a run with no spec of its own is given one."""

    setting: Setting | None
    past: list[Setting] = field(default_factory=list)
    future: list[Setting] = field(default_factory=list)
    views: dict[str, Params] = field(default_factory=dict)
    gesture: object = None


class Desk:
    """Every change is scored before it is accepted, so bad input leaves the work as it was."""

    def __init__(self, ref: RunRef, params: Mapping[str, list[str]] | None = None) -> None:
        self.ref, self.stamp, self.run = ref, library.stamp(ref), library.open_run(ref)
        self.work_by_run = {ref: RunWork(_fresh(self.run, params or {}))}
        self.spec_refs: dict[str, None] = {}  # uploads, in order
        self.page = "tune"
        self.per = next(reversed((params or {}).get("per", [])), "agent")  # what Tune and Breakdown add agents up to

    @classmethod
    def at(cls, params: Mapping[str, list[str]]) -> "Desk":
        """The desk that a URL describes."""
        return cls(run_ref(params), params)

    @property
    def params(self) -> Params:
        """The URL parameters that reproduce this desk and the current page's view."""
        run = {"run": [self.ref.ref], "read": [f"{key}={value}" for key, value in self.ref.read]}
        run["per"] = [self.per] * (self.per in units(self.run)[1:])
        params = run | (self.work.setting.params if self.work.setting else {}) | self.view
        return {key: values for key, values in params.items() if values}

    @property
    def is_stale(self) -> bool:
        """Whether the run's files have changed since it was opened, as a growing recording's do."""
        return library.stamp(self.ref) != self.stamp

    @property
    def work(self) -> RunWork:
        return self.work_by_run[self.ref]

    @property
    def view(self) -> Params:
        return self.view_of(self.page)

    def view_of(self, page: str) -> Params:
        return self.work.views.setdefault(page, {})

    @property
    def setting(self) -> Setting:
        if self.work.setting is None:
            raise RewardError(
                f"{self.run.name} has no logged reward to infer a spec from. Upload a spec under “Export”, or "
                "open it again on the Runs page with the reader setting reward=COLUMN."
            )
        return self.work.setting

    @property
    def spec(self) -> Spec:
        return self.setting.current.spec

    @property
    def original(self) -> Spec:
        return self.setting.current.original

    def scores(self, *, per_agent: bool = False) -> Scores:
        return score(self.run if per_agent else pooled(self.run, self.per), self.spec)

    def baseline_scores(self, *, per_agent: bool = False) -> Scores:
        return score(self.run if per_agent else pooled(self.run, self.per), self.setting.baseline.spec)

    def open(self, ref: RunRef) -> None:
        """Switch runs. Edits follow to a run with the same reward, and otherwise wait with their own run."""
        stamp, run, before = library.stamp(ref), library.open_run(ref), self.work.setting
        own = [it.own_spec and it.own_spec.to_toml() for it in (run, self.run)]
        work = self.work_by_run.get(ref) or RunWork(_fresh(run, {}))
        follows = before if ref.ref == self.ref.ref or (own[0] and own[0] == own[1]) else None
        setting = _fresh(run, {})
        for earlier in (work.setting, follows):  # rebuilt, since the file may have changed
            if earlier and earlier.params:
                with suppress(RewardError):
                    setting = _fresh(run, earlier.params)
        self.ref, self.stamp, self.run, self.work_by_run[ref] = ref, stamp, run, work
        if setting:
            self._accept(setting)

    def edit(self, spec: Spec, gesture: object = None) -> None:
        """Edits that share a `gesture`, such as the commits of one drag, are undone together."""
        score(self.run, spec)
        self._accept(replace(self.setting, current=replace(self.setting.current, spec=spec)), gesture)

    def use(self, ref: str) -> None:
        """Switch to a preset or an uploaded spec. The baseline stays.

        A preset takes over the user's changes to the knobs on which it agrees with the spec before it, and
        the advantage rule and outcome that the user chose.
        """
        draft = Draft.open(ref, self.run)
        if self.work.setting and ref in (OWN, *presets()):
            shared = self.original.knobs.items() & draft.spec.knobs.items()
            kept = {name: self.spec.knobs.get(name, value) for name, value in shared}
            spec = draft.spec.set(kept)
            for key in drafts.CHOICES:
                if (chosen := getattr(self.spec.model, key)) != getattr(self.original.model, key):
                    with suppress(RewardError):
                        spec = spec.with_choice(key, chosen)
            draft = replace(draft, spec=spec)
        score(self.run, draft.spec)
        self.spec_refs[draft.ref] = None
        self._accept(Setting(draft, self.work.setting.baseline if self.work.setting else draft))

    def reset(self) -> None:
        self._accept(replace(self.setting, current=self.setting.baseline))

    def pin(self) -> None:
        self._accept(replace(self.setting, baseline=self.setting.current))

    def undo(self) -> None:
        self._travel(self.work.past, self.work.future)

    def redo(self) -> None:
        self._travel(self.work.future, self.work.past)

    def _travel(self, source: list[Setting], sink: list[Setting]) -> None:
        if source:
            sink.append(self.setting)
            self.work.setting, self.work.gesture = source.pop(), None

    def _accept(self, setting: Setting, gesture: object = None) -> None:
        work = self.work
        if work.setting and work.setting != setting:
            if gesture is None or gesture != work.gesture:
                work.past = [*work.past[1 - MAX_UNDO :], work.setting]
            work.future, work.gesture = [], gesture
        work.setting = setting


def run_ref(params: Mapping[str, list[str]]) -> RunRef:
    if not params.get("run"):
        return library.offered()[0]
    return RunRef(params["run"][-1], tuple(pairs(params.get("read", [])).items()))


def _fresh(run: Run, params: Mapping[str, list[str]]) -> Setting | None:
    has_spec = run.own_spec is not None or params.get("spec", [OWN]) != [OWN]
    return Setting.of(params, run) if has_spec else None
