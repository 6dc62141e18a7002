"""One viewer's work: the chosen run, the edited spec, its baseline, and how to undo."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from rewards.core.code import Code
from rewards.core.errors import RewardError
from rewards.core.models.reward_models import ModelNotRun
from rewards.core.run.pooling import pooled, units
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores, score
from rewards.core.spec.spec import Spec, presets
from rewards.io.options import pairs
from rewards.views.data import Params, last_value
from rewards.workspace import code_file, drafts, library, settings
from rewards.workspace.code_file import Save
from rewards.workspace.drafts import OWN, Draft
from rewards.workspace.library import RunRef
from rewards.workspace.refitting import refitted
from rewards.workspace.settings import DeskSetting

MAX_UNDO = 200
SHARED_KEYS = ("run", "read", "per", *settings.KEYS)  # the same on every page


@dataclass
class RunWork:
    """The work on one run. `setting` is None until a run with no spec of its own is given one."""

    setting: DeskSetting | None
    past: list[DeskSetting] = field(default_factory=list)
    future: list[DeskSetting] = field(default_factory=list)
    views: dict[str, Params] = field(default_factory=dict)  # what each page shows
    gesture: object = None  # that of the last edit
    # The rest is for rewards that call code or read a model.
    code: Code | None = None  # what `setting` was built with
    save: Save | None = None  # the last that was tried
    problem: RewardError | None = None  # why that save is not in use, or what `waiting` waits for
    waiting: Params | None = None  # in place of `setting`, a reward that can't be scored yet
    set_aside: Params = field(default_factory=dict)  # edits that don't fit the file as it stands, and may again

    @property
    def params(self) -> Params:
        """The rewards as URL parameters."""
        return self.setting.params if self.setting else self.waiting or {}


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
        self.remarks: list[str] = []  # on what a save has set aside or moved. They go with the next edit or save
        self.work_by_run = {ref: self._new_work(ref, self.run, params)}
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
        params |= self.work.params | self.view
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
        if self.work.waiting is not None:
            raise RewardError(str(self.work.problem), code="missing-data")
        if self.work.setting is None:
            raise RewardError(
                f"{self.run.name} has no logged reward to infer a spec from. Upload a spec under “Export”, start "
                "Reward Desk with --code FILE.py, or open it again on Runs with the reader setting reward=COLUMN.",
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

    @property
    def code(self) -> Code | None:
        """The user's functions, as the last save that could score this run had them."""
        return self.work.code

    @property
    def baseline_has_earlier_code(self) -> bool:
        """Whether the baseline calls code, and the file has been changed since it was taken."""
        baseline = self.setting.baseline.spec
        return drafts.calls_code(baseline) and baseline.code != self.code

    @property
    def waiting_draft(self) -> Draft | None:
        """The reward that can't be scored yet, if it can at least be read."""
        if self.work.waiting is not None:
            with suppress(RewardError):
                return drafts.from_params(self.work.waiting, self.run, code=self.code)
        return None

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
        fresh = self._new_work(ref, run, {})
        work = self.work_by_run.get(ref) or fresh
        setting, code, waiting = fresh.setting, fresh.code, fresh.waiting
        earlier_works = [work]
        if ref.ref == self.ref.ref or _have_one_reward(run, self.run) or self._shares_named_reward(fresh):
            earlier_works.append(self.work)
        for earlier in earlier_works:  # the last that fits the run wins
            if earlier is fresh or not earlier.params:
                continue
            try:  # rebuilt, since the file may have changed
                setting = settings.setting_for(run, earlier.params, earlier.code)
                code, waiting = earlier.code, None
            except RewardError as error:
                if isinstance(error, ModelNotRun) or earlier.waiting is not None or waiting is not None:
                    setting, waiting = None, earlier.params
        self.ref, self.stamp, self.run = ref, stamp, run
        self.work_by_run[ref] = work
        work.code = code
        if setting:
            self._accept(setting)
        elif waiting is not None:
            work.setting, work.waiting = None, waiting
        if waiting is not None or code_file.named():
            self.try_again()

    @property
    def is_behind(self) -> bool:
        """Whether there is a code file, and it has not been tried as it stands."""
        return code_file.named() is not None and (self.work.save is None or self.work.save.is_stale)

    def try_again(self) -> None:
        """Rebuild the rewards, edits and all, with the code as it stands. If that fails, only note the problem."""
        self._try(self.work, self.run)

    def edit(self, spec: Spec, gesture: object = None) -> None:
        """Make `spec` the reward. Edits that share a `gesture`, such as the commits of a drag, are undone together."""
        score(self.run, spec)
        self._accept(replace(self.setting, current=replace(self.setting.current, spec=spec)), gesture)

    def use(self, ref: str) -> None:
        """Switch to a preset or an uploaded spec. The baseline stays.

        A preset takes over the user's changes to the knobs on which it agrees with the spec before it, and
        the advantage rule and outcome that the user chose.
        """
        draft = Draft.open(ref, self.run, self.code)
        if self.work.setting and ref in (OWN, *presets()):
            draft = replace(draft, spec=self._with_my_changes(draft.spec))
        score(self.run, draft.spec)
        self.spec_refs[draft.ref] = None
        baseline = self.work.setting.baseline if self.work.setting else draft
        self.work.set_aside = {}
        self._accept(DeskSetting(draft, baseline))

    def reset(self) -> None:
        """Go back to the baseline. No save is taken back: its numbers and edits apply to the code as it stands."""
        current, remarks = self.setting.baseline, list[str]()
        if self.baseline_has_earlier_code:
            setting, _, remarks = refitted(self.run, drafts.to_params(current), self.code, current)
            assert setting is not None
            knobs = {name: value for name, value in current.spec.knobs.items() if name in setting.current.spec.knobs}
            current = replace(setting.current, spec=setting.current.spec.set(knobs))
            score(self.run, current.spec)
        self.work.set_aside = {}
        self._accept(replace(self.setting, current=current))
        self.remarks = remarks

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
        if not take_from:
            return
        setting: DeskSetting | None = take_from[-1]
        if take_from[-1].calls_code:  # a save is no edit, so undo does not go back to older code
            setting = refitted(self.run, take_from[-1].params, self.code, take_from[-1].baseline).setting
        leave_in.append(self.setting)
        del take_from[-1]
        self.work.setting, self.work.gesture = setting, None

    def _accept(self, setting: DeskSetting, gesture: object = None) -> None:
        work = self.work
        if work.setting and work.setting != setting:
            if gesture is None or gesture != work.gesture:
                work.past = [*work.past, work.setting][-MAX_UNDO:]
            work.future = []
            work.gesture = gesture
        work.setting, work.waiting, self.remarks = setting, None, []
        # The problem may have been the last setting's alone. A drag does not wait to find out.
        if work.problem and gesture is None and not (work.save and work.save.problem):
            work.problem = work.save = None

    def _new_work(self, ref: RunRef, run: Run, params: Mapping[str, list[str]]) -> RunWork:
        """Raises for bad parameters, unless they wait for a model, or a later save of the code might mend them."""
        file = code_file.named()
        code = None if file is None else file.latest().code or file.last_good
        given = {key: values for key, values in params.items() if key in settings.KEYS}
        if "spec" not in given:
            given = settings.opening_params(ref, run, code) | given
        if file is None or not settings.may_call_code(given, run):
            with suppress(ModelNotRun):
                return RunWork(settings.setting_for(run, given), code=code)
        work = RunWork(None, code=code, waiting=given)
        self._try(work, run)
        return work

    def _shares_named_reward(self, other: RunWork) -> bool:
        """Whether both the open run and another are under the reward that the command line names."""
        return self.work.params.get("spec") == other.params.get("spec") == [settings.named_reward()]

    def _try(self, work: RunWork, run: Run) -> None:
        file = code_file.named()
        save = None if file is None else file.latest()
        code, problem = (None, None) if save is None else (save.code, save.problem)
        if problem is None:
            try:
                self._rebuild(work, run, code)
            except RewardError as error:
                problem = error
        if file and problem is None and work.setting and work.setting.calls(code):
            file.last_good = code
        if file and work.waiting is not None and file.last_good not in (None, code):
            with suppress(RewardError):
                self._rebuild(work, run, file.last_good)
        work.save, work.problem = save, problem  # last, since a page's rerun may interrupt slow code

    def _rebuild(self, work: RunWork, run: Run, code: Code | None) -> None:
        baseline = work.setting.baseline if work.setting else None
        work.setting, work.set_aside, self.remarks = refitted(run, work.params, code, baseline, work.set_aside)
        work.waiting, work.code = None, code


def run_ref(params: Mapping[str, list[str]]) -> RunRef:
    """The run that a URL names, or else the first on offer."""
    if not params.get("run"):
        return library.offered()[0]
    return RunRef(params["run"][-1], tuple(pairs(params.get("read", [])).items()))


def _have_one_reward(run: Run, other: Run) -> bool:
    """Compared as text, since specs that were inferred from two logs also differ in their unexplained reward."""
    if run.own_spec is None or other.own_spec is None:
        return False
    return run.own_spec.to_toml() == other.own_spec.to_toml()
