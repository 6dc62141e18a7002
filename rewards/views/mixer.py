"""The mixer's data: the knobs, the episodes × features matrix, and what to compare it with."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rewards.analysis.label_sets import label_sets
from rewards.analysis.names import noun, readable, signal_label
from rewards.core.formula.arrays import Ints
from rewards.core.run.run import CHART_STEPS, Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.views import groups as groups_view
from rewards.views import panel
from rewards.views.colors import bucket_colors
from rewards.workspace.drafts import Params

MAX_EPISODES = 5000  # past this the scatter is a sample; the means per policy stay exact
MAX_GROUPS = 200


@dataclass(frozen=True)
class _Cast:
    """Which episodes the charts show, and in which groups. No knob changes it."""

    ranked: Ints
    shown: Ints
    labels: list[str]  # that episodes can be compared by

    @classmethod
    def of(cls, run: Run) -> _Cast:
        ranked = shown = np.flatnonzero(run.ranked)
        if len(ranked) > MAX_EPISODES:
            shown = np.sort(np.random.default_rng(0).choice(ranked, MAX_EPISODES, replace=False))
        return cls(ranked, shown, [name for name, it in run.groupings.items() if 1 < it.nunique() <= MAX_GROUPS])


def payload(scores: Scores, baseline: Scores, original: Spec, view: Params) -> tuple[dict[str, Any], dict[str, Any]]:
    run, spec = scores.run, scores.spec
    cast = run.cached("cast", lambda: _Cast.of(run), lambda it: it.ranked.nbytes)
    shown, labels = cast.shown, cast.labels
    wishes = [*view.get("by", []), getattr(run, "unit", None), "file", "policy"]
    by = next((it for it in wishes if it in labels or it == "episode"), "episode")
    outcome = np.full(run.layout.count, np.nan) if scores.outcome is None else np.asarray(scores.outcome, float)
    arrays: dict[str, ArrayLike] = {
        "matrix": scores.matrix[shown],
        "base": baseline.buckets_of(baseline.matrix[shown]),
        "outcome": outcome[shown],
        "baseReturns": baseline.returns.to_numpy()[shown],
    }
    colors = bucket_colors(scores, baseline)
    facts: dict[str, Any] = {
        "ids": [run.ids[position] for position in shown.tolist()],
        "total": len(cast.ranked),
        "noun": noun(run),
        "hasSteps": run.has_steps,
        "groups": [],
        "baseColors": [colors[name] for name in baseline.bucket_names],
        "baseTerms": list(baseline.terms.iloc[shown[0]].items()) if len(shown) == 1 else [],
    }
    # Episodes are coloured by policy even when the bars compare something else.
    tag = by if by != "episode" else "policy" if "policy" in labels else None
    if tag:
        sets = label_sets(run, tag)
        named = readable if not all(it.isdigit() for it in sets.names) else lambda name: f"{readable(tag)} {name}"
        named = str if tag == "file" else named
        facts["groups"] = [{"label": named(it), "count": int(n)} for it, n in zip(sets.names, sets.sizes, strict=True)]
        arrays |= {
            "group": sets.codes[shown],
            "matrixMeans": sets.feature_means(scores),
            "baseMeans": baseline.buckets_of(sets.feature_means(baseline)),
            "outcomeMeans": sets.means(outcome),
        }
    sampled = len(run.store) > CHART_STEPS
    caveats = ["Histograms are of a sample of the steps; counts and returns are exact."] * sampled
    outcomes = dict.fromkeys([*filter(None, [spec.model.outcome]), *run.outcomes, *run.signals])
    data = {
        "panel": panel.payload(scores, baseline, original),
        "ceiling": groups_view.ceiling(scores),
        "groups": groups_view.groups(scores, baseline),
        "fairness": groups_view.fairness(scores, baseline),
        "caveats": [*groups_view.caveats(run), *caveats],
        "curves": run.row_kind == "iteration",
        "by": by,
        "byOptions": [(name, readable(name)) for name in [*labels, "episode"]],
        "outcome": None if scores.outcome is None else spec.model.outcome,
        "outcomeOptions": [(name, signal_label(spec, name)) for name in outcomes],
    }
    return data, facts | arrays
