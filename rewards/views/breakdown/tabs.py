"""The data of each tab beside the waterfall. Only the tab on show is worked out."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd

from rewards.analysis import group_health
from rewards.analysis.names import noun, readable, signal_label, term_label
from rewards.analysis.shares import total_activities
from rewards.core.formula.arrays import Floats
from rewards.core.run.pooling import TEAM, PooledRun, members_of
from rewards.core.scoring.advantages import UNSCALED
from rewards.core.scoring.scoring import Scores, score
from rewards.views.breakdown.focus import Focus, MenuChoice
from rewards.views.breakdown.selections import EpisodeSubset
from rewards.views.colors import bucket_colors
from rewards.views.data import Payload
from rewards.views.drag import following
from rewards.views.episode_names import episode_names
from rewards.views.groups import RULES, cohort_bulk
from rewards.views.over_training import trend
from rewards.views.training import thinned

MOST_EPISODES = 1000  # past this, the chart across episodes has a sample
MOST_COLUMNS = 400  # a longer episode has several steps in each
MOST_FOLLOWED_STEPS = 2000  # a longer episode is added up here, and then follows only live knobs
MOST_GROUPS = 10_000
_BLOCK = 65_536  # episodes that are copied at once


def overview(focus: Focus) -> Payload:
    """The episodes side by side, and one of them along its steps. Where there are no steps, the terms' shares."""
    scores, run = focus.scores, focus.run
    is_single = len(focus.chosen) == 1
    included = focus.filtered if is_single else focus.chosen
    shown = included.positions
    if len(shown) > MOST_EPISODES:
        shown = included.best_first(scores)[thinned(len(shown), MOST_EPISODES)]
    across = {
        "matrix": following.episodes(scores, shown),
        "ids": [run.ids[position] for position in shown.tolist()],
        "names": episode_names(run, shown),
        "count": len(included),
    }
    if run.one_step:
        return {}, {"across": across, "shares": _shares(focus)}
    choice = None if is_single else focus.episode("steps_", focus.chosen)
    position = int((choice.episodes if choice else focus.chosen).positions[0])
    return {"stepsMenu": choice and choice.menu}, {"across": across, "steps": _steps(scores, position)}


def _steps(scores: Scores, position: int) -> dict[str, Any]:
    """An episode's features along its steps. Pooled agents give their mean, or for a team their total.

    A column of the chart adds up `stepsPerColumn` steps, which are `rowsPerColumn` rows of the matrix.
    """
    run = scores.run
    follows = not isinstance(run, PooledRun) and run.layout.lengths[position] <= MOST_FOLLOWED_STEPS

    def numbers(per_agent: Scores, member: int) -> Any:
        return per_agent.run.episode(member, ["step"])[0].to_numpy()

    def added_up() -> tuple[Any, Floats]:
        per_agent = score(run.whole, scores.spec) if isinstance(run, PooledRun) else scores
        members = members_of(run, position)
        tables = [pd.DataFrame(per_agent.step_matrix(member), numbers(per_agent, member)) for member in members]
        total = pd.concat(tables).groupby(level=0).sum()
        if isinstance(run, PooledRun) and run.unit != TEAM:
            total /= len(members)
        starts = np.arange(0, len(total), math.ceil(len(total) / MOST_COLUMNS))
        return total.index.to_numpy(), np.add.reduceat(total.to_numpy(), starts)

    if follows:
        steps, matrix = numbers(scores, position), following.steps(scores, position, slice(0, None))
    else:
        key = "steps added up", position, scores.matrix_key
        steps, matrix = run.cached(key, added_up, lambda found: found[0].nbytes + found[1].nbytes)
    size = math.ceil(len(steps) / MOST_COLUMNS)
    return {
        "id": run.ids[position],
        "name": episode_names(run, [position])[0],
        "matrix": matrix,
        "rows": len(matrix),
        "at": steps[::size],
        "stepsPerColumn": size,
        "rowsPerColumn": size if follows else 1,
        "follows": bool(follows),
    }


def terms(focus: Focus) -> Payload:
    """Each term's share of all that the chosen episodes were paid, and of the variance in their returns."""
    return {}, {"shares": _shares(focus)}


def _shares(focus: Focus) -> dict[str, Any]:
    """Each term's absolute reward before its weight, and the covariance of the features, which no live knob changes."""
    scores, chosen = focus.scores, focus.chosen
    key = "covariance", chosen.key, scores.matrix_key
    covariance = focus.run.cached(key, lambda: _scatter(scores, chosen), lambda matrix: matrix.nbytes)
    activity = total_activities(scores, chosen.flags)
    sizes = np.nan_to_num([activity[name].size for name in scores.term_buckets])
    return {"sizes": sizes, "covariance": covariance}


