"""The two rewards on a desk, and how they are built from URL parameters and the user's code."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from rewards.core.code import Code
from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.core.scoring.features import check_signals
from rewards.core.scoring.scoring import score
from rewards.io.sources import samples
from rewards.views.data import Params
from rewards.workspace import code_file, drafts, library
from rewards.workspace.drafts import CODE, OWN, Draft
from rewards.workspace.library import RunRef

BASE = "base_"  # before the baseline's keys in a URL
BASE_CODE = BASE + "code"  # which save of the code file the baseline calls
KEYS = (*drafts.KEYS, *(BASE + key for key in drafts.KEYS), BASE_CODE)


@dataclass(frozen=True)
class DeskSetting:
    """The reward under edit and the one that it is compared with. Undo goes from one setting to another."""

    current: Draft
    baseline: Draft

    @classmethod
    def of(
        cls, params: Mapping[str, list[str]], run: Run, code: Code | None = None, baseline: Draft | None = None
    ) -> "DeskSetting":
        """The setting that URL parameters describe. Raises if `run` can't be scored under either reward."""
        current = drafts.from_params(params, run, code=code)
        baseline = baseline or held_baseline(params, run)
        if baseline is None and run.own_spec is None and BASE + "spec" not in params:
            baseline = Draft.open(current.ref, run, code)
        elif baseline is None:
            baseline = drafts.from_params(params, run, BASE, code)
        for draft in (current, baseline):
            score(run, draft.spec)
        return cls(current, baseline)

    @property
    def params(self) -> Params:
        """Where the command line names a reward, that is the default, and so the run's own is spelt out."""
        params = drafts.to_params(self.current) | drafts.to_params(self.baseline, BASE)
        file, code = code_file.named(), self.baseline.spec.code
        if file and code and drafts.calls_code(self.baseline.spec):
            params[BASE_CODE] = [file.keep(code)]
        return params if named_reward() is None else {"spec": [OWN], BASE + "spec": [OWN]} | params

    @property
    def calls_code(self) -> bool:
        return drafts.calls_code(self.current.spec) or drafts.calls_code(self.baseline.spec)

    def calls(self, code: Code | None) -> bool:
        """Whether either reward calls this very version of the code."""
        return any(drafts.calls_code(draft.spec) and draft.spec.code == code for draft in (self.current, self.baseline))


def setting_for(
    run: Run, params: Mapping[str, list[str]], code: Code | None = None, baseline: Draft | None = None
) -> DeskSetting | None:
    """None if neither the run nor the parameters give a spec. A `baseline` outranks theirs."""
    has_spec = run.own_spec is not None or params.get("spec", [OWN]) != [OWN]
    return DeskSetting.of(params, run, code, baseline) if has_spec else None


def held_baseline(params: Mapping[str, list[str]], run: Run) -> Draft | None:
    """The baseline with the version of the code that the parameters name, if the server has it and it scores `run`."""
    file = code_file.named()
    code = file.version(params[BASE_CODE][-1]) if file and params.get(BASE_CODE) else None
    if code is not None:
        with suppress(RewardError):
            baseline = drafts.from_params(params, run, BASE, code)
            score(run, baseline.spec)
            return baseline
    return None


def named_reward() -> str | None:
    """The reference of the reward that --spec or --code names."""
    start = library.started_with()
    return start.spec or (CODE if start.code else None)


def opening_params(ref: RunRef, run: Run, code: Code | None) -> Params:
    """The reward and baseline that a run opens with, if the command line's reward is meant for it.

    It is meant for the runs named beside it, and for any other that has its signals. But if runs were named, the
    samples keep their own rewards.
    """
    reward = named_reward()
    if reward is None:
        return {}
    params = {"spec": [reward], BASE + "spec": [reward]}
    named_runs = library.started_with().refs
    if ref.ref in named_runs:
        return params
    if not named_runs or ref.ref not in samples():
        with suppress(RewardError):
            check_signals(run, Draft.open(reward, run, code).spec)
            return params
    return {}


def may_call_code(params: Params, run: Run) -> bool:
    """Whether the rewards that the parameters describe could need the user's functions."""
    refs = {ref for prefix in ("", BASE) for ref in params.get(prefix + "spec", [OWN])}
    own_calls_code = run.own_spec is not None and drafts.calls_code(run.own_spec)
    return own_calls_code or refs != {OWN} or bool(params.get("define") or params.get(BASE + "define"))
