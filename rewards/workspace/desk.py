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
from rewards.views.data import Params, last_value
from rewards.workspace import drafts, library
from rewards.workspace.drafts import OWN, Draft
from rewards.workspace.library import RunRef

MAX_UNDO = 200
BASE = "base_"  # before the baseline's keys in a URL
SHARED_KEYS = ("run", "read", "per", *drafts.KEYS, *(BASE + key for key in drafts.KEYS))  # the same on every page


@dataclass(frozen=True)
class DeskSetting:
    """The reward under edit and the one that it is compared with. Undo goes from one setting to another."""

    current: Draft
    baseline: Draft

    @classmethod
    def of(cls, params: Mapping[str, list[str]], run: Run) -> "DeskSetting":
        """The setting that URL parameters describe. Raises if `run` can't be scored under either reward."""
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

    setting: DeskSetting | None
    past: list[DeskSetting] = field(default_factory=list)
    future: list[DeskSetting] = field(default_factory=list)
    views: dict[str, Params] = field(default_factory=dict)  # what each page shows
    gesture: object = None  # that of the last edit


class Desk:
    """The work of one browser tab, on each run that it has opened.

    Every change is scored before it is accepted, so bad input leaves the work as it was.

    >>> desk = Desk(RunRef("trading"))
    >>> desk.edit(desk.spec.set({"exit": 2.0}))
    >>> desk.params
    {'run': ['trading'], 'set': ['exit=2.0']}
    >>> desk.undo()
    >>> desk.params
    {'run': ['trading']}
    """

    def __init__(self, ref: RunRef, params: Mapping[str, list[str]] | None = None) -> None:
        params = params or {}
        self.ref = ref
        self.stamp = library.stamp(ref)
        self.run = library.open_run(ref)
        self.work_by_run = {ref: RunWork(_setting_for(self.run, params))}
        self.spec_refs: dict[str, None] = {}  # uploads, in order
        self.page = "tune"
        self.per = last_value(params, "per") or "agent"  # what Tune and Breakdown add agents up to

    @classmethod
    def at(cls, params: Mapping[str, list[str]]) -> "Desk":
        """The desk that a URL describes."""
        return cls(run_ref(params), params)

    @property
    def params(self) -> Params:
        """The URL parameters that reproduce this desk and the current page's view."""
        params = {"run": [self.ref.ref], "read": [f"{key}={value}" for key, value in self.ref.read]}
        if self.per in units(self.run)[1:]:  # the first is the default
            params["per"] = [self.per]
        if self.work.setting:
            params |= self.work.setting.params
        params |= self.view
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
        """What a page shows of this run, as URL parameters. Pages change it in place."""
        return self.work.views.setdefault(page, {})

    @property
    def setting(self) -> DeskSetting:
        """The two rewards. Raises if the run has no spec yet."""
        if self.work.setting is None:
            raise RewardError(
                f"{self.run.name} has no logged reward to infer a spec from. Upload a spec under “Export”, or "
                "open it again on the Runs page with the reader setting reward=COLUMN.",
                code="missing-data",
            )
        return self.work.setting

    @property
    def spec(self) -> Spec:
        """The reward as it stands."""
        return self.setting.current.spec

    @property
    def original(self) -> Spec:
        """The reward as it was opened."""
        return self.setting.current.original

    def scores(self, *, per_agent: bool = False) -> Scores:
        """The run under the reward as it stands, with its agents added up as `per` says, unless `per_agent`."""
        return score(self.run if per_agent else pooled(self.run, self.per), self.spec)

    def baseline_scores(self, *, per_agent: bool = False) -> Scores:
        """As `scores`, under the baseline."""
        return score(self.run if per_agent else pooled(self.run, self.per), self.setting.baseline.spec)

    def open(self, ref: RunRef) -> None:
        """Switch runs. Edits follow to a run with the same reward, and otherwise wait with their own run."""
        stamp = library.stamp(ref)
        run = library.open_run(ref)
        setting = _setting_for(run, {})
        work = self.work_by_run.get(ref) or RunWork(setting)
        earlier_settings = [work.setting]
        if ref.ref == self.ref.ref or _have_one_reward(run, self.run):
            earlier_settings.append(self.work.setting)
        for earlier in earlier_settings:  # the last that fits the run wins
            if earlier and earlier.params:
                with suppress(RewardError):
                    setting = _setting_for(run, earlier.params)  # rebuilt, since the file may have changed
        self.ref, self.stamp, self.run = ref, stamp, run
        self.work_by_run[ref] = work
        if setting:
            self._accept(setting)

    def edit(self, spec: Spec, gesture: object = None) -> None:
        """Make `spec` the reward. Edits that share a `gesture`, such as the commits of a drag, are undone together."""
        score(self.run, spec)
        self._accept(replace(self.setting, current=replace(self.setting.current, spec=spec)), gesture)

    def use(self, ref: str) -> None:
        """Switch to a preset or an uploaded spec. The baseline stays.

        A preset takes over the user's changes to the knobs on which it agrees with the spec before it, and
        the advantage rule and outcome that the user chose.
        """
        draft = Draft.open(ref, self.run)
        if self.work.setting and ref in (OWN, *presets()):
            draft = replace(draft, spec=self._with_my_changes(draft.spec))
        score(self.run, draft.spec)
        self.spec_refs[draft.ref] = None
        baseline = self.work.setting.baseline if self.work.setting else draft
        self._accept(DeskSetting(draft, baseline))

    def reset(self) -> None:
        """Go back to the baseline."""
        self._accept(replace(self.setting, current=self.setting.baseline))

    def pin(self) -> None:
        """Make the reward as it stands the baseline."""
        self._accept(replace(self.setting, baseline=self.setting.current))

    def undo(self) -> None:
        self._restore(self.work.past, self.work.future)

    def redo(self) -> None:
        self._restore(self.work.future, self.work.past)

    def _with_my_changes(self, preset: Spec) -> Spec:
        agreed = self.original.knobs.items() & preset.knobs.items()
        spec = preset.set({name: self.spec.knobs.get(name, value) for name, value in agreed})
        for key in drafts.CHOICES:
            chosen = getattr(self.spec.model, key)
            if chosen != getattr(self.original.model, key):
                with suppress(RewardError):
                    spec = spec.with_choice(key, chosen)
        return spec

    def _restore(self, take_from: list[DeskSetting], leave_in: list[DeskSetting]) -> None:
        if take_from:
            leave_in.append(self.setting)
            self.work.setting = take_from.pop()
            self.work.gesture = None

    def _accept(self, setting: DeskSetting, gesture: object = None) -> None:
        work = self.work
        if work.setting and work.setting != setting:
            if gesture is None or gesture != work.gesture:
                work.past = [*work.past, work.setting][-MAX_UNDO:]
            work.future = []
            work.gesture = gesture
        work.setting = setting


def run_ref(params: Mapping[str, list[str]]) -> RunRef:
    """The run that a URL names, or else the first on offer."""
    if not params.get("run"):
        return library.offered()[0]
    return RunRef(params["run"][-1], tuple(pairs(params.get("read", [])).items()))


def _setting_for(run: Run, params: Mapping[str, list[str]]) -> DeskSetting | None:
    """None if neither the run nor the parameters give a spec."""
    has_spec = run.own_spec is not None or params.get("spec", [OWN]) != [OWN]
    return DeskSetting.of(params, run) if has_spec else None


def _have_one_reward(run: Run, other: Run) -> bool:
    """Compared as text, since specs that were inferred from two logs also differ in their unexplained reward."""
    if run.own_spec is None or other.own_spec is None:
        return False
    return run.own_spec.to_toml() == other.own_spec.to_toml()
