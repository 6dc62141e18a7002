"""The two rewards on a desk, and how they are built from a saved step and the user's code."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from rewards.core.code import Code
from rewards.core.errors import RewardError, quoted
from rewards.core.models.reward_models import ModelNotRun
from rewards.core.run.run import Run
from rewards.core.scoring.features import check_signals
from rewards.core.scoring.model_signals import model_signals
from rewards.io.sources import samples
from rewards.views.data import Params
from rewards.workspace import code_file, drafts, library, named
from rewards.workspace.code_file import Save
from rewards.workspace.drafts import CODE, OWN, Draft
from rewards.workspace.edits import Edits, entries, keyed, spelt
from rewards.workspace.hosting import server
from rewards.workspace.library import RunRef
from rewards.workspace.refitting import Refit, refitted
from rewards.workspace.saving.saved import Step


@dataclass(frozen=True)
class DeskSetting:
    """The reward under edit and the one that it is compared with."""

    current: Draft
    baseline: Draft

    def calls(self, code: Code | None) -> bool:
        """Whether either reward calls this very version of the code."""
        return any(drafts.calls_code(draft.spec) and draft.spec.code == code for draft in (self.current, self.baseline))


@dataclass(frozen=True)
class Built:
    """What has become of a step. `setting` is None if the run has no reward, or that reward `is_waiting`."""

    setting: DeskSetting | None = None
    set_aside: Edits = field(default_factory=dict)  # the reward's edits that don't fit it now, and may again
    remarks: list[str] = field(default_factory=list)  # on those
    reward_remarks: list[str] = field(default_factory=list)  # on a reward that another has had to stand in for
    baseline_remarks: list[str] = field(default_factory=list)
    # The rest is for rewards that call code or read a model.
    code: Code | None = None  # what `setting` was built with
    save: Save | None = None  # the last that was tried
    problem: RewardError | None = None  # why that save is not in use, or what the reward waits for
    is_waiting: bool = False


def built(run: Run, step: Step, last: Built, *, is_retry: bool = False, baseline: Draft | None = None) -> Built:
    """Build a step's rewards with the code as it stands, or else with the last that worked. It never raises.

    If a retry of the `last` step fails, that stays. A `baseline` is used in place of the step's.
    """
    file = code_file.named()
    save = None if file is None else file.latest()
    code, problem = (None, None) if save is None else (save.code, save.problem)
    if problem is None:
        try:
            result = _built_with(code, run, step, baseline)
        except RewardError as error:
            problem = error
        else:
            if file and result.setting and result.setting.calls(code):
                file.last_good = code
            return replace(result, save=save)
    if is_retry and last.setting:
        return replace(last, save=save, problem=problem)
    if file:
        older: list[Code | None] = [it for it in dict.fromkeys([last.code, file.last_good]) if it not in (None, code)]
        for other in older if code else [*older, None]:
            with suppress(RewardError):
                return replace(_built_with(other, run, step, baseline), save=save, problem=problem)
    return Built(code=code or last.code, save=save, problem=problem, is_waiting=True)


def with_current(step: Step, current: Draft, set_aside: Edits | None = None) -> Step:
    """A copy of `step` that is on this reward. Its edits are those of the draft, and any that are `set_aside`."""
    aside = set_aside or {}
    # A list that has an entry set aside is written whole, or it would lose those that the reward came with.
    lists = {key: whole for key, whole in drafts.lists_of(current.spec).items() if any(it[0] == key for it in aside)}
    edits = spelt(aside | entries({}, lists) | keyed(drafts.edits_of(current)))
    return replace(step.with_edits(current.ref, edits), reward=current.ref)


def with_baseline(step: Step, baseline: Draft) -> Step:
    """A copy of `step` that names this baseline, and the save of the code that it calls."""
    file, code = code_file.named(), baseline.spec.code
    digest = file.keep(code) if file and code and drafts.calls_code(baseline.spec) else None
    return replace(step, baseline=baseline.ref, baseline_edits=drafts.edits_of(baseline), baseline_code=digest)


def named_reward() -> str | None:
    """The reference of the reward that --spec or --code names."""
    start = server.started_with()
    return start.spec or (CODE if start.code else None)


def latest_code() -> Code | None:
    """The functions in the code file as it stands, or else in its last save that worked."""
    file = code_file.named()
    return None if file is None else file.latest().code or file.last_good


def opening_reward(ref: str, run: Run) -> str:
    """The reward that a run opens with: the command line's if that is meant for it, and else its own.

    It is meant for the runs named beside it, and for any other that has its signals. But if runs were named, the
    samples keep their own rewards.
    """
    reward = named_reward()
    if reward is None:
        return OWN
    named_runs = server.started_with().refs
    if ref in named_runs:
        return reward
    if not named_runs or ref not in samples():
        with suppress(RewardError):
            check_signals(run, Draft.open(reward, run, latest_code()).spec)
            return reward
    return OWN


def opening_baseline(reward: str, run: Run) -> str:
    """The baseline that goes with an opening reward: itself, but graders in a file are set against the logged ones."""
    own = run.own_spec
    if reward == CODE and "completion" in run.columns and own is not None and not own.program.calls:
        return reward if model_signals(own) else OWN  # a model runs only on a button's press
    return reward


def under_mapping_of(reward: str, ref: RunRef, run: Run) -> RunRef:
    """A run that has no reader settings takes those of its reward, if it opens with them."""
    if reward != OWN and not ref.read:
        with suppress(RewardError):
            mapped = named.read_under(ref, Draft.open(reward, run, latest_code()).spec)
            library.open_run(mapped)
            return mapped
    return ref


def _built_with(code: Code | None, run: Run, step: Step, baseline: Draft | None) -> Built:
    """Raises only for what a model's button or a later save of the code might mend."""

    def refit(ref: str, edits: Params, code: Code | None = code) -> Refit:
        return refitted(Draft.open(ref, run, code), edits, run, code)

    choices = [step.reward] if run.own_spec is None else [step.reward, OWN]
    if step.reward == OWN and run.own_spec is None:
        return Built(code=code, reward_remarks=["This run has no reward for your edits."] if OWN in step.edits else [])
    current, reward_remarks = _first_that_fits(choices, lambda ref: refit(ref, step.edits.get(ref, {})), "reward")
    if current is None:
        return Built(code=code, reward_remarks=reward_remarks)
    baseline_remarks: list[str] = []
    if baseline is None:
        file = code_file.named()
        found = None
        if held := file and step.baseline_code and file.version(step.baseline_code):
            with suppress(RewardError):
                found = refit(step.baseline, step.baseline_edits, held)
        if found is None and (step.baseline != OWN or run.own_spec is not None):
            found, baseline_remarks = _first_that_fits(
                [step.baseline], lambda ref: refit(ref, step.baseline_edits), "baseline"
            )
        baseline = found.draft if found else replace(current.draft, spec=current.draft.original)
        if found:
            baseline_remarks += [f"Baseline: {it}" for it in found.remarks if it not in current.remarks]
    setting = DeskSetting(current.draft, baseline)
    return Built(setting, current.set_aside, current.remarks, reward_remarks, baseline_remarks, code)


def _first_that_fits(refs: list[str], refit: Callable[[str], Refit], role: str) -> tuple[Refit | None, list[str]]:
    """With a sentence on each reward that was passed over."""
    remarks: list[str] = []
    for ref in dict.fromkeys(refs):
        try:
            return refit(ref), remarks
        except RewardError as error:
            is_gone = error.code in ("not-found", "not-allowed")
            if isinstance(error, ModelNotRun) or (code_file.named() and not is_gone):
                raise
            name = quoted(Path(ref).name.rpartition(":")[2])
            remarks.append(f"The {role} {name} can't be used here, and is kept with its edits. {error}")
    return None, remarks
