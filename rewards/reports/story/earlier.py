"""The earlier rewards that a draft and a report show changes from."""

from contextlib import suppress
from dataclasses import dataclass

from rewards.analysis.changes import changes
from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec
from rewards.workspace.drafts import supplied


@dataclass(frozen=True)
class EarlierReward:
    """A reward to show changes from, and the question that they answer."""

    spec: Spec
    heading: str
    called: str | None = None  # for a reader who has not seen the app; None for a version of the same reward


def is_another_reward(other: Spec, original: Spec) -> bool:
    """Whether `other` is neither the reward as it was opened nor an edit of that."""
    return other.source != original.source and bool(changes(other, original))


def default_baseline(run: Run, original: Spec) -> Spec:
    """The run's own reward, or if it has none that can score it, the reward as it was opened."""
    if run.own_spec is not None:
        with suppress(RewardError):
            return score(run, supplied(run.own_spec, original.code)).spec
    return original


def earlier_rewards(run: Run, spec: Spec, original: Spec, baseline: Spec) -> list[EarlierReward]:
    """Those that `spec` differs from: itself before its edits, and then another reward.

    That is the baseline if it is one, and else the run's own. `original` is `spec` as it was opened.
    """
    if is_another_reward(baseline, original):
        unedited, other = original, baseline
    else:
        unedited, other = baseline, default_baseline(run, original)
    found = [EarlierReward(unedited, "What changed from the baseline?")]
    if is_another_reward(other, original):
        called = _called(other, run)
        found = [
            EarlierReward(unedited, f"What changed in “{spec.name[:80]}”?"),
            EarlierReward(other, f"How does it differ from {called}?", called),
        ]
    return [earlier for earlier in found if changes(earlier.spec, spec, run)]


def _called(reward: Spec, run: Run) -> str:
    if reward != run.own_spec:
        return f"“{reward.name[:80]}”"
    return "the reward that was logged" if "reward" in run.columns else "the run's own reward"
