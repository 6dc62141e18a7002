"""The mixer's data: the knobs, the episodes × features matrix, and what to compare it with."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rewards.analysis.circular_outcome import return_as_outcome
from rewards.analysis.comparing.unscored import beside_baseline
from rewards.analysis.label_sets import LabelSets, label_sets
from rewards.analysis.names import noun, readable, signal_label
from rewards.analysis.sampling import some_of
from rewards.core.formula.arrays import Ints
from rewards.core.run.pooling import PooledRun
from rewards.core.run.run import CHART_STEPS, Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.views import groups, panel, training
from rewards.views.colors import bucket_colors
from rewards.views.data import Params, Payload
from rewards.views.drag import following
from rewards.views.live.ceiling import ceiling
from rewards.views.over_training import trend

MAX_EPISODES = 5000  # past this the scatter is a sample; the means per policy stay exact
MAX_GROUPS = 200


@dataclass(frozen=True)
class _ChartedEpisodes:
    """Which episodes the charts show, and how they can be grouped. No knob changes it."""

    ranked: Ints  # the positions of those that count
    shown: Ints  # the same, or a sample of them
    labels: list[str]  # that episodes can be compared by

    @classmethod
    def of(cls, run: Run) -> _ChartedEpisodes:
        ranked = np.flatnonzero(run.ranked)
        if run.lines:
            ranked, shown = np.flatnonzero(run.picked), training.charted_rows(run, MAX_EPISODES)
        else:
            shown = some_of(ranked, MAX_EPISODES)
        labels = [name for name, values in run.groupings.items() if 1 < values.nunique() <= MAX_GROUPS]
        return cls(ranked, shown, labels)


def payload(scores: Scores, baseline: Scores, original: Spec, view: Params) -> Payload:
    """The data for web/mixer.js.

    `original` is the spec as it was opened, which sets the sliders' ranges. `view` may name a label to compare "by",
    and one to draw the run "along".
    """
    scores, baseline, unscored = beside_baseline(scores, baseline)
    run, spec = scores.run, scores.spec
    charted = run.cached("charted episodes", lambda: _ChartedEpisodes.of(run), lambda found: found.ranked.nbytes)
    by = _compared_by(run, view, charted.labels)
    bulk = _bulk(scores, baseline, charted, by)
    bulk["cohort"] = groups.cohort_bulk(scores, baseline)
    caveats = [*([unscored.text] if unscored else []), *groups.caveats(run)]
    along = trend.chosen_in(run, view)
    over_training = trend.Trend.of(scores, along)
    bulk["trend"] = over_training and trend.bulk(over_training, baseline)
    caveats += over_training.caveats if over_training else []
    if run.lines and len(charted.shown) < len(charted.ranked):
        caveats.append(f"The lines go through {len(charted.shown):,} of {len(charted.ranked):,} iterations.")
    if len(run.store) > CHART_STEPS:
        caveats.append("Histograms are of a sample of the steps; counts and returns are exact.")
    outcomes = dict.fromkeys([*filter(None, [spec.model.outcome]), *run.outcomes, *run.signals])
    data = {
        "panel": panel.payload(scores, baseline, original),
        "ceiling": ceiling(scores),
        "groups": groups.groups(scores, baseline),
        "fairness": groups.fairness(scores, baseline),
        "caveats": caveats,
        "curves": run.row_kind == "iteration",
        "by": by,
        "byOptions": [(name, readable(name)) for name in [*charted.labels, "episode"]],
        "along": along,
        "alongOptions": list(trend.choices(run).items()),
        "outcome": None if scores.outcome is None else spec.model.outcome,
        "outcomeOptions": [(name, signal_label(spec, name)) for name in outcomes],
    }
    return data, bulk


def _compared_by(run: Run, view: Params, labels: list[str]) -> str:
    """The label whose values the bars compare, or "episode" to compare episodes one by one."""
    preferred = list(view.get("by", []))
    if isinstance(run, PooledRun):
        preferred.append(run.unit)
    preferred += ["run", "file"] if run.lines else ["file", "policy"]
    return next((name for name in preferred if name in labels or name == "episode"), "episode")


def _bulk(scores: Scores, baseline: Scores, charted: _ChartedEpisodes, by: str) -> dict[str, Any]:
    """What no live knob changes: each shown episode's features, baseline and outcome, and their means by label."""
    run, shown = scores.run, charted.shown
    outcome = np.full(run.layout.count, np.nan) if scores.outcome is None else scores.outcome.to_numpy()
    arrays: dict[str, ArrayLike] = {
        "matrix": following.episodes(scores, shown),
        "base": baseline.buckets_of(baseline.matrix[shown]),
        "outcome": outcome[shown],
        "baseReturns": baseline.returns.to_numpy()[shown],
    }
    colors = bucket_colors(scores, baseline)
    facts: dict[str, Any] = {
        "ids": [run.ids[position] for position in shown.tolist()],
        "total": len(charted.ranked),
        "noun": noun(run),
        "hasSteps": run.has_steps,
        "outcomeIs": return_as_outcome(scores, baseline),
        "groups": [],
        "training": training.bulk(scores, shown),
        "baseColors": [colors[name] for name in baseline.bucket_names],
        "baseTerms": list(baseline.terms.iloc[shown[0]].items()) if len(shown) == 1 else [],
    }
    # Episodes are coloured by policy even when the bars compare them one by one.
    colored_by = "policy" if by == "episode" else by
    if colored_by in charted.labels:
        sets = label_sets(run, colored_by)
        names = _set_names(sets, colored_by)
        facts["groups"] = [{"label": name, "count": int(size)} for name, size in zip(names, sets.sizes, strict=True)]
        arrays |= {
            "group": sets.codes[shown],
            "matrixMeans": following.means(scores, sets),
            "baseMeans": baseline.buckets_of(sets.feature_means(baseline)),
            "student": sets.student,
            "outcomeMeans": sets.means(outcome),
        }
    return facts | arrays


def _set_names(sets: LabelSets, label: str) -> list[str]:
    """A file keeps its name as it is, and bare numbers say what they count."""
    if label == "file":
        return list(sets.names)
    if all(name.isdigit() for name in sets.names):
        return [f"{readable(label)} {name}" for name in sets.names]
    return [readable(name) for name in sets.names]
