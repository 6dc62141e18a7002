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
from rewards.workspace import drafts, library
from rewards.workspace.drafts import CODE, OWN, Draft
from rewards.workspace.library import RunRef

BASE = "base_"  # before the baseline's keys in a URL
KEYS = (*drafts.KEYS, *(BASE + key for key in drafts.KEYS))


@dataclass(frozen=True)
class DeskSetting:
    """The reward under edit and the one that it is compared with. Undo goes from one setting to another."""

    current: Draft
    baseline: Draft

    @classmethod
    def of(cls, params: Mapping[str, list[str]], run: Run, code: Code | None = None) -> "DeskSetting":
        """The setting that URL parameters describe. Raises if `run` can't be scored under either reward."""
        current = drafts.from_params(params, run, code=code)
        if run.own_spec is None and BASE + "spec" not in params:
            baseline = Draft.open(current.ref, run, code)
        else:
            baseline = drafts.from_params(params, run, BASE, code)
        for draft in (current, baseline):
            score(run, draft.spec)
        return cls(current, baseline)

    @property
    def params(self) -> Params:
        """Where the command line names a reward, that is the default, and so the run's own is spelt out."""
        params = drafts.to_params(self.current) | drafts.to_params(self.baseline, BASE)
        return params if named_reward() is None else {"spec": [OWN], BASE + "spec": [OWN]} | params

    @property
    def calls_code(self) -> bool:
        return drafts.calls_code(self.current.spec) or drafts.calls_code(self.baseline.spec)


def setting_for(run: Run, params: Mapping[str, list[str]], code: Code | None = None) -> DeskSetting | None:
    """None if neither the run nor the parameters give a spec."""
    has_spec = run.own_spec is not None or params.get("spec", [OWN]) != [OWN]
    return DeskSetting.of(params, run, code) if has_spec else None


def refitted(run: Run, params: Params, code: Code | None) -> tuple[DeskSetting | None, Params]:
    """`setting_for`, for parameters that may be older than `code`. Also the edits that no longer apply."""
    stale: Params = {}
    for prefix in ("", BASE):
        has_spec = run.own_spec is not None or params.get(prefix + "spec", [OWN]) != [OWN]
        if code is not None and has_spec:
            stale |= drafts.stale_edits(params, run, prefix, code)
    kept = {key: [value for value in values if value not in stale.get(key, ())] for key, values in params.items()}
    return setting_for(run, kept, code), {key: values for key, values in stale.items() if values}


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
