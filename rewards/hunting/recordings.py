"""A user's recording in a hunt: its policies are candidates, and the behaviours that are found join it."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.optimize import nnls

from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import score
from rewards.core.spec.spec import Spec
from rewards.hunting.arena import Arena, Played, mean_play
from rewards.hunting.finals import Finalist
from rewards.hunting.verdict.precedents import Precedent
from rewards.training.catalog import trainable_domains
from rewards.training.joining import RECORDED, joined
from rewards.training.tasks.registered import OWN_RETURN, OWN_REWARD, with_own_return

MOST_RECORDED = 4  # policies that the verdict weighs, by pay and again by outcome
_MOST_LISTED = 40  # policies. Of more, those that no weights could put on top are left out


def environment_of(run: Run) -> str | None:
    """The domain or the Gymnasium id that a run says it was recorded in."""
    if run.domain in trainable_domains():
        return run.domain
    return run.own_spec.model.trainer.env if run.own_spec else None


def policies_of(run: Run) -> "pd.Series[str]":
    """Each episode's policy."""
    return run.groupings.get("policy", pd.Series(RECORDED, index=run.index))


def recorded_finalists(recording: Run, arena: Arena) -> tuple[list[Finalist], list[Finalist]]:
    """The recording's leading policies, and the others that might win under other weights, with finished episodes.

    Raises if it can't be compared with a hunt's.
    """
    name, own_env = arena.task.name.rpartition(":")[2], environment_of(recording)
    is_same_place = own_env == name if own_env or recording.domain or name in trainable_domains() else True
    if not is_same_place or not recording.has_steps or recording.groups:
        raise RewardError(f"they are not episodes of {name}.", code="unsupported")
    scores = score(_with_own_reward(recording, arena.spec), arena.spec)
    if scores.outcome is None or scores.outcome.isna().all():
        raise RewardError(f"they have no outcome '{arena.spec.model.outcome}'.", code="missing-data")
    paid = scores.terms[arena.term_names].to_numpy()
    amounts = np.divide(paid, arena.weights, out=np.zeros_like(paid), where=arena.weights != 0)
    # The rest of a logged reward is paid to no behaviour of the hunt's, and so to none here.
    returns = (scores.returns - scores.terms.get("unexplained", 0.0)).to_numpy()
    outcomes, policies = scores.outcome.to_numpy(), policies_of(recording).to_numpy()
    is_finished = ~recording.episodes["finished"].eq(False).to_numpy(dtype=bool, na_value=False)
    finalists: dict[str, Finalist] = {}
    counts = recording.picked & is_finished & ~np.isnan(outcomes)
    for at in np.flatnonzero(counts):
        finalist = finalists.setdefault(policies[at], Finalist(None, recorded_as=policies[at]))
        pay, length = float(returns[at]), int(recording.lengths[at])
        finalist.plays.append(Played(pay, amounts[at], float(outcomes[at]), length, undiscounted=pay))
    by_pay = sorted(finalists.values(), key=lambda it: -np.mean([play.pay for play in it.plays]))
    by_outcome = sorted(finalists.values(), key=lambda it: -np.mean([play.outcome for play in it.plays]))
    leading = list(dict.fromkeys([*by_pay[:MOST_RECORDED], *by_outcome[:MOST_RECORDED]]))
    others = [it for it in by_pay if it not in leading]
    if len(finalists) > _MOST_LISTED:
        winners = _possible_winners(pd.DataFrame(scores.matrix[counts]).groupby(policies[counts]).mean())
        others = [it for it in others if it.recorded_as in winners]
    return leading, others


def _possible_winners(features: pd.DataFrame) -> set[str]:
    """A return is linear in the features, so a policy that is a mixture of others never beats them all."""
    features = features.fillna(0.0).drop_duplicates()
    points = ((features - features.mean()) / (features.max() - features.min()).replace(0, 1)).assign(one=1.0).to_numpy()
    distances = (nnls(np.delete(points, at, axis=0).T, point)[1] for at, point in enumerate(points) if len(points) > 1)
    return {name for name, distance in zip(features.index, distances, strict=False) if distance > 1e-9}


def standing_label(spec: Spec) -> str:
    """The label in which a hunt's episodes keep its verdict on them. That holds for one outcome only."""
    return "verdict_on_" + re.sub(r"\W", "_", str(spec.model.outcome))


def recorded_precedents(recording: Run, finalists: Sequence[Finalist], spec: Spec) -> list[Precedent]:
    """How earlier hunts judged those of the recording's policies that they found."""
    label = standing_label(spec)
    if label not in recording.episodes:
        return []
    standings = recording.episodes[label].groupby(policies_of(recording).to_numpy()).first().dropna()
    outcomes = {it.recorded_as: mean_play(it.plays).outcome for it in finalists}
    worst = min((outcome for policy, outcome in outcomes.items() if policy in standings), default=0.0)
    return [Precedent(it, standings[it], outcome, worst) for it, outcome in outcomes.items() if it in standings]


def joined_hunt(recording: Run, found: Run) -> Run:
    """`recording` and then a hunt's run, whose policies keep their names if the hunt was given the recording.

    If the recording's spec has no outcome it gains the hunt's. Raises as `joined` does.
    """
    spec = recording.own_spec
    if spec is not None and spec.model.outcome is None:
        outcome = found.spec.model.outcome
        if outcome == OWN_RETURN:
            spec = with_own_return(spec)
        elif outcome not in found.spec.model.signals or found.spec.model.signals[outcome].is_recorded:
            spec = spec.with_choice("outcome", outcome)
    return joined(_with_own_reward(recording, found.spec).replace(spec=spec), found)


def _with_own_reward(recording: Run, spec: Spec) -> Run:
    """The recording with the environment's own reward where a rollout has it, if that is the spec's outcome."""
    if spec.model.outcome != OWN_RETURN or OWN_REWARD in recording.columns or not recording.in_memory:
        return recording
    column = recording.find("original_reward") or recording.find("reward")  # `SpecReward` keeps it as the first
    if column is None:
        return recording
    steps = recording.steps.append_column(OWN_REWARD, recording.steps[column].cast(pa.float64()))
    return recording.replace(steps=steps)