def _scatter(scores: Scores, chosen: EpisodeSubset) -> Floats:
    """Features × features: sums of the products of deviations from the mean. That is the covariance times a count."""
    mean = np.asarray(chosen.mean(scores))
    total = np.zeros((mean.size, mean.size))
    for start in range(0, len(chosen), _BLOCK):
        centred = scores.matrix[chosen.positions[start : start + _BLOCK]] - mean
        total += centred.T @ centred
    return total


def training(focus: Focus, along: str) -> Payload:
    """The episodes that pass the filters, `along` one of `trend.choices`."""
    scores, run = focus.scores, focus.run
    chosen = focus.filtered.flags if focus.filtered.key else None
    found = trend.Trend.of(scores, along, chosen)
    notes = []
    if found:
        notes = [f"Each point is the exact mean of its {noun(run)}s.", *found.caveats]
        if len({track.run for track in found.points.tracks}) > 1:
            notes.append("Filter to one training run to see its buckets.")
    data = {"along": along, "alongOptions": list(trend.choices(run).items()), "notes": notes, **outcomes(scores)}
    return data, {"trend": found and trend.bulk(found, focus.baseline)}


def outcomes(scores: Scores) -> dict[str, Any]:
    """The outcome in use and those on offer, as web/trend/trend_chart.js takes them."""
    run, spec = scores.run, scores.spec
    names = dict.fromkeys([*filter(None, [spec.model.outcome]), *run.outcomes, *run.signals])
    return {
        "outcome": None if scores.outcome is None else spec.model.outcome,
        "outcomeOptions": [(name, signal_label(spec, name)) for name in names],
    }


def groups(focus: Focus) -> Payload:
    """Each term's say in the advantages, and the groups by their spread. A label's filter would split groups."""
    scores, grouped = focus.scores, focus.scores.grouped
    assert grouped is not None
    about = f"The trainer learns from advantages ({RULES[grouped.rule]})."
    all_weighted = grouped.rule == "gdpo" or set(scores.term_buckets) <= set(scores.spec.model.terms)
    if grouped.rule not in UNSCALED and all_weighted:
        about += " Scaling every weight together changes nothing."
    cancellations = group_health.cancellations(scores, grouped)
    notes = [f"{term_label(scores.spec, term)}. {sentence}" for term, sentence in cancellations.items()]
    if focus.filtered.key:
        notes.append("These are whole groups: the filters above don't apply.")

    in_a_group = np.flatnonzero(grouped.group_of >= 0)
    _, first = np.unique(grouped.group_of[in_a_group], return_index=True)
    spreads = group_health.spreads(scores, grouped).assign(member=in_a_group[first]).query("picked")
    spreads = spreads.assign(spread=spreads["high"] - spreads["low"])
    listed = spreads.sort_values("spread", na_position="first", kind="stable").head(MOST_GROUPS)
    data = {
        "rule": grouped.rule,
        "about": about,
        "influence": known(group_health.influence(scores, grouped)),
        "count": len(spreads),
        "flat": int((spreads["state"] == "flat").sum()),
        "nearlyFlat": int((spreads["state"] == "nearly flat").sum()),
        "names": listed.index.tolist(),
        "ids": [focus.run.ids[member] for member in listed["member"].tolist()],
        "states": listed["state"].tolist(),
        **{column: known(listed[column]) for column in ("size", "low", "high")},
    }
    return {"groups": data, "notes": notes}, {"cohort": cohort_bulk(scores, focus.baseline)}


def known(values: Any) -> list[float | None]:
    """Numbers for JSON, which has no NaN."""
    return [value if math.isfinite(value) else None for value in np.asarray(values, dtype=float).tolist()]


def compare(focus: Focus) -> Payload:
    """The baseline's buckets, and two policies or two episodes: at first the best paid and the runner-up."""
    baseline = focus.baseline
    colors = bucket_colors(focus.scores, baseline)
    paid = baseline.buckets_of(np.asarray(focus.chosen.mean(baseline)))[0].tolist()
    before = [
        {"name": name, "label": readable(name), "color": colors[name], "was": value}
        for name, value in zip(baseline.bucket_names, paid, strict=True)
    ]
    policies = focus.policies(best_first=True) if "policy" in focus.run.labels else []
    kinds = {"policies": "Policies", "episodes": "Episodes"} if len(policies) > 1 else {"episodes": "Episodes"}
    kind = focus.option("compare", list(kinds))
    rivals: list[MenuChoice] = []
    if kind == "policies":
        for key, other in (("a", "b"), ("b", "a")):
            is_taken = [policy in focus.view.get(other, []) for policy in policies]
            rivals.append(focus.policy(key, policies, start=int(np.argmin(is_taken))))
    elif len(focus.filtered) > 1:
        rivals = [focus.episode(f"{key}_", focus.filtered, place) for place, key in enumerate("ab")]
    data = {
        "before": before,
        "kind": kind,
        "kinds": list(kinds.items()),
        "rivals": [{"name": rival.name, "menu": rival.menu} for rival in rivals],
    }
    return data, {"rivals": [rival.episodes.mean(focus.scores) for rival in rivals]}
