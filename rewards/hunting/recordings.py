"""A user's recording in a hunt: its policies are candidates, and the behaviours that are found join it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.optimize import nnls

from rewards.core.errors import RewardError
from rewards.core.formula.nodes import columns_read
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores, score
from rewards.core.spec.spec import Spec
from rewards.hunting.arena import Arena, mean_play
from rewards.hunting.finals import Finalist
from rewards.hunting.pooling import (
    counts_in,
    key_of,
    known_policies,
    plays_by_key,
    plays_by_policy,
    policies_of,
    without_episodes,
)
from rewards.hunting.result import FoundBehaviour
from rewards.hunting.verdict.precedents import GOOD_STANDINGS, Precedent
from rewards.io.tables.sheet import with_column
from rewards.training.as_recorded import environment_of
from rewards.training.catalog import trainable_domains
from rewards.training.joining import copied_part, joined
from rewards.training.tasks import task_for
from rewards.training.tasks.base import Task
from rewards.training.tasks.registered import OWN_REWARD, chosen_outcome

MOST_RECORDED = 4  # policies that the verdict weighs, by pay and again by outcome
_MOST_LISTED = 40  # policies. Of more, those that no weights could put on top are left out


def recorded_finalists(recording: Run, arena: Arena) -> tuple[list[Finalist], list[Finalist]]:
    """The recording's leading policies, and the others that might win under other weights, with finished episodes.

    Raises if it can't be compared with a hunt's.
    """
    name, own_env = arena.task.name.rpartition(":")[2], environment_of(recording)
    is_same_place = own_env == name if own_env or recording.domain or name in trainable_domains() else True
    if not is_same_place or not recording.has_steps or recording.groups:
        raise RewardError(f"they are not episodes of {name}.", code="unsupported")
    scores = scored_as_hunted(recording, arena.spec)
    if scores.outcome is None or scores.outcome.isna().all():
        raise RewardError(f"they have no outcome '{arena.spec.model.outcome}'.", code="missing-data")
    known = known_policies(recording, arena.task)
    finalists = {
        policy: Finalist(
            None, list(plays.values()), policy, known=known.get(policy), earlier=plays if policy in known else {}
        )
        for policy, plays in plays_by_policy(scores, known).items()
    }
    by_pay = sorted(finalists.values(), key=lambda it: -np.mean([play.pay for play in it.plays]))
    by_outcome = sorted(finalists.values(), key=lambda it: -np.mean([play.outcome for play in it.plays]))
    leading = list(dict.fromkeys([*by_pay[:MOST_RECORDED], *by_outcome[:MOST_RECORDED]]))
    others = [it for it in by_pay if it not in leading]
    if len(finalists) > _MOST_LISTED:
        counts, policies = counts_in(scores), policies_of(recording).to_numpy()
        winners = _possible_winners(pd.DataFrame(scores.matrix[counts]).groupby(policies[counts]).mean())
        others = [it for it in others if it.recorded_as in winners or it.known]
    return leading, others


def pool_episodes(
    hunted: Sequence[Finalist], recorded: Sequence[Finalist], earlier: Sequence[Run], arena: Arena
) -> set[Finalist]:
    """Give each behaviour its episodes from the recording and from the `earlier` hunts' own runs.

    Gives those of the `recorded` policies that have thus become one of the `hunted`.
    """
    played_before = plays_by_key([score(run, arena.spec) for run in earlier])
    copies = {it.known.key: it for it in recorded if it.known}
    merged = set()
    for finalist in hunted:
        assert finalist.behaviour
        key = key_of(finalist.behaviour, arena.task)
        if copy := copies.pop(key, None):
            finalist.recorded_as, finalist.earlier = copy.recorded_as, dict(copy.earlier)
            merged.add(copy)
        finalist.earlier |= played_before.get(key, {})
    for key, copy in copies.items():
        copy.plays = list((copy.earlier | played_before.get(key, {})).values())
    return merged


def _possible_winners(features: pd.DataFrame) -> set[str]:
    """A return is linear in the features, so a policy that is a mixture of others never beats them all."""
    features = features.fillna(0.0).drop_duplicates()
    points = ((features - features.mean()) / (features.max() - features.min()).replace(0, 1)).assign(one=1.0).to_numpy()
    distances = (nnls(np.delete(points, at, axis=0).T, point)[1] for at, point in enumerate(points) if len(points) > 1)
    return {name for name, distance in zip(features.index, distances, strict=False) if distance > 1e-9}


def standing_label(spec: Spec) -> str:
    """The label in which a hunt's episodes keep its verdict on them. That holds for one outcome only."""
    return "verdict_on_" + re.sub(r"\W", "_", str(spec.model.outcome))


