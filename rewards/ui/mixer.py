"""The mixer's data: the knobs, the episodes × features matrix, and what to compare it with."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rewards.analysis.names import noun, readable, signal_label
from rewards.core.run import CURVES
from rewards.core.scoring import Scores
from rewards.core.spec import Spec
from rewards.ui import groups_view, panel
from rewards.ui.colors import bucket_colors
from rewards.ui.drafts import Params

MAX_EPISODES = 5000  # past this the scatter is a sample; the means per policy stay exact
MAX_GROUPS = 200


def payload(scores: Scores, baseline: Scores, original: Spec, view: Params) -> tuple[dict[str, Any], dict[str, Any]]:
    run, spec = scores.run, scores.spec
    ranked = shown = np.flatnonzero(run.ranked)
    total = len(ranked)
    if total > MAX_EPISODES:
        shown = np.sort(np.random.default_rng(0).choice(ranked, MAX_EPISODES, replace=False))
    labels = [name for name, values in run.groupings.items() if 1 < values.nunique() <= MAX_GROUPS]
    by = next(
        (
            it
            for it in [*view.get("by", []), getattr(run, "unit", None), "file", "policy"]
            if it in labels or it == "episode"
        ),
        "episode",
    )
    outcome = np.full(run.layout.count, np.nan) if scores.outcome is None else scores.outcome.to_numpy()
    whole = {"matrix": scores.matrix, "base": baseline.buckets.to_numpy(), "outcome": outcome}
    arrays: dict[str, ArrayLike] = {name: values[shown] for name, values in whole.items()}
    arrays["baseReturns"] = baseline.returns.to_numpy()[shown]
    colors = bucket_colors(scores, baseline)
    facts: dict[str, Any] = {
        "ids": [run.ids[position] for position in shown],
        "total": total,
        "noun": noun(run),
        "hasSteps": run.has_steps,
        "groups": [],
        "baseColors": [colors[name] for name in baseline.buckets.columns],
        "baseTerms": list(baseline.terms.iloc[ranked[0]].items()) if total == 1 else [],
    }
    # Episodes are coloured by policy even when the bars compare something else.
    tag = by if by != "episode" else "policy" if "policy" in labels else None
    if tag:
        codes, names = pd.factorize(run.groupings[tag].iloc[ranked])
        named = readable if not all(name.isdigit() for name in names) else lambda name: f"{readable(tag)} {name}"
        named = str if tag == "file" else named
        facts["groups"] = [
            {"label": named(name), "count": int(it)} for name, it in zip(names, np.bincount(codes), strict=True)
        ]
        arrays["group"] = codes[np.searchsorted(ranked, shown)]
        arrays |= {
            f"{name}Means": pd.DataFrame(values[ranked]).groupby(codes).mean().to_numpy()
            for name, values in whole.items()
        }
    outcomes = dict.fromkeys([*filter(None, [spec.model.outcome]), *run.outcomes, *run.signals])
    data = {
        "panel": panel.payload(scores, baseline, original),
        "ceiling": groups_view.ceiling(scores),
        "groups": groups_view.groups(scores, baseline),
        "fairness": groups_view.fairness(scores, baseline),
        "caveats": groups_view.caveats(run),
        "curves": run.domain == CURVES,
        "by": by,
        "byOptions": [(name, readable(name)) for name in [*labels, "episode"]],
        "outcome": None if scores.outcome is None else spec.model.outcome,
        "outcomeOptions": [(name, signal_label(spec, name)) for name in outcomes],
    }
    return data, facts | arrays