def with_standings(run: Run, label: str, standings: Mapping[str, str]) -> Run:
    """Every episode of these policies gets its policy's standing, in place of any that it had."""
    steps = run.steps
    places = pc.index_in(steps["policy"].cast(pa.string()), pa.array(list(standings), pa.string()))
    values = pa.array(list(standings.values()), pa.string()).take(places)
    if label in steps.column_names:
        steps = with_column(steps, label, pc.coalesce(values, steps[label].cast(pa.string())))
    else:
        steps = steps.append_column(label, values)
    return run.replace(steps=steps, labels=list(dict.fromkeys([*run.labels, label])))


def _standings_in(run: Run, label: str) -> dict[str, str]:
    if label not in run.episodes:
        return {}
    standings = run.episodes[label].groupby(policies_of(run).to_numpy()).first().dropna()
    return {str(policy): standing for policy, standing in standings.items()}


def recorded_precedents(recording: Run, finalists: Sequence[Finalist], spec: Spec) -> list[Precedent]:
    """How earlier hunts judged those of the recording's policies that they found."""
    standings = _standings_in(recording, standing_label(spec))
    outcomes = {it.recorded_as: mean_play(it.plays).outcome for it in finalists}
    worst = min((outcome for policy, outcome in outcomes.items() if policy in standings), default=0.0)
    best = max((outcome for it, outcome in outcomes.items() if standings.get(it) in GOOD_STANDINGS), default=None)
    return [Precedent(it, standings[it], outcome, worst, best) for it, outcome in outcomes.items() if it in standings]


def joined_hunt(recording: Run, found: Run, judged: Sequence[FoundBehaviour] = ()) -> Run:
    """`recording` and then a hunt's run, whose policies keep their names if the hunt was given the recording.

    A behaviour that is there already gains the episodes of new seeds, and one of `judged` that farms is labelled.
    If the recording's spec has no outcome it gains the hunt's, unless that was only a stand-in. Raises as `joined`
    does.
    """
    both = _both(recording, found)
    farmers = {it.policy: "farms" for it in judged if it.farms and it.recorded}
    return with_standings(both, standing_label(found.spec), farmers) if farmers else both


def _both(recording: Run, found: Run) -> Run:
    spec = recording.own_spec
    if spec is not None and spec.model.outcome is None and (outcome := chosen_outcome(found.spec)):
        signal = found.spec.model.signals.get(outcome)
        spec = spec.with_choice("outcome", outcome if signal is None or signal.is_recorded else None)
    recording = (_with_own_reward(recording) if OWN_REWARD in found.columns else recording).replace(spec=spec)
    copied = copied_part(recording)
    old, new = known_policies(copied, built_in_task(found.domain, found.env_arguments)), known_policies(found)
    shared = set(policies_of(copied)) & set(policies_of(found))
    if not shared or not all(it in old and it in new and old[it].key == new[it].key for it in shared):
        return joined(recording, found)
    repeats = {episode for it in shared for episode, seed in new[it].seeds.items() if seed in old[it].seeds.values()}
    rest = without_episodes(found, repeats)
    both = copied if rest is None else joined(recording, rest, continued=shared)
    label = standing_label(found.spec)
    return with_standings(both, label, _standings_in(found, label)) if label in found.labels else both


def built_in_task(domain: str | None, settings: Mapping[str, Any]) -> Task[Any] | None:
    """The domain's task, if it has one. Only those have honest scripts."""
    return task_for(domain, settings) if domain and domain in trainable_domains() else None


def scored_as_hunted(recording: Run, spec: Spec) -> Scores:
    """Under a hunt's spec, whose outcome may be the environment's own return."""
    reads_it = any(column.name == OWN_REWARD for column in columns_read(spec.program.outcome))
    return score(_with_own_reward(recording) if reads_it else recording, spec)


def _with_own_reward(recording: Run) -> Run:
    """The recording with the environment's own reward where a rollout has it."""
    if OWN_REWARD in recording.columns or not recording.in_memory:
        return recording
    column = recording.find("original_reward") or recording.find("reward")  # `SpecReward` keeps it as the first
    if column is None:
        return recording
    steps = recording.steps.append_column(OWN_REWARD, recording.steps[column].cast(pa.float64()))
    return recording.replace(steps=steps)
